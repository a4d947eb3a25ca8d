// Builds the built-ins that would make the archive large: vector overloads, and families over every type and width.
#include "builtins/widen/widen.h"
#include "compiler/library/linker.h"
#include "os/os.h"
#include "util/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static LLVMTypeKind kind_of(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)); }
static bool is_void(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMVoidTypeKind; }
static LLVMContextRef context_of(const Derivation *d) { return LLVMGetModuleContext(d->library); }
static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

static LLVMValueRef constant(const Derivation *d, uint64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(context_of(d)), value, false);
}

static unsigned scalar_bytes(TypeKind kind) {
    static const uint8_t bytes[TYPE_KIND_COUNT] = {
        [TYPE_CHAR] = 1, [TYPE_UCHAR] = 1, [TYPE_SHORT] = 2, [TYPE_USHORT] = 2, [TYPE_INT] = 4,    [TYPE_UINT] = 4,
        [TYPE_LONG] = 8, [TYPE_ULONG] = 8, [TYPE_HALF] = 2,  [TYPE_FLOAT] = 4,  [TYPE_DOUBLE] = 8,
    };
    return bytes[kind];
}

// A vector of three takes the room of four.
static unsigned padded_width(unsigned width) { return width == 3 ? 4 : width ? width : 1; }

static LLVMValueRef byte_offset(const Derivation *d, LLVMValueRef pointer, LLVMValueRef index, unsigned bytes) {
    LLVMTypeRef element = LLVMArrayType2(LLVMInt8TypeInContext(context_of(d)), bytes);
    return LLVMBuildInBoundsGEP2(d->builder, element, pointer, &index, 1, "");
}

static LLVMValueRef coerce(const Derivation *d, LLVMValueRef value, LLVMTypeRef type) {
    if (!value || LLVMTypeOf(value) == type || is_void(type)) return value;
    LLVMTypeKind from = kind_of(value), to = LLVMGetTypeKind(type);
    if (from == LLVMPointerTypeKind && (to == LLVMPointerTypeKind || to == LLVMIntegerTypeKind))
        return LLVMBuildPointerCast(d->builder, value, type, "");
    if (from != LLVMIntegerTypeKind) return NULL;
    if (to == LLVMPointerTypeKind) return LLVMBuildIntToPtr(d->builder, value, type, "");
    if (to != LLVMIntegerTypeKind) return NULL;
    if (LLVMGetIntTypeWidth(type) == 1) return LLVMBuildIsNotNull(d->builder, value, "");
    return LLVMBuildIntCast2(d->builder, value, type, false, "");
}

static LLVMValueRef call(const Derivation *d, LLVMValueRef function, const LLVMValueRef *args, unsigned count) {
    if (!function || LLVMCountParams(function) != count) return NULL;
    LLVMValueRef coerced[MAX_BUILTIN_PARAMS];
    for (unsigned i = 0; i < count; i++)
        if (!(coerced[i] = coerce(d, args[i], LLVMTypeOf(LLVMGetParam(function, i))))) return NULL;
    return LLVMBuildCall2(d->builder, LLVMGlobalGetValueType(function), function, coerced, count, "");
}

LLVMValueRef forward_to_archive(Derivation *d) {
    return call(d, load_function(d->library, &d->signature), d->args, d->arg_count);
}

// ---- Element by element ----

static unsigned vector_width(const Signature *signature) {
    for (unsigned i = 0; i < signature->count; i++)
        if (signature->params[i].width) return signature->params[i].width;
    return 0;
}

// The overload that does the work of one element.
static Signature element_signature(const Signature *vector) {
    Signature scalar = *vector;
    for (unsigned i = 0; i < scalar.count; i++) scalar.params[i].width = 0;
    if (starts_with(scalar.name, "convert_")) {
        size_t stem = strcspn(scalar.name, "0123456789");
        const char *modes = vector->name + stem + strspn(vector->name + stem, "0123456789");
        snprintf(scalar.name + stem, sizeof scalar.name - stem, "%s", modes);
    }
    Signature special = scalar;
    bool fits = snprintf(special.name, sizeof special.name, "element_%s", scalar.name) < MAX_BUILTIN_NAME;
    return fits && in_archive(&special) ? special : scalar;
}

static LLVMValueRef element_of(const Derivation *d, unsigned param, unsigned index) {
    ParamType type = d->signature.params[param];
    if (!type.width) return d->args[param];
    if (type.pointer) return byte_offset(d, d->args[param], constant(d, index), scalar_bytes(type.kind));
    return LLVMBuildExtractElement(d->builder, d->args[param], constant(d, index), "");
}

static LLVMValueRef load_symbol(LLVMModuleRef library, const char *symbol) {
    Signature signature;
    return demangle_builtin(symbol, &signature) ? load_function(library, &signature) : NULL;
}

