#include "compiler/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

void ir_open(Ir *ir, Arena *arena, LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    *ir = (Ir){.arena = arena,
               .context = context,
               .module = module,
               .builder = LLVMCreateBuilderInContext(context),
               .data_layout = LLVMGetModuleDataLayout(module),
               .i1 = LLVMInt1TypeInContext(context),
               .i8 = LLVMInt8TypeInContext(context),
               .i32 = LLVMInt32TypeInContext(context),
               .i64 = LLVMInt64TypeInContext(context),
               .f32 = LLVMFloatTypeInContext(context),
               .f64 = LLVMDoubleTypeInContext(context),
               .pointer = LLVMPointerTypeInContext(context, 0),
               .none = LLVMVoidTypeInContext(context)};
}

void ir_close(Ir *ir) { LLVMDisposeBuilder(ir->builder); }

static Value first_from(LLVMBasicBlockRef block) { return block ? LLVMGetFirstInstruction(block) : NULL; }

Value first_instruction(Value function) { return first_from(LLVMGetFirstBasicBlock(function)); }

Value next_instruction(Value inst) {
    Value next = LLVMGetNextInstruction(inst);
    return next ? next : first_from(LLVMGetNextBasicBlock(LLVMGetInstructionParent(inst)));
}

Value previous_instruction(Value inst) {
    if (LLVMGetPreviousInstruction(inst)) return LLVMGetPreviousInstruction(inst);
    LLVMBasicBlockRef block = LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(inst));
    return block ? LLVMGetLastInstruction(block) : NULL;
}

bool is_floating(Type type) {
    return is_kind(type, LLVMFloatTypeKind) || is_kind(type, LLVMDoubleTypeKind) || is_kind(type, LLVMHalfTypeKind);
}

bool is_element(Type type) { return is_integer(type) || is_floating(type) || is_pointer(type); }

Type element_type(Type type) { return is_vector(type) ? LLVMGetElementType(type) : type; }

Type shaped_like(Type like, Type element) {
    return is_vector(like) ? LLVMVectorType(element, LLVMGetVectorSize(like)) : element;
}

uint64_t size_of(const Ir *ir, Type type) { return LLVMStoreSizeOfType(ir->data_layout, type); }

Type integer_for(const Ir *ir, Type type) {
    return LLVMIntTypeInContext(ir->context, (unsigned)LLVMSizeOfTypeInBits(ir->data_layout, type));
}

LLVMOpcode opcode_of(Value value) {
    if (LLVMIsAInstruction(value)) return LLVMGetInstructionOpcode(value);
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : 0;
}

bool is_constant_int(Value value, int64_t *result) {
    Type type = LLVMTypeOf(value);
    if (!LLVMIsAConstantInt(value) || !is_integer(type) || LLVMGetIntTypeWidth(type) > 64) return false;
    *result = LLVMConstIntGetSExtValue(value);
    return true;
}

static Value constant_like(Type type, Value element) {
    if (!is_vector(type)) return element;
    unsigned count = LLVMGetVectorSize(type);
    Value elements[count];
    for (unsigned i = 0; i < count; i++) elements[i] = element;
    return LLVMConstVector(elements, count);
}

Value constant_int(Type type, int64_t value) {
    unsigned bits = LLVMGetIntTypeWidth(element_type(type));
    uint64_t kept = bits < 64 ? (uint64_t)value & ((UINT64_C(1) << bits) - 1) : (uint64_t)value;
    return constant_like(type, LLVMConstInt(element_type(type), kept, bits > 64));
}

Value constant_real(Type type, double value) { return constant_like(type, LLVMConstReal(element_type(type), value)); }

