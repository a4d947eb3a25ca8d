// Widens one instruction. Elements outside the mask compute too, so promises such as `nsw` are dropped.
#include "builtins/widen/widening.h"

#include <string.h>

enum { MAX_OPERANDS = 8 };

static const char *symbol_of(LLVMValueRef value) { return LLVMGetValueName2(value, &(size_t){0}); }
static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }
static bool is_a(LLVMTypeRef type, LLVMTypeKind kind) { return LLVMGetTypeKind(type) == kind; }
static bool is_address(LLVMValueRef value) { return is_a(LLVMTypeOf(value), LLVMPointerTypeKind); }

static bool is_real(LLVMTypeRef type) {
    return is_a(type, LLVMHalfTypeKind) || is_a(type, LLVMFloatTypeKind) || is_a(type, LLVMDoubleTypeKind);
}

static bool is_number(LLVMTypeRef type) { return is_real(type) || is_a(type, LLVMIntegerTypeKind); }

static LLVMValueRef word(const Widening *w, unsigned value) {
    return LLVMConstInt(LLVMInt32TypeInContext(w->context), value, false);
}

static LLVMAttributeRef attribute_of(LLVMValueRef function, LLVMAttributeIndex index, const char *name) {
    return LLVMGetEnumAttributeAtIndex(function, index, LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static bool is_pure(LLVMValueRef function) {
    LLVMAttributeRef memory = attribute_of(function, LLVMAttributeFunctionIndex, "memory");
    return memory && !LLVMGetEnumAttributeValue(memory);
}

static LLVMValueRef call(const Widening *w, LLVMValueRef function, LLVMValueRef *args, unsigned count) {
    return LLVMBuildCall2(w->builder, LLVMGlobalGetValueType(function), function, args, count, "");
}

LLVMValueRef repeat_scalar(LLVMBuilderRef builder, LLVMValueRef scalar, unsigned width) {
    LLVMTypeRef index = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(scalar)));
    LLVMValueRef nothing = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), width));
    LLVMValueRef first = LLVMBuildInsertElement(builder, nothing, scalar, LLVMConstNull(index), "");
    return LLVMBuildShuffleVector(builder, first, nothing, LLVMConstNull(LLVMVectorType(index, width)), "");
}

LLVMTypeRef wide_type(const Widening *w, LLVMTypeRef scalar) {
    return is_number(scalar) ? LLVMVectorType(scalar, w->width) : scalar;
}

LLVMValueRef wide_value(const Widening *w, LLVMValueRef scalar) {
    return LLVMIsAConstant(scalar) && !is_address(scalar) ? repeat_scalar(w->builder, scalar, w->width)
                                                          : map_get(&w->values, scalar);
}

bool has_every_element(LLVMValueRef mask) { return mask == LLVMConstAllOnes(LLVMTypeOf(mask)); }

LLVMBasicBlockRef append_block(const Widening *w) { return LLVMAppendBasicBlockInContext(w->context, w->function, ""); }

void copy_function_attributes(Widening *w, LLVMValueRef from, LLVMValueRef to) {
    unsigned count = LLVMGetAttributeCountAtIndex(from, LLVMAttributeFunctionIndex);
    LLVMAttributeRef *attributes = NEW(&w->arena, LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(from, LLVMAttributeFunctionIndex, attributes);
    for (unsigned i = 0; i < count; i++) LLVMAddAttributeAtIndex(to, LLVMAttributeFunctionIndex, attributes[i]);
}

static LLVMValueRef call_overload(const Widening *w, unsigned intrinsic, LLVMValueRef *args, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    return call(w, LLVMGetIntrinsicDeclaration(w->module, intrinsic, &type, 1), args, count);
}

LLVMValueRef call_intrinsic(const Widening *w, const char *name, LLVMValueRef *args, unsigned count) {
    return call_overload(w, LLVMLookupIntrinsicID(name, strlen(name)), args, count);
}

// ---- Calls ----

// Only those with one overloaded type, which all operands have. The result has it too, or is a truth.
static LLVMValueRef widen_intrinsic(const Widening *w, LLVMValueRef inst, LLVMValueRef *in, unsigned count) {
    LLVMValueRef callee = LLVMGetCalledValue(inst);
    if (!count) return NULL;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(inst, 0));
    if (LLVMTypeOf(inst) != type && LLVMTypeOf(inst) != LLVMInt1TypeInContext(w->context)) return NULL;
    for (unsigned i = 0; i < count; i++) {
        if (attribute_of(callee, i + 1, "immarg"))
            in[i] = LLVMGetOperand(inst, i);
        else if (LLVMTypeOf(LLVMGetOperand(inst, i)) != type)
            return NULL;
    }
    return call_overload(w, LLVMGetIntrinsicID(callee), in, count);
}

