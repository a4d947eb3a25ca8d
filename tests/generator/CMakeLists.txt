add_executable(generator_runner runner_main.c)
target_link_libraries(generator_runner PRIVATE weft_test_support)
target_link_options(generator_runner PRIVATE -Wl,--export-dynamic-symbol=reference_*)

find_program(WEFT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
weft_add_test(generator_test ${CMAKE_COMMAND} -E env WEFT_VERIFY=1 ${WEFT_TEST_PYTHON} -B
              ${CMAKE_CURRENT_SOURCE_DIR}/compare.py $<TARGET_FILE:generator_runner>)
set_tests_properties(generator_test PROPERTIES TIMEOUT 900)