const char *name_of(Value value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *callee_name(Value value) {
    return LLVMIsACallInst(value) && LLVMIsAFunction(LLVMGetCalledValue(value)) ? name_of(LLVMGetCalledValue(value))
                                                                                : "";
}

bool has_prefix(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

bool is_intrinsic(const char *name, const char *base) {
    return has_prefix(name, base) && (name[strlen(base)] == '.' || !name[strlen(base)]);
}

int address_operand(Value inst) {
    LLVMOpcode opcode = opcode_of(inst);
    if (opcode == LLVMStore) return 1;
    return opcode == LLVMLoad || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ? 0 : -1;
}

Type accessed_type(Value inst) {
    if (LLVMIsALoadInst(inst)) return LLVMTypeOf(inst);
    return LLVMTypeOf(operand(inst, LLVMIsAStoreInst(inst) ? 0 : 1));
}

bool is_plain_access(Value inst) {
    return (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && !LLVMGetVolatile(inst) && !LLVMIsAtomic(inst);
}

bool is_idempotent_update(Value inst) {
    LLVMAtomicRMWBinOp op = LLVMIsAAtomicRMWInst(inst) ? LLVMGetAtomicRMWBinOp(inst) : LLVMAtomicRMWBinOpAdd;
    return op == LLVMAtomicRMWBinOpAnd || op == LLVMAtomicRMWBinOpOr ||
           (op >= LLVMAtomicRMWBinOpMax && op <= LLVMAtomicRMWBinOpUMin);
}

bool allows(Value value, LLVMFastMathFlags flags) {
    return LLVMIsAInstruction(value) && LLVMCanValueUseFastMathFlags(value) && (LLVMGetFastMathFlags(value) & flags);
}

Value incoming_from(Value phi, LLVMBasicBlockRef block) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == block) return LLVMGetIncomingValue(phi, i);
    return NULL;
}

static unsigned attribute_kind(const char *name) { return LLVMGetEnumAttributeKindForName(name, strlen(name)); }

void add_attribute(const Ir *ir, Value function, LLVMAttributeIndex index, const char *name, uint64_t value) {
    LLVMAddAttributeAtIndex(function, index, LLVMCreateEnumAttribute(ir->context, attribute_kind(name), value));
}

void remove_attribute(Value function, LLVMAttributeIndex index, const char *name) {
    if (LLVMIsACallInst(function))
        LLVMRemoveCallSiteEnumAttribute(function, index, attribute_kind(name));
    else
        LLVMRemoveEnumAttributeAtIndex(function, index, attribute_kind(name));
}

bool has_attribute(Value function, LLVMAttributeIndex index, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, index, attribute_kind(name)) != NULL;
}

bool is_pure_call(Value call) {
    LLVMAttributeRef memory =
        LLVMGetEnumAttributeAtIndex(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, attribute_kind("memory"));
    return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

unsigned metadata_kind(const Ir *ir, const char *name) {
    return LLVMGetMDKindIDInContext(ir->context, name, (unsigned)strlen(name));
}

void build_before(const Ir *ir, Value inst) {
    LLVMPositionBuilderBefore(ir->builder, inst);
    LLVMSetCurrentDebugLocation2(ir->builder, LLVMInstructionGetDebugLoc(inst));
}

void replace(Value inst, Value with) {
    LLVMReplaceAllUsesWith(inst, with);
    LLVMInstructionEraseFromParent(inst);
}

static Value current_function(const Ir *ir) { return LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder)); }

LLVMBasicBlockRef new_block(const Ir *ir, const char *name) {
    return LLVMAppendBasicBlockInContext(ir->context, current_function(ir), name);
}

LLVMBasicBlockRef split_before(const Ir *ir, Value inst) {
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(inst),
                      head = LLVMInsertBasicBlockInContext(ir->context, tail, "");
    // The tail keeps its terminator, so the phis of its successors stay right.
    EACH_USE(use, LLVMBasicBlockAsValue(tail)) {
        Value user = LLVMGetUser(use);
        for (int i = 0; i < LLVMGetNumOperands(user); i++)
            if (LLVMGetOperandUse(user, i) == use) LLVMSetOperand(user, i, LLVMBasicBlockAsValue(head));
    }
    LLVMPositionBuilderAtEnd(ir->builder, head);
    LLVMSetCurrentDebugLocation2(ir->builder, NULL);
    for (Value moved; (moved = LLVMGetFirstInstruction(tail)) != inst;) {
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilder(ir->builder, moved);
    }
    LLVMBuildBr(ir->builder, tail);
    return head;
}

Value build_variable(const Ir *ir, Type type) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir->context);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(current_function(ir));
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    Value variable = LLVMBuildAlloca(builder, type, "");
    LLVMDisposeBuilder(builder);
    return variable;
}

