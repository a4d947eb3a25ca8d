find_program(WEFT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
# Sanitizers do not change the code that the compiler makes.
if(NOT WEFT_SANITIZE)
  weft_add_test(guard_test ${WEFT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/guard.py $<TARGET_FILE:weft-compiler>)
endif()
