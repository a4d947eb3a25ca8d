target_link_libraries(library_linker_test PRIVATE weft_compiler)
target_compile_definitions(library_linker_test PRIVATE CLANG="${WEFT_LLVM_ROOT}/bin/clang")
