add_executable(bench_workload workload.c description.c host.c)
add_executable(bench_overhead overhead.c host.c)
target_link_libraries(bench_workload PRIVATE sample_common)
target_link_libraries(bench_overhead PRIVATE sample_common)