Value build_offset(const Ir *ir, Value pointer, Value bytes) {
    if (LLVMIsNull(bytes) && !is_vector(LLVMTypeOf(bytes))) return pointer;
    return LLVMBuildGEP2(ir->builder, ir->i8, pointer, &bytes, 1, "");
}

Value build_call(const Ir *ir, Value function, Value *args, unsigned count) {
    return LLVMBuildCall2(ir->builder, LLVMGlobalGetValueType(function), function, args, count, "");
}

Value build_named_call(const Ir *ir, const char *name, Type result, Value *args, unsigned count) {
    Value function = LLVMGetNamedFunction(ir->module, name);
    if (!function) {
        Type *types = NEW(ir->arena, Type, count);
        for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(args[i]);
        function = LLVMAddFunction(ir->module, name, LLVMFunctionType(result, types, count, false));
        add_attribute(ir, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    }
    return build_call(ir, function, args, count);
}

static const char *type_suffix(const Ir *ir, Type type) {
    return arena_printf(ir->arena, "%ux%c%llu", is_vector(type) ? LLVMGetVectorSize(type) : 0,
                        is_integer(element_type(type)) ? 'i' : 'f',
                        LLVMSizeOfTypeInBits(ir->data_layout, element_type(type)));
}

Value build_pure_call(const Ir *ir, const char *stem, Type result, Value argument) {
    static const char *const attributes[] = {"memory", "willreturn", "speculatable"};
    const char *name = arena_printf(ir->arena, "%s.%s", stem, type_suffix(ir, LLVMTypeOf(argument)));
    Value call = build_named_call(ir, name, result, &argument, 1);
    for (size_t i = 0; i < COUNT_OF(attributes) &&
                       !has_attribute(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, attributes[i]);
         i++)
        add_attribute(ir, LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, attributes[i], 0);
    return call;
}

Value build_intrinsic(const Ir *ir, const char *name, Type *overloads, unsigned overload_count, Value *args,
                      unsigned count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return build_call(ir, LLVMGetIntrinsicDeclaration(ir->module, id, overloads, overload_count), args, count);
}

Value build_simple_intrinsic(const Ir *ir, const char *name, Value first, Value second) {
    return build_intrinsic(ir, name, (Type[]){LLVMTypeOf(first)}, 1, (Value[]){first, second}, second ? 2 : 1);
}

Value build_total_division(const Ir *ir, LLVMOpcode opcode, Value dividend, Value divisor) {
    LLVMBuilderRef b = ir->builder;
    Type type = LLVMTypeOf(divisor);
    Value traps = LLVMBuildIsNull(b, divisor, ""), negates = NULL;
    if (opcode == LLVMSDiv || opcode == LLVMSRem) {
        negates = LLVMBuildICmp(b, LLVMIntEQ, divisor, constant_int(type, -1), "");
        traps = LLVMBuildOr(b, traps, negates, "");
    }
    Value result =
        LLVMBuildBinOp(b, opcode, dividend, LLVMBuildSelect(b, traps, constant_int(type, 1), divisor, ""), "");
    if (opcode != LLVMSDiv || LLVMIsNull(negates)) return result;
    return LLVMBuildSelect(b, negates, LLVMBuildNeg(b, result, ""), result, "");
}

Value build_shift_count(const Ir *ir, Value count) {
    Type type = LLVMTypeOf(count);
    unsigned bits = LLVMGetIntTypeWidth(element_type(type));
    return bits & (bits - 1) ? LLVMBuildURem(ir->builder, count, constant_int(type, bits), "")
                             : LLVMBuildAnd(ir->builder, count, constant_int(type, bits - 1), "");
}

Value build_real_extremum(const Ir *ir, bool minimum, Value a, Value b) {
    Value beats = LLVMBuildFCmp(ir->builder, minimum ? LLVMRealOLT : LLVMRealOGT, a, b, "");
    Value better = LLVMBuildSelect(ir->builder, beats, a, b, "");
    Value is_nan = LLVMBuildFCmp(ir->builder, LLVMRealUNO, b, LLVMConstNull(LLVMTypeOf(b)), "");
    return LLVMIsNull(is_nan) ? better : LLVMBuildSelect(ir->builder, is_nan, a, better, "");
}

CountedLoop open_loop(const Ir *ir, Value begin, Value end, Value step) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir->builder), body = new_block(ir, "loop");
    LLVMBuildBr(ir->builder, body);
    LLVMPositionBuilderAtEnd(ir->builder, body);
    Value index = LLVMBuildPhi(ir->builder, LLVMTypeOf(begin), "");
    LLVMAddIncoming(index, &begin, &before, 1);
    return (CountedLoop){index, end, step};
}

