// Calls of built-ins by their names in OpenCL C.
#include "compiler/spirv/reader.h"

#include <stdio.h>
#include <string.h>

Call spv_begin_call(Reader *r, const char *name) {
    Call call = {0};
    REQUIRE(r, strlen(name) < sizeof call.signature.name, "the name of a built-in is too long");
    snprintf(call.signature.name, sizeof call.signature.name, "%s", name);
    return call;
}

static TypeKind kind_of(Reader *r, const SpvType *scalar, bool is_signed) {
    REQUIRE(r, !scalar->bits || spv_is_number(scalar), "an operand has the wrong type");
    switch (scalar->op) {
    case SpvOpTypeInt: return TYPE_CHAR + 2 * __builtin_ctz(scalar->bits / 8) + !is_signed;
    case SpvOpTypeFloat: return TYPE_HALF + __builtin_ctz(scalar->bits / 16);
    case SpvOpTypeImage: return scalar->image;
    case SpvOpTypeSampler: return TYPE_SAMPLER;
    case SpvOpTypeEvent: return TYPE_EVENT;
    case SpvOpTypeDeviceEvent: return TYPE_CLK_EVENT;
    case SpvOpTypeQueue: return TYPE_QUEUE;
    case SpvOpTypeReserveId: return TYPE_RESERVE_ID;
    default: spv_fail(r, "an operand has the wrong type");
    }
}

ParamType spv_param_type(Reader *r, const SpvType *type, bool is_signed) {
    unsigned lanes = spv_lanes(type);
    return (ParamType){.kind = kind_of(r, spv_scalar(type), is_signed), .width = lanes > 1 ? lanes : 0};
}

const char *spv_width_suffix(Reader *r, const SpvType *type) {
    return type->op == SpvOpTypeVector ? arena_printf(&r->arena, "%u", spv_lanes(type)) : "";
}

const char *spv_type_name(Reader *r, const SpvType *type, bool is_signed) {
    static const char *const names[] = {[TYPE_CHAR] = "char",     [TYPE_UCHAR] = "uchar",  [TYPE_SHORT] = "short",
                                        [TYPE_USHORT] = "ushort", [TYPE_INT] = "int",      [TYPE_UINT] = "uint",
                                        [TYPE_LONG] = "long",     [TYPE_ULONG] = "ulong",  [TYPE_HALF] = "half",
                                        [TYPE_FLOAT] = "float",   [TYPE_DOUBLE] = "double"};
    ParamType param = spv_param_type(r, type, is_signed);
    REQUIRE(r, param.kind < COUNT_OF(names), "a number is needed");
    return arena_printf(&r->arena, "%s%s", names[param.kind], spv_width_suffix(r, type));
}

static void pass(Call *call, LLVMValueRef argument, ParamType type) {
    call->arguments[call->signature.count] = argument;
    call->signature.params[call->signature.count++] = type;
}

void spv_pass(Reader *r, Call *call, SpvValue value, bool is_signed) {
    pass(call, value.llvm, spv_param_type(r, value.type, is_signed));
}

void spv_pass_pointer(Call *call, LLVMValueRef pointer, ParamType pointee) {
    pointee.pointer = true;
    pointee.address_space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
    pass(call, pointer, pointee);
}

LLVMValueRef spv_call_symbol(Reader *r, const char *symbol, LLVMTypeRef type, LLVMValueRef *arguments, unsigned count) {
    LLVMValueRef function = LLVMGetNamedFunction(r->module, symbol);
    if (!function) {
        spv_require_free_symbol(r, symbol);
        function = spv_add_function(r, symbol, type);
    }
    REQUIRE(r, LLVMGlobalGetValueType(function) == type, "%s is used with two different types", symbol);
    return spv_call_function(r, function, arguments, count);
}

