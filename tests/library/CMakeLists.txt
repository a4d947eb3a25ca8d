target_link_libraries(library_linker_test PRIVATE weft_compiler)
target_compile_definitions(library_linker_test PRIVATE CLANG="${WEFT_LLVM_ROOT}/bin/clang")

# Narrower vectors change how gangs split, and where they fall back to general code.
foreach(name group memory)
  weft_add_test(library_${name}_avx2 ${CMAKE_COMMAND} -E env WEFT_CPU=avx2 $<TARGET_FILE:library_${name}_test>)
endforeach()

# One lane keeps the vectors whole.
foreach(name widths integer conversion memory)
  weft_add_test(library_${name}_one_lane ${CMAKE_COMMAND} -E env WEFT_GANG=1x1 $<TARGET_FILE:library_${name}_test>)
endforeach()
weft_add_test(library_widths_one_lane_sse4.2 ${CMAKE_COMMAND} -E env WEFT_GANG=1x1 WEFT_CPU=sse4.2
              $<TARGET_FILE:library_widths_test>)

find_program(WEFT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
if(NOT WEFT_SANITIZE)
  weft_add_test(library_count_widths ${WEFT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/count_widths.py
                $<TARGET_FILE:weft-compiler>)
endif()