void close_loop(const Ir *ir, CountedLoop loop) {
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(ir->builder), after = new_block(ir, "after");
    Value next = LLVMBuildNUWAdd(ir->builder, loop.index, loop.step, "");
    LLVMAddIncoming(loop.index, &next, &latch, 1);
    LLVMBuildCondBr(ir->builder, LLVMBuildICmp(ir->builder, LLVMIntULT, next, loop.end, ""),
                    LLVMGetInstructionParent(loop.index), after);
    LLVMPositionBuilderAtEnd(ir->builder, after);
}

static Value build_same_phi(const Ir *ir, Value inst) {
    Value phi = LLVMBuildPhi(ir->builder, LLVMTypeOf(inst), "");
    for (unsigned i = 0; i < LLVMCountIncoming(inst); i++)
        LLVMAddIncoming(phi, (Value[]){operand(inst, i)}, (LLVMBasicBlockRef[]){LLVMGetIncomingBlock(inst, i)}, 1);
    return phi;
}

static Value build_same_call(const Ir *ir, Value inst, Value *args) {
    unsigned count = LLVMGetNumArgOperands(inst);
    Value call =
        LLVMBuildCall2(ir->builder, LLVMGetCalledFunctionType(inst), LLVMGetCalledValue(inst), args, count, "");
    for (unsigned i = 0; i <= count; i++) {
        unsigned attribute_count = LLVMGetCallSiteAttributeCount(inst, i);
        LLVMAttributeRef *attributes = NEW(ir->arena, LLVMAttributeRef, attribute_count);
        LLVMGetCallSiteAttributes(inst, i, attributes);
        for (unsigned a = 0; a < attribute_count; a++) LLVMAddCallSiteAttribute(call, i, attributes[a]);
    }
    return call;
}

Value build_like(const Ir *ir, Value inst, Value *in) {
    LLVMBuilderRef b = ir->builder;
    LLVMOpcode opcode = opcode_of(inst);
    if (!in) {
        in = NEW(ir->arena, Value, LLVMGetNumOperands(inst));
        for (int i = 0; i < LLVMGetNumOperands(inst); i++) in[i] = operand(inst, i);
    }
    if (LLVMIsACastInst(inst)) {
        bool widened = !is_vector(LLVMTypeOf(operand(inst, 0))) && is_vector(LLVMTypeOf(in[0]));
        Type type = widened ? shaped_like(LLVMTypeOf(in[0]), LLVMTypeOf(inst)) : LLVMTypeOf(inst);
        return LLVMBuildCast(b, opcode, in[0], type, "");
    }
    switch (opcode) {
    case LLVMPHI: return build_same_phi(ir, inst);
    case LLVMCall: return build_same_call(ir, inst, in);
    case LLVMFNeg: return LLVMBuildFNeg(b, in[0], "");
    case LLVMICmp: return LLVMBuildICmp(b, LLVMGetICmpPredicate(inst), in[0], in[1], "");
    case LLVMFCmp: return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(inst), in[0], in[1], "");
    case LLVMSelect: return LLVMBuildSelect(b, in[0], in[1], in[2], "");
    case LLVMFreeze: return LLVMBuildFreeze(b, in[0], "");
    default: return LLVMBuildBinOp(b, opcode, in[0], in[1], "");
    }
}

void expect_branch(const Ir *ir, Value branch, bool taken) {
    enum { OFTEN = 2000 };
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(ir->context, "branch_weights", strlen("branch_weights")),
                                 LLVMValueAsMetadata(constant_int(ir->i32, taken ? OFTEN : 1)),
                                 LLVMValueAsMetadata(constant_int(ir->i32, taken ? 1 : OFTEN))};
    LLVMSetMetadata(branch, metadata_kind(ir, "prof"),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, weights, COUNT_OF(weights))));
}