LLVMValueRef spv_call_plain(Reader *r, const char *symbol, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count) {
    LLVMTypeRef *types = NEW(&r->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(arguments[i]);
    return spv_call_symbol(r, symbol, LLVMFunctionType(result, types, count, false), arguments, count);
}

// What Clang calls in place of a language feature starts with two underscores, and is not mangled.
LLVMValueRef spv_finish_call(Reader *r, Call *call, LLVMTypeRef result) {
    const Signature *signature = &call->signature;
    Symbol symbol = mangle_builtin(signature);
    const char *name = strncmp(signature->name, "__", 2) ? symbol.text : signature->name;
    return spv_call_plain(r, name, result, call->arguments, signature->count);
}

LLVMValueRef spv_generic_pointer(Reader *r) {
    LLVMValueRef pointer = spv_value_of(r, SpvOpTypePointer).llvm;
    return LLVMBuildPointerCast(r->builder, pointer, LLVMPointerTypeInContext(r->context, SPACE_GENERIC), "");
}

// A pattern is a letter for the result, a colon, and a letter for each operand.
//
// The first of f, s, u and g fixes the call's generic type T:
//   f float   s signed integer   u unsigned integer   g any of them, or a boolean
// These follow from T:
//   T T itself   e its element   n as many ints   m unsigned integers of its size   p a pointer to T   q to n
//   F floats of its size   w integers of twice its size   B as many booleans
// These stand alone:
//   i int   j uint   z size_t   U uint4   b a boolean that OpenCL C holds in an int   o one that it holds in a bool
//   v void   G a generic pointer   P pipe   R reservation   Q queue   E device event   * any handle as the result
typedef struct {
    Call call;
    const SpvType *generic;
    bool is_boolean; // the module's T is a boolean, which the built-in takes as an int
} Pattern;

static const SpvType *like(Reader *r, const SpvType *shape, const SpvType *scalar) {
    return spv_vector_type(r, scalar, spv_lanes(shape));
}

static const SpvType *type_of_letter(Reader *r, const SpvType *generic, char letter) {
    switch (letter) {
    case 'z': return r->int64;
    case 'i':
    case 'j':
    case 'b': return r->int32;
    case 'o': return r->boolean;
    case 'U': return spv_vector_type(r, r->int32, 4);
    case 'e': return spv_scalar(generic);
    case 'n':
    case 'q': return like(r, generic, r->int32);
    case 'B': return spv_lanes(generic) == 1 ? r->int32 : type_of_letter(r, generic, 'm');
    case 'm': return like(r, generic, spv_integer_type(r, spv_scalar(generic)->bits));
    case 'w':
        REQUIRE(r, spv_scalar(generic)->bits < 64, "the operands are too wide");
        return like(r, generic, spv_integer_type(r, 2 * spv_scalar(generic)->bits));
    case 'F': return like(r, generic, spv_float_type(r, spv_scalar(generic)->bits));
    default: return generic;
    }
}

// Some producers leave a scalar where OpenCL C allows one in place of a vector.
static SpvValue widened(Reader *r, SpvValue value, const SpvType *type) {
    if (value.type->llvm == type->llvm) return value;
    REQUIRE(r, value.type->llvm == spv_scalar(type)->llvm, "the operands' types do not match");
    return spv_pair(type, spv_splat(r, value.llvm, spv_lanes(type)));
}

static SpvValue as_int(Reader *r, LLVMValueRef boolean) {
    return spv_pair(r->int32, LLVMBuildZExt(r->builder, boolean, r->int32->llvm, ""));
}

static void pass_generic(Reader *r, Pattern *pattern, char letter, bool is_result) {
    SpvValue value = letter == 'g' ? spv_value(r) : spv_lanes_of(r, letter == 'f' ? SpvOpTypeFloat : SpvOpTypeInt);
    REQUIRE(r, spv_scalar(value.type)->bits, "an operand must be a scalar or a vector");
    if (value.type->op == SpvOpTypeBool) {
        pattern->is_boolean = true;
        value = as_int(r, value.llvm);
    }
    if (!pattern->generic) pattern->generic = is_result && r->type->op == SpvOpTypeVector ? r->type : value.type;
    spv_pass(r, &pattern->call, widened(r, value, pattern->generic), letter == 's');
}

static void pass_letter(Reader *r, Pattern *pattern, char letter) {
    const SpvType *type = type_of_letter(r, pattern->generic, letter);
    Call *call = &pattern->call;
    switch (letter) {
    case 'i':
    case 'j':
    case 'z': spv_pass(r, call, spv_pair(type, spv_resized(r, type)), letter == 'i'); break;
    case 'b': spv_pass(r, call, as_int(r, spv_typed(r, r->boolean)), true); break;
    case 'p':
    case 'q': spv_pass_pointer(call, spv_value_of(r, SpvOpTypePointer).llvm, spv_param_type(r, type, true)); break;
    case 'G': spv_pass_pointer(call, spv_generic_pointer(r), (ParamType){.kind = TYPE_VOID}); break;
    case 'P': spv_pass_pointer(call, spv_value_of(r, SpvOpTypePipe).llvm, (ParamType){.kind = TYPE_VOID}); break;
    case 'R': spv_pass(r, call, spv_value_of(r, SpvOpTypeReserveId), false); break;
    case 'Q': spv_pass(r, call, spv_value_of(r, SpvOpTypeQueue), false); break;
    case 'E': spv_pass(r, call, spv_value_of(r, SpvOpTypeDeviceEvent), false); break;
    default: spv_pass(r, call, widened(r, spv_value(r), type), letter == 'n');
    }
}

LLVMValueRef spv_call_pattern(Reader *r, const char *name, const char *letters) {
    Pattern pattern = {.call = spv_begin_call(r, name)};
    char result = letters[0];
    for (const char *letter = letters + 2; *letter; letter++) {
        if (strchr("fsug", *letter))
            pass_generic(r, &pattern, *letter, result == 'T');
        else
            pass_letter(r, &pattern, *letter);
    }
    LLVMTypeRef type = result == 'v'   ? LLVMVoidTypeInContext(r->context)
                       : result == '*' ? LLVMPointerTypeInContext(r->context, SPACE_PRIVATE)
                                       : type_of_letter(r, pattern.generic, result)->llvm;
    LLVMValueRef value = spv_finish_call(r, &pattern.call, type);
    if (result != 'b' && result != 'B' && !pattern.is_boolean) return value;
    return LLVMBuildICmp(r->builder, LLVMIntNE, value, LLVMConstNull(type), "");
}

HANDLER(spv_read_call) { return spv_call_pattern(r, operation->name, operation->pattern); }