// A cast comes last, so that a constant element of a varying vector is seen as one.
static LLVMValueRef element_of(const Widening *w, LLVMValueRef scalar, LLVMValueRef index) {
    if (LLVMIsAConstant(scalar)) return scalar;
    if (!LLVMIsAFPExtInst(scalar)) return LLVMBuildExtractElement(w->builder, wide_value(w, scalar), index, "");
    return LLVMBuildFPExt(w->builder, element_of(w, LLVMGetOperand(scalar, 0), index), LLVMTypeOf(scalar), "");
}

static LLVMValueRef call_on_element(const Widening *w, LLVMValueRef inst, LLVMValueRef results, LLVMValueRef index) {
    LLVMValueRef args[MAX_OPERANDS];
    unsigned count = LLVMGetNumArgOperands(inst);
    for (unsigned i = 0; i < count; i++) args[i] = element_of(w, LLVMGetOperand(inst, i), index);
    return LLVMBuildInsertElement(w->builder, results, call(w, LLVMGetCalledValue(inst), args, count), index, "");
}

static LLVMValueRef call_on_every_element(const Widening *w, LLVMValueRef inst) {
    LLVMValueRef results = LLVMGetPoison(wide_type(w, LLVMTypeOf(inst)));
    for (unsigned i = 0; i < w->width; i++) results = call_on_element(w, inst, results, word(w, i));
    return results;
}

// A loop over the bits of the mask keeps a rare path small.
static LLVMValueRef call_on_masked_elements(const Widening *w, LLVMValueRef inst) {
    LLVMBuilderRef b = w->builder;
    LLVMBasicBlockRef from[2] = {LLVMGetInsertBlock(b)}, test = append_block(w), after;
    LLVMValueRef packed = LLVMBuildBitCast(b, w->mask, LLVMIntTypeInContext(w->context, w->width), "");
    LLVMValueRef bits[2] = {LLVMBuildZExt(b, packed, LLVMTypeOf(word(w, 0)), "")};
    LLVMValueRef results[2] = {LLVMConstNull(wide_type(w, LLVMTypeOf(inst)))};
    from[1] = append_block(w);
    after = append_block(w);
    LLVMBuildBr(b, test);

    LLVMPositionBuilderAtEnd(b, test);
    LLVMValueRef left = LLVMBuildPhi(b, LLVMTypeOf(bits[0]), ""), done = LLVMBuildPhi(b, LLVMTypeOf(results[0]), "");
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, left, ""), after, from[1]);

    LLVMPositionBuilderAtEnd(b, from[1]);
    LLVMValueRef never_zero = LLVMConstAllOnes(LLVMInt1TypeInContext(w->context));
    results[1] = call_on_element(w, inst, done, call_intrinsic(w, "llvm.cttz", (LLVMValueRef[]){left, never_zero}, 2));
    bits[1] = LLVMBuildAnd(b, left, LLVMBuildSub(b, left, word(w, 1), ""), "");
    LLVMBuildBr(b, test);
    LLVMAddIncoming(left, bits, from, 2);
    LLVMAddIncoming(done, results, from, 2);
    LLVMPositionBuilderAtEnd(b, after);
    return done;
}

// Those of primitives.h that ask about the target, or take reals and tables.
static LLVMValueRef widen_primitive(Widening *w, LLVMValueRef inst, LLVMValueRef *in, unsigned count) {
    LLVMValueRef callee = LLVMGetCalledValue(inst);
    if (!count) return repeat_scalar(w->builder, call(w, callee, NULL, 0), w->width);
    if (!strcmp(symbol_of(callee), "__weft_is_literal")) return call_on_every_element(w, inst);
    LLVMTypeRef types[MAX_OPERANDS];
    for (unsigned i = 0; i < count; i++) {
        if (!in[i]) in[i] = LLVMGetOperand(inst, i);
        types[i] = LLVMTypeOf(in[i]);
    }
    if (!is_real(LLVMTypeOf(inst))) return NULL;
    const char *name = arena_printf(&w->arena, "%s.%u", symbol_of(callee), w->width);
    LLVMValueRef wide = LLVMGetNamedFunction(w->module, name);
    if (!wide) {
        wide = LLVMAddFunction(w->module, name, LLVMFunctionType(wide_type(w, LLVMTypeOf(inst)), types, count, false));
        copy_function_attributes(w, callee, wide);
    }
    return call(w, wide, in, count);
}

