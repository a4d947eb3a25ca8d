// LLVM still reads SPIR's bitcode and upgrades its instructions, and the library reads its mangled names. What is left
// to do is that SPIR lists kernels' metadata in one node, has 32-bit integers for samplers, and does not wrap shifts.
#include "compiler/frontend/spir.h"

#include "compiler/frontend/program.h"
#include "compiler/ir/ir.h"
#include "compiler/library/signature.h"
#include "compiler/portable/portable.h"

#include <string.h>

typedef struct {
    Arena *arena;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef sampler;
} Converter;

// A function like `old` that takes its name, and whose integer parameters are samplers where `is_sampler` says so.
// Returns NULL if there is no such parameter.
static LLVMValueRef redeclare(const Converter *c, LLVMValueRef old, const bool *is_sampler) {
    LLVMTypeRef type = LLVMGlobalGetValueType(old);
    unsigned count = LLVMCountParamTypes(type), samplers = 0;
    LLVMTypeRef *types = NEW(c->arena, LLVMTypeRef, count);
    LLVMGetParamTypes(type, types);
    for (unsigned i = 0; i < count; i++) {
        if (!is_sampler[i] || LLVMGetTypeKind(types[i]) != LLVMIntegerTypeKind) continue;
        types[i] = c->sampler;
        samplers++;
    }
    if (!samplers) return NULL;
    const char *name = arena_printf(c->arena, "%s", name_of(old));
    rename_value(old, "");
    LLVMValueRef function =
        LLVMAddFunction(c->module, name, LLVMFunctionType(LLVMGetReturnType(type), types, count, false));
    LLVMSetFunctionCallConv(function, LLVMGetFunctionCallConv(old));
    for (unsigned i = 0; i < count; i++) {
        unsigned attribute_count = LLVMGetAttributeCountAtIndex(old, i + 1);
        LLVMAttributeRef *attributes = NEW(c->arena, LLVMAttributeRef, attribute_count);
        LLVMGetAttributesAtIndex(old, i + 1, attributes);
        for (unsigned j = 0; j < attribute_count && types[i] != c->sampler; j++)
            LLVMAddAttributeAtIndex(function, i + 1, attributes[j]);
    }
    return function;
}

// Gives `caller` a body that passes its parameters on, converting samplers from one form to the other.
static void forward(const Converter *c, LLVMValueRef caller, LLVMValueRef callee) {
    unsigned count = LLVMCountParams(caller);
    LLVMValueRef *args = NEW(c->arena, LLVMValueRef, count);
    LLVMPositionBuilderAtEnd(c->builder, LLVMAppendBasicBlockInContext(c->context, caller, ""));
    for (unsigned i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(callee, i));
        args[i] = LLVMGetParam(caller, i);
        if (LLVMTypeOf(args[i]) != type)
            args[i] = LLVMBuildCast(c->builder, type == c->sampler ? LLVMIntToPtr : LLVMPtrToInt, args[i], type, "");
    }
    LLVMValueRef call = LLVMBuildCall2(c->builder, LLVMGlobalGetValueType(callee), callee, args, count, "");
    LLVMBuildRet(c->builder, LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind ? NULL : call);
}

static void convert_builtin(const Converter *c, LLVMValueRef old) {
    Signature signature;
    if (!demangle_builtin(name_of(old), &signature) || signature.count != LLVMCountParams(old)) return;
    bool is_sampler[MAX_BUILTIN_PARAMS];
    for (unsigned i = 0; i < signature.count; i++) is_sampler[i] = signature.params[i].kind == TYPE_SAMPLER;
    LLVMValueRef builtin = redeclare(c, old, is_sampler);
    if (!builtin) return;
    forward(c, old, builtin);
    set_visible(old, false);
}

