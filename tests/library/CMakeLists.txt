target_link_libraries(library_linker_test PRIVATE weft_compiler)
target_compile_definitions(library_linker_test PRIVATE CLANG="${WEFT_LLVM_ROOT}/bin/clang")

# Narrower vectors change how gangs split, and where they fall back to general code.
foreach(name group memory)
  weft_add_test(library_${name}_avx2 ${CMAKE_COMMAND} -E env WEFT_CPU=avx2 $<TARGET_FILE:library_${name}_test>)
endforeach()