// NULL if the function has no vector form, or one of other types.
static LLVMValueRef all_elements_at_once(const Derivation *d, LLVMValueRef scalar, unsigned width) {
    LLVMValueRef wide = scalar ? widen_builtin(scalar, width, load_symbol) : NULL, args[MAX_BUILTIN_PARAMS];
    if (!wide || LLVMGetReturnType(LLVMGlobalGetValueType(wide)) != d->result) return NULL;
    for (unsigned p = 0; p < d->arg_count; p++) {
        args[p] = d->args[p];
        if (d->signature.params[p].width) continue;
        if (kind_of(args[p]) == LLVMPointerTypeKind || kind_of(args[p]) == LLVMVectorTypeKind) return NULL;
        args[p] = repeat_scalar(d->builder, args[p], width);
    }
    return call(d, wide, args, d->arg_count);
}

static LLVMValueRef each_element(Derivation *d) {
    unsigned width = vector_width(&d->signature);
    if (LLVMGetTypeKind(d->result) != LLVMVectorTypeKind || LLVMGetVectorSize(d->result) != width) return NULL;
    Signature scalar = element_signature(&d->signature);
    LLVMValueRef function = load_function(d->library, &scalar), result = all_elements_at_once(d, function, width);
    if (result) return result;
    result = LLVMGetPoison(d->result);
    for (unsigned i = 0; i < width; i++) {
        LLVMValueRef args[MAX_BUILTIN_PARAMS];
        for (unsigned p = 0; p < d->arg_count; p++) args[p] = element_of(d, p, i);
        LLVMValueRef element = coerce(d, call(d, function, args, d->arg_count), LLVMGetElementType(d->result));
        if (!element) return NULL;
        result = LLVMBuildInsertElement(d->builder, result, element, constant(d, i), "");
    }
    return result;
}

// ---- vload and vstore ----

// The parts of a name such as vstorea_half4_rtz.
typedef struct {
    unsigned width, stride; // in elements
    bool half;
    const char *rounding;
} VectorAccess;

static VectorAccess parse_access(const char *name) {
    char *rounding;
    unsigned width = strtoul(name + strcspn(name, "0123456789"), &rounding, 10);
    if (!width) rounding = strstr(name, "_rt") ? strstr(name, "_rt") : rounding;
    bool padded = !width || strstr(name, "a_half");
    return (VectorAccess){width, padded ? padded_width(width) : width, strstr(name, "_half"), rounding};
}

static LLVMTypeRef half_type(const Derivation *d, unsigned width) {
    LLVMTypeRef half = LLVMHalfTypeInContext(context_of(d));
    return width ? LLVMVectorType(half, width) : half;
}

static LLVMValueRef vector_load(Derivation *d) {
    VectorAccess access = parse_access(d->signature.name);
    unsigned bytes = scalar_bytes(d->signature.params[1].kind);
    LLVMValueRef address = byte_offset(d, d->args[1], d->args[0], access.stride * bytes);
    LLVMValueRef load = LLVMBuildLoad2(d->builder, access.half ? half_type(d, access.width) : d->result, address, "");
    LLVMSetAlignment(load, bytes);
    return access.half ? LLVMBuildFPExt(d->builder, load, d->result, "") : load;
}

static LLVMValueRef round_to_half(const Derivation *d, VectorAccess access) {
    Derivation conversion = *d;
    snprintf(conversion.signature.name, MAX_BUILTIN_NAME, "convert_half%s", access.rounding);
    conversion.signature.count = conversion.arg_count = 1;
    conversion.result = half_type(d, access.width);
    return access.width ? each_element(&conversion) : forward_to_archive(&conversion);
}

static LLVMValueRef vector_store(Derivation *d) {
    VectorAccess access = parse_access(d->signature.name);
    unsigned bytes = scalar_bytes(d->signature.params[2].kind);
    LLVMValueRef value = access.half ? round_to_half(d, access) : d->args[0];
    if (!value) return NULL;
    LLVMValueRef address = byte_offset(d, d->args[2], d->args[1], access.stride * bytes);
    LLVMValueRef store = LLVMBuildStore(d->builder, value, address);
    LLVMSetAlignment(store, bytes);
    return store;
}

// ---- Other families ----

static LLVMValueRef mask_bits(const Derivation *d, unsigned bits) {
    LLVMValueRef mask = d->args[d->arg_count - 1];
    LLVMValueRef kept = LLVMConstInt(LLVMGetElementType(LLVMTypeOf(mask)), bits, false);
    return LLVMBuildAnd(d->builder, mask, repeat_scalar(d->builder, kept, LLVMGetVectorSize(LLVMTypeOf(mask))), "");
}

