find_program(WEFT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
weft_add_test(layers_test ${WEFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