static LLVMValueRef widen_call(Widening *w, LLVMValueRef inst, LLVMValueRef *in, unsigned count) {
    LLVMValueRef callee = LLVMGetCalledValue(inst);
    if (!LLVMIsAFunction(callee)) return NULL;
    if (LLVMGetIntrinsicID(callee)) return is_pure(callee) ? widen_intrinsic(w, inst, in, count) : NULL;
    if (starts_with(symbol_of(callee), "__weft_")) return is_pure(callee) ? widen_primitive(w, inst, in, count) : NULL;

    bool takes_address = false;
    for (unsigned i = 0; i < count; i++) {
        if (!in[i]) return NULL;
        takes_address |= is_address(in[i]);
    }
    if (attribute_of(callee, LLVMAttributeFunctionIndex, "cold"))
        return takes_address || !is_number(LLVMTypeOf(inst)) ? NULL : call_on_masked_elements(w, inst);
    if (takes_address && !has_every_element(w->mask)) return NULL;
    if (LLVMIsDeclaration(callee)) callee = w->load(w->module, symbol_of(callee));
    if (!callee || LLVMGlobalGetValueType(callee) != LLVMGetCalledFunctionType(inst)) return NULL;
    LLVMValueRef wide = widen_builtin(callee, w->width, w->load);
    return wide ? call(w, wide, in, count) : NULL;
}

// ---- Other instructions ----

// The only pointers are parameters and variables, and each is to one number.
static LLVMValueRef widen_access(const Widening *w, LLVMValueRef inst, LLVMValueRef *in) {
    bool stores = LLVMIsAStoreInst(inst);
    if (LLVMGetVolatile(inst) || LLVMIsAtomic(inst) || !has_every_element(w->mask)) return NULL;
    if (is_address(stores ? in[0] : inst)) return NULL;
    LLVMValueRef access = stores ? LLVMBuildStore(w->builder, in[0], in[1])
                                 : LLVMBuildLoad2(w->builder, wide_type(w, LLVMTypeOf(inst)), in[0], "");
    LLVMSetAlignment(access, LLVMGetAlignment(inst));
    return access;
}

static LLVMValueRef widen_plain(const Widening *w, LLVMValueRef inst, LLVMValueRef *in) {
    LLVMBuilderRef b = w->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(inst);
    if (opcode == LLVMLoad || opcode == LLVMStore) return widen_access(w, inst, in);
    if (opcode == LLVMAddrSpaceCast) return LLVMBuildAddrSpaceCast(b, in[0], LLVMTypeOf(inst), "");
    if (is_address(inst) || is_address(in[0])) return NULL;
    if (LLVMIsACastInst(inst)) return LLVMBuildCast(b, opcode, in[0], wide_type(w, LLVMTypeOf(inst)), "");
    switch (opcode) {
    case LLVMFNeg: return LLVMBuildFNeg(b, in[0], "");
    case LLVMFreeze: return LLVMBuildFreeze(b, in[0], "");
    case LLVMICmp: return LLVMBuildICmp(b, LLVMGetICmpPredicate(inst), in[0], in[1], "");
    case LLVMFCmp: return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(inst), in[0], in[1], "");
    case LLVMSelect: return LLVMBuildSelect(b, in[0], in[1], in[2], "");
    default: return LLVMIsABinaryOperator(inst) ? LLVMBuildBinOp(b, opcode, in[0], in[1], "") : NULL;
    }
}

static bool is_scalar(LLVMValueRef value) { return is_number(LLVMTypeOf(value)) || is_address(value); }

static LLVMValueRef widen_instruction(Widening *w, LLVMValueRef inst) {
    if (LLVMIsAAllocaInst(inst)) {
        LLVMTypeRef type = LLVMGetAllocatedType(inst);
        return is_number(type) ? LLVMBuildAlloca(w->builder, wide_type(w, type), "") : NULL;
    }
    bool calls = LLVMIsACallInst(inst);
    unsigned count = calls ? LLVMGetNumArgOperands(inst) : (unsigned)LLVMGetNumOperands(inst);
    if (count > MAX_OPERANDS || (!calls && !count) || !(is_scalar(inst) || LLVMIsAStoreInst(inst))) return NULL;
    LLVMValueRef in[MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < count; i++) {
        if (!is_scalar(LLVMGetOperand(inst, i))) return NULL;
        in[i] = wide_value(w, LLVMGetOperand(inst, i));
        if (!in[i] && !calls) return NULL;
    }
    return calls ? widen_call(w, inst, in, count) : widen_plain(w, inst, in);
}

bool widen_operation(Widening *w, LLVMValueRef inst) {
    if (LLVMIsACallInst(inst) && starts_with(symbol_of(LLVMGetCalledValue(inst)), "llvm.lifetime")) return true;
    LLVMValueRef wide = widen_instruction(w, inst);
    if (wide) map_put(&w->arena, &w->values, inst, wide);
    return wide;
}
