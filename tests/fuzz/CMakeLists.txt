# libFuzzer targets, which `make fuzzers` builds.
foreach(name binary cache)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}_main.c)
  target_link_libraries(fuzz_${name} PRIVATE weft_objects -fsanitize=fuzzer)
endforeach()

add_executable(fuzz_spirv EXCLUDE_FROM_ALL spirv_main.c)
target_link_libraries(fuzz_spirv PRIVATE weft_compiler -fsanitize=fuzzer)