// An entry is the kernel, then nodes that each start with their kind.
static void attach_metadata(const Converter *c, LLVMValueRef kernel, ValueList entry) {
    for (uint32_t i = 1; i < entry.count; i++) {
        ValueList node = node_operands(c->arena, entry.items[i]);
        const char *kind = node.count ? metadata_string(c->arena, node.items[0]) : "";
        if (!strchr(kind, '_')) continue;
        LLVMMetadataRef *values = NEW(c->arena, LLVMMetadataRef, node.count);
        for (uint32_t j = 1; j < node.count; j++) values[j] = node.items[j] ? LLVMValueAsMetadata(node.items[j]) : NULL;
        LLVMGlobalSetMetadata(kernel, LLVMGetMDKindIDInContext(c->context, kind, strlen(kind)),
                              LLVMMDNodeInContext2(c->context, values + 1, node.count - 1));
    }
}

static void convert_kernel(const Converter *c, ValueList entry) {
    LLVMValueRef old = entry.items[0];
    attach_metadata(c, old, entry);
    ValueList types = function_metadata(c->arena, old, "kernel_arg_base_type");
    bool *is_sampler = NEW(c->arena, bool, LLVMCountParams(old) + types.count);
    for (uint32_t i = 0; i < types.count; i++)
        is_sampler[i] = !strcmp(metadata_string(c->arena, types.items[i]), "sampler_t");
    LLVMValueRef kernel = redeclare(c, old, is_sampler);
    if (!kernel) return;
    forward(c, kernel, old);
    attach_metadata(c, kernel, entry);
    LLVMSetFunctionCallConv(old, LLVMSPIRFUNCCallConv);
    set_visible(old, false);
}

// OpenCL C takes a shift count modulo the width. SPIR's producers left that to the hardware, but LLVM makes it poison.
static void wrap_shift_counts(const Converter *c, LLVMValueRef function) {
    EACH_INSTRUCTION(shift, function) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(shift);
        if (opcode != LLVMShl && opcode != LLVMLShr && opcode != LLVMAShr) continue;
        unsigned bits = LLVMGetIntTypeWidth(element_type(LLVMTypeOf(shift)));
        if (bits & (bits - 1)) continue;
        LLVMPositionBuilderBefore(c->builder, shift);
        LLVMSetOperand(shift, 1,
                       LLVMBuildAnd(c->builder, operand(shift, 1), constant_int(LLVMTypeOf(shift), bits - 1), ""));
    }
}

static void convert(const Converter *c) {
    static const char list[] = "opencl.kernels";
    unsigned count = LLVMGetNamedMetadataNumOperands(c->module, list);
    LLVMValueRef *entries = NEW(c->arena, LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(c->module, list, entries);
    for (unsigned i = 0; i < count; i++) {
        ValueList entry = node_operands(c->arena, entries[i]);
        if (entry.count && LLVMIsAFunction(entry.items[0]) && is_kernel(entry.items[0])) convert_kernel(c, entry);
    }
    EACH_FUNCTION(function, c->module) {
        if (LLVMIsDeclaration(function)) convert_builtin(c, function);
    }
    EACH_FUNCTION(function, c->module) {
        set_convention(function, LLVMGetFunctionCallConv(function));
        wrap_shift_counts(c, function);
    }
}

static bool check_target(Job *job, LLVMModuleRef module) {
    const char *triple = LLVMGetTarget(module);
    if (!strncmp(triple, "spir64", strlen("spir64"))) return true;
    return JOB_FAIL(job, "the bitcode is for the target '%s', but this 64-bit device needs 'spir64'", triple);
}

LLVMModuleRef read_spir(Job *job) {
    LLVMModuleRef module = read_bitcode(job, job->request->input, false);
    if (!module || !check_target(job, module) || !verify_module(job, module)) return NULL;
    LLVMSetTarget(module, PORTABLE_TRIPLE);
    LLVMSetDataLayout(module, PORTABLE_LAYOUT);
    Converter converter = {
        .arena = &job->arena,
        .module = module,
        .context = job->context,
        .builder = LLVMCreateBuilderInContext(job->context),
        .sampler = LLVMPointerTypeInContext(job->context, SPACE_CONSTANT),
    };
    convert(&converter);
    LLVMDisposeBuilder(converter.builder);
    return module;
}
