set(src ${PROJECT_SOURCE_DIR}/src)
target_sources(runtime_code_range_test PRIVATE ${src}/core/program/range.c ${src}/devices/cpu/launch/grid.c)
target_sources(runtime_code_tiering_test PRIVATE ${src}/code/tiering.c ${src}/code/variants.c ${src}/code/assumptions.c
                                                 ${src}/code/autotuner.c)
target_sources(runtime_code_team_test PRIVATE ${src}/code/team_tuner.c)
target_sources(runtime_code_background_test PRIVATE ${src}/code/background.c)
target_link_options(runtime_code_cache_test PRIVATE -Wl,--wrap=write)

# This one holds the library's objects itself.
target_link_libraries(runtime_code_allocation_test PRIVATE weft_objects)
target_sources(runtime_code_allocation_test PRIVATE ../runtime/inside/platform.c)
target_link_options(runtime_code_allocation_test PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)
