# These hold the library's objects themselves, to reach what it does not export.
foreach(name faults pool)
  target_link_libraries(runtime_${name}_test PRIVATE weft_objects)
  target_sources(runtime_${name}_test PRIVATE inside/platform.c)
endforeach()
target_link_options(runtime_faults_test PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=pthread_create)
