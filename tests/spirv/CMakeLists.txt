find_library(SPIRV_TOOLS SPIRV-Tools REQUIRED)
target_link_libraries(spirv_helpers PUBLIC ${SPIRV_TOOLS} stdc++)
target_link_libraries(spirv_malformed_test PRIVATE weft_compiler)

# The tests' modules are also the seeds of the fuzz target.
set(modules_dir ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${modules_dir})
target_compile_definitions(spirv_helpers PUBLIC MODULES_DIR="${modules_dir}")

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
foreach(kernel ${kernels})
  cmake_path(GET kernel STEM name)
  foreach(level 0 2)
    set(module ${modules_dir}/${name}.O${level}.spv)
    add_custom_command(OUTPUT ${module} DEPENDS ${kernel} kernels/common.h
      COMMAND ${WEFT_LLVM_ROOT}/bin/clang -w -c --target=spirv64 -O${level} -cl-std=CL2.0
              -mllvm --spirv-ext=+SPV_KHR_subgroup_rotate ${kernel} -o ${module})
    list(APPEND modules ${module})
  endforeach()
endforeach()
add_custom_target(spirv_modules DEPENDS ${modules})
add_dependencies(spirv_helpers spirv_modules)
