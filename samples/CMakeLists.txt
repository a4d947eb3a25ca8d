find_package(OpenCL REQUIRED)
find_package(PNG REQUIRED)

add_library(sample_common STATIC common/sample.c)
target_include_directories(sample_common PUBLIC common)
target_compile_definitions(sample_common PRIVATE SAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(sample_common PUBLIC OpenCL::OpenCL PNG::PNG m)

# Each folder with a main.c is a program.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */main.c)
foreach(program ${programs})
  cmake_path(GET program PARENT_PATH name)
  add_executable(sample_${name} ${program})
  set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(sample_${name} PRIVATE sample_common)
endforeach()

# The SYCL programs beside it need a SYCL compiler; see docs/spirv.md.
add_executable(sycl_host sycl/host.cpp)
target_link_libraries(sycl_host PRIVATE sample_common)

set(module ${CMAKE_CURRENT_BINARY_DIR}/collatz.spv)
add_custom_command(OUTPUT ${module}
  COMMAND weft-program compile --quiet ${CMAKE_CURRENT_SOURCE_DIR}/spirv/collatz.cl -o ${module}
  DEPENDS spirv/collatz.cl weft-compiler VERBATIM)
target_sources(sample_spirv PRIVATE ${module})
target_compile_definitions(sample_spirv PRIVATE SPIRV_FILE="${module}")