// Chooses among `count` elements of the sources. LLVM finds a permutation only within a piece that fits a register.
static LLVMValueRef permute(const Derivation *d, unsigned first, unsigned count) {
    enum { PIECE_BYTES = 32 };
    LLVMBuilderRef b = d->builder;
    ParamType source = d->signature.params[0];
    if (count > source.width || count * scalar_bytes(source.kind) > PIECE_BYTES) {
        LLVMValueRef low = permute(d, first, count / 2), high = permute(d, first + count / 2, count / 2);
        return LLVMBuildSelect(b, LLVMBuildIsNull(b, mask_bits(d, count / 2), ""), low, high, "");
    }
    LLVMValueRef places[PIECE_BYTES], indices = mask_bits(d, count - 1), piece = d->args[first / source.width];
    // It finds none for halves.
    if (source.kind == TYPE_HALF)
        piece = LLVMBuildBitCast(b, piece, LLVMVectorType(LLVMInt16TypeInContext(context_of(d)), source.width), "");
    unsigned width = LLVMGetVectorSize(d->result);
    LLVMValueRef result = LLVMGetPoison(LLVMVectorType(LLVMGetElementType(LLVMTypeOf(piece)), width));
    for (unsigned i = 0; i < count; i++)
        places[i] = LLVMConstInt(LLVMInt32TypeInContext(context_of(d)), first % source.width + i, false);
    piece = LLVMBuildShuffleVector(b, piece, piece, LLVMConstVector(places, count), "");
    for (unsigned i = 0; i < width; i++) {
        LLVMValueRef index = LLVMBuildExtractElement(b, indices, constant(d, i), "");
        result = LLVMBuildInsertElement(b, result, LLVMBuildExtractElement(b, piece, index, ""), constant(d, i), "");
    }
    return LLVMBuildBitCast(b, result, d->result, "");
}

static LLVMValueRef shuffle(Derivation *d) { return permute(d, 0, (d->arg_count - 1) * d->signature.params[0].width); }

static LLVMValueRef async_copy(Derivation *d) {
    enum { LOCAL_ADDRESS_SPACE = 3 };
    ParamType target = d->signature.params[0];
    bool gathers = target.address_space == LOCAL_ADDRESS_SPACE;
    LLVMValueRef one = constant(d, 1), stride = d->arg_count == 5 ? d->args[3] : one;
    LLVMValueRef bytes = constant(d, scalar_bytes(target.kind) * padded_width(target.width));
    LLVMValueRef args[] = {d->args[0], gathers ? one : stride, d->args[1], gathers ? stride : one, d->args[2], bytes};
    return call(d, load_function(d->library, &(Signature){.name = "__group_copy"}), args, COUNT_OF(args));
}

// The processor's own prefetcher does better than a hint from each work-item.
static LLVMValueRef prefetch(Derivation *d) { return d->args[0]; }

// The names are patterns for os_name_matches.
static const struct {
    const char *names, *params; // p: pointer, v: vector, s: scalar, .: either
    Rule *rule;
} families[] = {
    {"vload?(?(a)_half)?([2348]|16)", "sp", vector_load},
    {"vstore?(?(a)_half)?([2348]|16)?(_rt[ezpn])", ".sp", vector_store},
    {"shuffle", "vv", shuffle},
    {"shuffle2", "vvv", shuffle},
    {"async_work_group_copy", "ppss", async_copy},
    {"async_work_group_strided_copy", "ppsss", async_copy},
    {"prefetch", "ps", prefetch},
};

static bool in_family(const Signature *signature, const char *names, const char *params) {
    if (strlen(params) != signature->count || !os_name_matches(signature->name, names)) return false;
    for (unsigned i = 0; i < signature->count; i++) {
        ParamType type = signature->params[i];
        char shape = type.pointer ? 'p' : type.width ? 'v' : 's';
        if (params[i] == '.' ? type.pointer : params[i] != shape) return false;
    }
    return scalar_bytes(signature->params[0].kind);
}

Rule *find_rule(const Signature *signature) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (in_family(signature, families[i].names, families[i].params)) return families[i].rule;
    if (!vector_width(signature)) return NULL;
    Signature scalar = element_signature(signature);
    return in_archive(&scalar) ? each_element : NULL;
}

LLVMValueRef derive_function(LLVMModuleRef library, const Signature *signature, LLVMTypeRef type, Rule *rule) {
    unsigned count = LLVMCountParamTypes(type);
    if (count > MAX_BUILTIN_PARAMS || (rule != forward_to_archive && count != signature->count)) return NULL;
    LLVMContextRef context = LLVMGetModuleContext(library);
    char name[MAX_BUILTIN_SYMBOL];
    snprintf(name, sizeof name, LIBRARY_PREFIX "derived.%s", signature->name);
    LLVMValueRef function = LLVMAddFunction(library, name, type);
    Derivation d = {library, LLVMCreateBuilderInContext(context), *signature, {0}, count, LLVMGetReturnType(type)};
    LLVMGetParams(function, d.args);
    LLVMPositionBuilderAtEnd(d.builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMValueRef result = coerce(&d, rule(&d), d.result);
    if (result) LLVMBuildRet(d.builder, is_void(d.result) ? NULL : result);
    LLVMDisposeBuilder(d.builder);
    return result ? function : NULL;
}
