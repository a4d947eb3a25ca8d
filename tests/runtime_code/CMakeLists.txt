set(runtime ${PROJECT_SOURCE_DIR}/src/runtime)
target_sources(runtime_code_range_test PRIVATE ${runtime}/range.c)
target_sources(runtime_code_tuner_test PRIVATE ${runtime}/tuner.c ${runtime}/variants.c ${runtime}/assumptions.c
                                               ${runtime}/contest.c)
target_sources(runtime_code_background_test PRIVATE ${runtime}/background.c)
target_link_options(runtime_code_cache_test PRIVATE -Wl,--wrap=write)

# This one holds the library's objects itself, so it looks for the compiler beside itself.
target_link_libraries(runtime_code_allocation_test PRIVATE weft_objects)
target_sources(runtime_code_allocation_test PRIVATE ../runtime/inside/platform.c)
target_link_options(runtime_code_allocation_test PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)
file(CREATE_LINK ${WEFT_LIB_DIR}/weft-compiler ${PROJECT_BINARY_DIR}/tests/weft-compiler SYMBOLIC)
