weft_sources(library_sources . ../api)
add_library(weft_objects OBJECT ${library_sources})
target_compile_options(weft_objects PRIVATE ${WEFT_ISO_C})
target_link_libraries(weft_objects PUBLIC weft_common m)

set_source_files_properties(serial/debugger.c PROPERTIES COMPILE_OPTIONS -gdwarf-4)

add_library(weft SHARED)
target_link_libraries(weft PRIVATE weft_objects)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# `symbolic` keeps our own calls out of the loader. `nodelete` keeps the code of our threads mapped after dlclose.
target_link_options(weft PRIVATE -Wl,--version-script=${exports},-Bsymbolic,-z,nodelete,--as-needed)
if(NOT WEFT_SANITIZE)
  target_link_options(weft PRIVATE -Wl,-z,defs)
endif()
set_target_properties(weft PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${WEFT_LIB_DIR} LINK_DEPENDS ${exports})

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/vendors/weft.icd CONTENT "$<TARGET_FILE:weft>\n")
