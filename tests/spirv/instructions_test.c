// Instructions and forms that Clang does not emit, each against a result worked out from the specification.
#include "assemble.h"

typedef struct {
    const char *name;
    cl_uint expected;
    Parts parts;
} Case;

#define BODY(name, expected, text)                                                                                     \
    {                                                                                                                  \
        name, expected, { .body = text }                                                                               \
    }
#define AS_BITS " %r = OpBitcast %int %f"
#define AS_INT " %r = OpSelect %int %b %int_1 %int_0"
#define SECOND " %r = OpCompositeExtract %int %p 1"
#define VECTORS " %v = OpCompositeConstruct %int2 %int_1 %int_2 %w = OpCompositeConstruct %int4 %int_3 %v %int_4"
#define ATOMIC(text)                                                                                                   \
    "%p = OpVariable %private Function %int_7 %old = " text " %new = OpAtomicLoad %int %p %int_1 %int_2"               \
    " %high = OpIMul %int %old %int_100 %r = OpIAdd %int %high %new"
#define LANE_VARIABLE                                                                                                  \
    .annotations = "OpDecorate %lane BuiltIn SubgroupLocalInvocationId",                                               \
    .declarations = "%input = OpTypePointer Input %int %lane = OpVariable %input Input"
#define IN_LANE_3(text)                                                                                                \
    "%id = OpLoad %int %lane " text " %is = OpIEqual %bool %id %int_3 OpBranchConditional %is %keep %end "             \
    "%keep = OpLabel OpStore %out %x OpBranch %end %end = OpLabel"

