# Gives the targets Weft::weft, Weft::ioc64 and OpenCL::OpenCL, the variable Weft_DRIVER and weft_compile().
cmake_policy(VERSION 3.21...3.25)
include(CMakeFindDependencyMacro)

# Where /lib is a link to /usr/lib, CMake may have come here through it.
get_filename_component(_weft_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_weft_prefix "${_weft_prefix}/../../.." ABSOLUTE)
set(Weft_DRIVER "${_weft_prefix}/lib/weft/libweft.so")

# These are searched last, so the system's headers and loader come first.
list(APPEND CMAKE_SYSTEM_INCLUDE_PATH "${_weft_prefix}/include/weft")
list(APPEND CMAKE_SYSTEM_LIBRARY_PATH "${_weft_prefix}/lib/weft/loader")
find_dependency(OpenCL)

foreach(_weft_tool weft ioc64)
  if(NOT TARGET Weft::${_weft_tool})
    add_executable(Weft::${_weft_tool} IMPORTED)
    set_target_properties(Weft::${_weft_tool} PROPERTIES IMPORTED_LOCATION "${_weft_prefix}/bin/${_weft_tool}")
  endif()
endforeach()

# weft_compile(OUTPUT SOURCE [OPTION...]): the rule that makes OUTPUT in the build folder with `weft compile`.
function(weft_compile output source)
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND Weft::weft compile --quiet ${ARGN} "${source}" -o "${output}" --depfile "${output}.d"
    DEPENDS "${source}"
    DEPFILE "${output}.d"
    VERBATIM)
endfunction()
