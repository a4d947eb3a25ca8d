find_program(WEFT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
weft_add_test(compiler_passes_test ${CMAKE_COMMAND} -E env WEFT_COMPILER=$<TARGET_FILE:weft-compiler>
              ${WEFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/passes_test.py)

foreach(level avx2 sse4.2)
  weft_add_test(compiler_forms_${level}_test ${CMAKE_COMMAND} -E env WEFT_CPU=${level} $<TARGET_FILE:compiler_forms_test>)
endforeach()
