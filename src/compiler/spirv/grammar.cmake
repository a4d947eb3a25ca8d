# Writes spirv_grammar.h, the names and result operands of SPIR-V's instructions, from Khronos's header.
find_file(SPIRV_HEADER spirv/unified1/spirv.h REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SPIRV_HEADER})
file(READ ${SPIRV_HEADER} spirv_header)
string(REPLACE ";" "" spirv_header "${spirv_header}")

function(spirv_rows result pattern row)
  string(REGEX MATCHALL "${pattern}" rows "${spirv_header}")
  list(TRANSFORM rows REPLACE "${pattern}" "${row}")
  list(JOIN rows " " rows)
  set(${result} "${rows}" PARENT_SCOPE)
endfunction()

spirv_rows(opcodes "case Spv(Op[A-Za-z0-9]+): \\*hasResult = ([a-z]+) \\*hasResultType = ([a-z]+)"
           "{Spv\\1, \\2, \\3, \"\\1\"},")
spirv_rows(capabilities "SpvCapability([A-Za-z0-9]+) = ([0-9]+)," "{\\2, \"\\1\"},")
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/spirv_grammar.h
     CONTENT "#define OPCODE_ROWS @opcodes@\n#define CAPABILITY_ROWS @capabilities@\n" @ONLY)
