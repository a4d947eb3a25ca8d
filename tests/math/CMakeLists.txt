find_library(MPFR mpfr REQUIRED)
target_link_libraries(math_helpers PUBLIC ${MPFR})

# The functions take other paths without AVX-512 and without FMA.
foreach(level avx2 sse4.2)
  foreach(name accuracy values)
    weft_add_test(math_${name}_${level} ${CMAKE_COMMAND} -E env WEFT_CPU=${level} $<TARGET_FILE:math_${name}_test>)
  endforeach()
endforeach()

foreach(tool exhaustive speed)
  add_executable(math_${tool} ${tool}_main.c)
  target_link_libraries(math_${tool} PRIVATE math_helpers)
endforeach()
