# The library is these objects and a list of drivers, which a test may replace.
weft_sources(library_sources . ../core ../code ../devices)
list(FILTER library_sources EXCLUDE REGEX "/drivers\\.c$")
add_library(weft_objects OBJECT ${library_sources})
add_library(weft_drivers STATIC ../devices/list/drivers.c)
target_compile_options(weft_objects PRIVATE ${WEFT_ISO_C})
target_link_libraries(weft_objects PUBLIC weft_drivers weft_common m)

# A launch passes through a dozen small functions in as many files.
if(NOT WEFT_SANITIZE)
  target_compile_options(weft_objects PRIVATE -flto=thin)
endif()
set_source_files_properties(../devices/cpu/check/debugger.c PROPERTIES COMPILE_OPTIONS "-gdwarf-4;-fno-lto")

# Makes the library in `folder`, and registers it in `vendors`. Further arguments are sources.
function(weft_add_library name folder vendors)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE weft_objects)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  # `symbolic` keeps our own calls out of the loader. `nodelete` keeps the code of our threads mapped after dlclose.
  target_link_options(${name} PRIVATE -Wl,--version-script=${exports},-Bsymbolic,-z,nodelete,--as-needed)
  if(NOT WEFT_SANITIZE)
    target_link_options(${name} PRIVATE -Wl,-z,defs)
  endif()
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${exports})
  file(GENERATE OUTPUT ${vendors}/weft.icd CONTENT "$<TARGET_FILE:${name}>\n")
endfunction()

weft_add_library(weft ${WEFT_LIB_DIR} ${PROJECT_BINARY_DIR}/vendors)
