#include "compiler/ir/primitives.h"

#include <string.h>

static const struct {
    const char *name;
    size_t length;
    PrimitiveKind kind;
} table[PRIMITIVE_COUNT] = {
#define X(constant, name, kind) [PRIMITIVE_##constant] = {name, sizeof name - 1, KIND_##kind},
    PRIMITIVES(X)
#undef X
};

Primitive primitive_of(Value value) {
    Value function = LLVMIsACallInst(value) ? LLVMGetCalledValue(value) : value;
    if (!LLVMIsAFunction(function) || !LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function))
        return PRIMITIVE_NONE;
    const char *name = name_of(function);
    for (Primitive p = PRIMITIVE_NONE + 1; p < PRIMITIVE_COUNT; p++) {
        size_t length = table[p].length;
        if (table[p].name[length - 1] == '*' ? !strncmp(name, table[p].name, length - 1)
                                             : is_intrinsic(name, table[p].name))
            return p;
    }
    return PRIMITIVE_NONE;
}

PrimitiveKind primitive_kind(Value value) { return table[primitive_of(value)].kind; }

const char *primitive_name(Primitive primitive) { return table[primitive].name; }

Value build_primitive(const Ir *ir, Primitive primitive, Type result, Value *args, unsigned count) {
    return build_named_call(ir, primitive_name(primitive), result, args, count);
}

static const char *type_suffix(const Ir *ir, Type type) {
    return arena_printf(ir->arena, "%ux%c%llu", is_vector(type) ? LLVMGetVectorSize(type) : 0,
                        is_integer(element_type(type)) ? 'i' : 'f',
                        LLVMSizeOfTypeInBits(ir->data_layout, element_type(type)));
}

Value build_pure_primitive(const Ir *ir, Primitive primitive, Type result, Value argument) {
    static const char *const attributes[] = {"memory", "willreturn", "speculatable"};
    const char *name =
        arena_printf(ir->arena, "%s.%s", primitive_name(primitive), type_suffix(ir, LLVMTypeOf(argument)));
    Value call = build_named_call(ir, name, result, &argument, 1);
    for (size_t i = 0; i < COUNT_OF(attributes) &&
                       !has_attribute(LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, attributes[i]);
         i++)
        add_attribute(ir, LLVMGetCalledValue(call), LLVMAttributeFunctionIndex, attributes[i], 0);
    return call;
}