static const Case cases[] = {
    BODY("modulo takes the divisor's sign", 2, "%r = OpSMod %int %int_n7 %int_3"),
    BODY("modulo of a multiple", 0, "%r = OpSMod %int %int_6 %int_n3"),
    BODY("float modulo", 0x3fc00000, "%f = OpFMod %float %float_n7p5 %float_3" AS_BITS),
    BODY("float remainder", 0xbfc00000, "%f = OpFRem %float %float_n7p5 %float_3" AS_BITS),
    BODY("carry", 1, "%p = OpIAddCarry %pair %int_n1 %int_2" SECOND),
    BODY("no carry", 0, "%p = OpIAddCarry %pair %int_n1 %int_0" SECOND),
    BODY("borrow", 1, "%p = OpISubBorrow %pair %int_1 %int_2" SECOND),
    BODY("unsigned high half", 1, "%p = OpUMulExtended %pair %int_n1 %int_2" SECOND),
    BODY("signed high half", -1, "%p = OpSMulExtended %pair %int_n1 %int_2" SECOND),
    BODY("shift by another width", 40, "%r = OpShiftLeftLogical %int %int_5 %char_3"),
    BODY("bit count of another width", 64, "%r = OpBitCount %int %long_n1"),
    BODY("bit reverse", 0x60000000, "%r = OpBitReverse %int %int_6"),
    BODY("bit field insert", 0xf5f, "%r = OpBitFieldInsert %int %int_0xfff %int_5 %char_4 %long_4"),
    BODY("signed bit field", -6, "%r = OpBitFieldSExtract %int %int_0x1a0 %int_4 %int_4"),
    BODY("signed dot", -1, "%r = OpSDot %int %int_0xff02 %int_0x0301 PackedVectorFormat4x8Bit"),
    BODY("mixed dot", -253, "%r = OpSUDot %int %int_0xff02 %int_0xff01 PackedVectorFormat4x8Bit"),
    BODY("saturating dot", UINT32_MAX, "%r = OpUDotAccSat %int %int_9 %int_9 %int_n5 PackedVectorFormat4x8Bit"),
    BODY("dot of wide vectors", 30, VECTORS " %r = OpUDot %int %w %w"),
    BODY("unordered comparison", 1, "%nan = OpBitcast %float %int_n1 %b = OpFUnordLessThan %bool %nan %float_0" AS_INT),
    BODY("uneven shuffle", 4, VECTORS " %p = OpVectorShuffle %int2 %v %w 0xffffffff 5" SECOND),
    BODY("expectation", 3, "OpAssumeTrueKHR %true %r = OpExpectKHR %int %int_3 %int_4"),
    BODY("pointer difference", -3, "%p = OpPtrAccessChain %global %out %int_3 %r = OpPtrDiff %int %out %p"),
    BODY("size", 4, "%r = OpSizeOf %int %out"),
    BODY("failed cast", 0,
         "%g = OpPtrCastToGeneric %generic %out %l = OpGenericCastToPtrExplicit %local %g Workgroup"
         " %r = OpConvertPtrToU %int %l"),
    BODY("pointer semantics", 0x200, "%g = OpPtrCastToGeneric %generic %out %r = OpGenericPtrMemSemantics %int %g"),
    BODY("copy", 9, "%v = OpVariable %private Function %int_9 OpCopyMemory %out %v Volatile Aligned 4"),
    BODY("atomic decrement", 706, ATOMIC("OpAtomicIDecrement %int %p %int_1 %int_8")),
    BODY("atomic signed minimum", 699, ATOMIC("OpAtomicSMin %int %p %int_1 %int_0 %int_n1")),
    BODY("exchange if equal", 702, ATOMIC("OpAtomicCompareExchange %int %p %int_1 %int_16 %int_2 %int_2 %int_7")),
    BODY("phi with two edges from one block", 5,
         "OpSwitch %long_n1 %other 1 %join 0xffffffffffffffff %join %dead = OpLabel OpBranch %join"
         " %other = OpLabel OpBranch %join %join = OpLabel %r = OpPhi %int %int_5 %entry %int_6 %other %int_7 %dead"),
    BODY("a block before its dominator", 3,
         "OpBranch %first %second = OpLabel %r = OpIAdd %int %x %int_1 OpBranch %end"
         " %first = OpLabel %x = OpIAdd %int %int_1 %int_1 OpBranch %second %end = OpLabel"),
    BODY("loop with a hint", 8,
         "OpBranch %loop %loop = OpLabel %i = OpPhi %int %int_1 %entry %r %loop %r = OpIMul %int %i %int_2"
         " %b = OpULessThan %bool %r %int_5 OpLoopMerge %end %loop Unroll OpBranchConditional %b %loop %end"
         " %end = OpLabel"),
    {"rounding through a decoration group",
     127,
     {.annotations = "OpDecorate %g SaturatedConversion OpDecorate %g FPRoundingMode RTP %g = OpDecorationGroup"
                     " OpGroupDecorate %g %c",
      .body = "%c = OpConvertFToS %char %float_300p5 %r = OpUConvert %int %c"}},
    {"logical copy into a packed struct",
     0x0201,
     {.annotations = "OpDecorate %packed CPacked",
      .declarations = "%loose = OpTypeStruct %char %int %packed = OpTypeStruct %char %int"
                      " %pointer = OpTypePointer CrossWorkgroup %packed %s = OpConstantComposite %loose %char_1 %int_2",
      .body = "%p = OpBitcast %pointer %out %c = OpCopyLogical %packed %s OpStore %p %c"}},
    {"nested insertion and selection",
     9,
     {.declarations = "%array = OpTypeArray %pair %int_2 %zero = OpConstantNull %array",
      .body = "%a = OpCompositeInsert %array %int_9 %zero 1 0 %s = OpSelect %array %true %a %zero"
              " %r = OpCompositeExtract %int %s 1 0"}},
    {"a variable that points into another",
     6,
     {.declarations =
          "OpTypeForwardPointer %link CrossWorkgroup %node = OpTypeStruct %link %int"
          " %link = OpTypePointer CrossWorkgroup %node %null = OpConstantNull %link"
          " %last = OpConstantComposite %node %null %int_6 %v = OpVariable %link CrossWorkgroup %last"
          " %member = OpSpecConstantOp %global InBoundsAccessChain %v %int_1"
          " %indirect = OpTypePointer CrossWorkgroup %global %w = OpVariable %indirect CrossWorkgroup %member",
      .body = "%p = OpLoad %global %w %r = OpLoad %int %p"}},
    {"a built-in variable through a generic pointer",
     16,
     {.annotations = "OpDecorate %size BuiltIn WorkgroupSize",
      .declarations = "%input = OpTypePointer Input %long3 %size = OpVariable %input Input",
      .body = "%p = OpPtrCastToGeneric %generic %size %r = OpLoad %int %p"}},
    {"float atomics",
     0x41c00000,
     {.capabilities = "OpCapability AtomicFloat32AddEXT",
      .declarations = "%pointer = OpTypePointer CrossWorkgroup %float",
      .body = "%p = OpBitcast %pointer %out %old = OpAtomicFAddEXT %float %p %int_1 %int_0 %float_1p5"}},
    {"Intel's shuffle",
     100,
     {.capabilities = "OpCapability SubgroupShuffleINTEL",
      LANE_VARIABLE,
      .body = IN_LANE_3("%x = OpSubgroupShuffleDownINTEL %int %id %int_100 %int_13")}},
    {"Intel's block transfers",
     3,
     {.capabilities = "OpCapability SubgroupBufferBlockIOINTEL",
      LANE_VARIABLE,
      .body = IN_LANE_3("%p = OpPtrAccessChain %global %out %int_16 OpSubgroupBlockWriteINTEL %p %id"
                        " %x = OpSubgroupBlockReadINTEL %int %p")}},
    {"a shuffle of booleans",
     1,
     {LANE_VARIABLE,
      .body = IN_LANE_3("%a = OpIEqual %bool %id %int_5 %b = OpGroupNonUniformShuffleDown %bool %int_3 %a"
                        " %int_2 %x = OpSelect %int %b %int_1 %int_0")}},
    {"products and logic over a group",
     1 << 16,
     {.capabilities = "OpCapability Groups OpCapability GroupUniformArithmeticKHR",
      .body = "%p = OpGroupIMulKHR %int %int_2 Reduce %int_2 %b = OpGroupLogicalXorKHR %bool %int_3 Reduce %true"
              " %r = OpSelect %int %b %int_0 %p"}},
    {"a sum of bytes over a group",
     64,
     {.capabilities = "OpCapability Groups",
      .body = "%s = OpGroupIAdd %char %int_2 Reduce %char_20 %r = OpUConvert %int %s"}},
    {"integers of odd widths",
     -3,
     {.capabilities = "OpCapability ArbitraryPrecisionIntegersINTEL",
      .declarations = "%three = OpTypeInt 3 0",
      .body = "%n = OpUConvert %three %int_13 %r = OpSConvert %int %n"}},
    {"a generic variable",
     8,
     {.declarations = "%v = OpVariable %generic Generic %int_8", .body = "%r = OpLoad %int %v"}},
    {"signed saturation",
     -128,
     {.annotations = "OpDecorate %c SaturatedConversion",
      .body = "%c = OpSConvert %char %int_n300 %r = OpSConvert %int %c"}},
    {"aliasing hints",
     4,
     {.capabilities = "OpCapability MemoryAccessAliasingINTEL",
      .annotations = "%domain = OpAliasDomainDeclINTEL %scope = OpAliasScopeDeclINTEL %domain"
                     " %list = OpAliasScopeListDeclINTEL %scope",
      .body = "OpStore %out %int_4 Aligned|AliasScopeINTELMask 4 %list"}},
};

static void gives_result(void **state) {
    const Case *test = *state;
    assert_int_equal(result_of(kernel_of(create_program(assemble(test->parts)), NULL), 16), test->expected);
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[i] =
            (struct CMUnitTest){.name = cases[i].name, .test_func = gives_result, .initial_state = (void *)&cases[i]};
    return RUN_TESTS(tests);
}
