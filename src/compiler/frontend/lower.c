#include "compiler/frontend/lower.h"

#include "abi/host.h"
#include "abi/kernel_info.h"
#include "util/map.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

typedef struct {
    Arena arena;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef i8, i32, i64, generic;
    Map buffers; // for each function, the memory in which all its calls pack their arguments
} Lowering;

static LLVMValueRef word(const Lowering *l, uint64_t value) { return LLVMConstInt(l->i32, value, false); }

static LLVMValueRef to_generic(const Lowering *l, LLVMValueRef pointer) {
    return LLVMBuildPointerCast(l->builder, pointer, l->generic, "");
}

static LLVMValueRef call_runtime(Lowering *l, const char *name, LLVMTypeRef result, LLVMValueRef *args,
                                 unsigned count) {
    LLVMTypeRef *types = NEW(&l->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++) types[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
    LLVMValueRef function = LLVMGetOrInsertFunction(l->module, name, strlen(name), type);
    return LLVMBuildCall2(l->builder, type, function, args, count, "");
}

static LLVMValueRef host(Lowering *l) {
    return call_runtime(l, "__weft_host", LLVMPointerTypeInContext(l->context, SPACE_GLOBAL), NULL, 0);
}

// At least `bytes` of private memory, for use at the call.
static LLVMValueRef buffer_for(Lowering *l, LLVMValueRef call, uint64_t bytes) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
    LLVMValueRef old = map_get(&l->buffers, function);
    if (old && LLVMGetArrayLength2(LLVMGetAllocatedType(old)) * sizeof(uint64_t) >= bytes) return old;
    LLVMPositionBuilderBefore(l->builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef buffer = LLVMBuildAlloca(l->builder, LLVMArrayType2(l->i64, bytes / sizeof(uint64_t)), "");
    LLVMPositionBuilderBefore(l->builder, call);
    LLVMSetCurrentDebugLocation2(l->builder, LLVMInstructionGetDebugLoc(call));
    if (old) {
        LLVMReplaceAllUsesWith(old, buffer);
        LLVMInstructionEraseFromParent(old);
    }
    map_put(&l->arena, &l->buffers, function, buffer);
    return buffer;
}

// Returns the offset after the value and its padding.
static uint64_t pack(const Lowering *l, LLVMValueRef buffer, uint64_t offset, LLVMValueRef value) {
    LLVMValueRef index = LLVMConstInt(l->i64, offset, false);
    if (buffer) {
        LLVMValueRef address = LLVMBuildInBoundsGEP2(l->builder, l->i8, buffer, &index, 1, "");
        LLVMSetAlignment(LLVMBuildStore(l->builder, value, address), sizeof(uint64_t));
    }
    return offset + (LLVMStoreSizeOfType(LLVMGetModuleDataLayout(l->module), LLVMTypeOf(value)) + 7) / 8 * 8;
}

// Without a buffer, this only measures.
static uint64_t pack_printf_arguments(const Lowering *l, LLVMValueRef call, LLVMValueRef buffer) {
    uint64_t offset = 0;
    for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef value = LLVMGetOperand(call, i);
        LLVMTypeRef type = LLVMTypeOf(value);
        bool vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
        PrintfArgument header = {
            LLVMStoreSizeOfType(LLVMGetModuleDataLayout(l->module), vector ? LLVMGetElementType(type) : type),
            vector ? LLVMGetVectorSize(type) : 1};
        uint64_t bits;
        memcpy(&bits, &header, sizeof bits);
        offset = pack(l, buffer, pack(l, buffer, offset, LLVMConstInt(l->i64, bits, false)), value);
    }
    return pack(l, buffer, offset, LLVMConstNull(l->i64));
}

static LLVMValueRef lower_printf(Lowering *l, LLVMValueRef call) {
    LLVMValueRef buffer = buffer_for(l, call, pack_printf_arguments(l, call, NULL));
    pack_printf_arguments(l, call, buffer);
    LLVMValueRef args[] = {host(l), to_generic(l, LLVMGetOperand(call, 0)), to_generic(l, buffer)};
    return call_runtime(l, "__weft_host_printf", l->i32, args, COUNT_OF(args));
}

static LLVMValueRef lower_sampler(Lowering *l, LLVMValueRef call) {
    LLVMValueRef bits = LLVMBuildZExt(l->builder, LLVMGetOperand(call, 0), l->i64, "");
    return LLVMBuildIntToPtr(l->builder, bits, LLVMTypeOf(call), "");
}

static LLVMValueRef constant_string(const Lowering *l, const char *text) {
    LLVMValueRef value = LLVMConstStringInContext2(l->context, text, strlen(text), false);
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(l->module, LLVMTypeOf(value), "", SPACE_CONSTANT);
    LLVMSetInitializer(variable, value);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    return variable;
}

// Clang's forms are: queue, flags, range, [wait count, waits, event,] kernel, literal [, local count, local sizes].
// A literal starts with its size.
static LLVMValueRef lower_enqueue(Lowering *l, LLVMValueRef call) {
    const char *form = name_of(LLVMGetCalledValue(call));
    bool events = strstr(form, "_events"), locals = strstr(form, "_varargs");
    unsigned block = events ? 6 : 3;
    LLVMValueRef null = LLVMConstNull(l->generic), literal = LLVMGetOperand(call, block + 1);
    LLVMValueRef size = LLVMBuildZExt(l->builder, LLVMBuildLoad2(l->builder, l->i32, literal, ""), l->i64, "");
    LLVMValueRef args[] = {
        host(l),
        to_generic(l, LLVMGetOperand(call, 0)),
        LLVMGetOperand(call, 1),
        to_generic(l, LLVMGetOperand(call, 2)),
        events ? LLVMGetOperand(call, 3) : word(l, 0),
        events ? to_generic(l, LLVMGetOperand(call, 4)) : null,
        events ? to_generic(l, LLVMGetOperand(call, 5)) : null,
        to_generic(l, constant_string(l, name_of(block_kernel_of(call)))),
        to_generic(l, literal),
        size,
        locals ? LLVMGetOperand(call, block + 2) : word(l, 0),
        locals ? to_generic(l, LLVMGetOperand(call, block + 3)) : null,
    };
    return call_runtime(l, "__weft_host_enqueue_kernel", l->i32, args, COUNT_OF(args));
}

static LLVMValueRef lower_group_size(Lowering *l, LLVMValueRef call) {
    (void)call;
    return word(l, MAX_GROUP_SIZE);
}

static LLVMValueRef lower_sub_group_size(Lowering *l, LLVMValueRef call) {
    (void)call;
    return word(l, DEFAULT_SUB_GROUP_SIZE);
}

static LLVMValueRef load_field(const Lowering *l, LLVMValueRef record, LLVMTypeRef type, uint64_t offset) {
    LLVMValueRef index = LLVMConstInt(l->i64, offset, false);
    return LLVMBuildLoad2(l->builder, type, LLVMBuildGEP2(l->builder, l->i8, record, &index, 1, ""), "");
}

static LLVMValueRef lower_sub_group_count(Lowering *l, LLVMValueRef call) {
    LLVMBuilderRef b = l->builder;
    LLVMValueRef range = LLVMGetOperand(call, 0), one = word(l, 1), items = one;
    LLVMValueRef dimensions = load_field(l, range, l->i32, offsetof(DeviceRange, work_dim));
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef size = load_field(l, range, l->i32, offsetof(DeviceRange, local_size) + d * sizeof(uint64_t));
        LLVMValueRef counts = LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntUGT, dimensions, word(l, d), ""),
                                           LLVMBuildIsNotNull(b, size, ""), "");
        items = LLVMBuildMul(b, items, LLVMBuildSelect(b, counts, size, one, ""), "");
    }
    items = LLVMBuildAdd(b, items, word(l, DEFAULT_SUB_GROUP_SIZE - 1), "");
    return LLVMBuildUDiv(b, items, word(l, DEFAULT_SUB_GROUP_SIZE), "");
}

typedef struct {
    const char *symbol;
    LLVMValueRef (*lower)(Lowering *l, LLVMValueRef call);
} RuntimeCall;

static const RuntimeCall runtime_calls[] = {
    {"printf", lower_printf},
    {"__translate_sampler_initializer", lower_sampler},
    {"__enqueue_kernel_basic", lower_enqueue},
    {"__enqueue_kernel_basic_events", lower_enqueue},
    {"__enqueue_kernel_varargs", lower_enqueue},
    {"__enqueue_kernel_events_varargs", lower_enqueue},
    {"__get_kernel_work_group_size_impl", lower_group_size},
    {"__get_kernel_preferred_work_group_size_multiple_impl", lower_sub_group_size},
    {"__get_kernel_max_sub_group_size_for_ndrange_impl", lower_sub_group_size},
    {"__get_kernel_sub_group_count_for_ndrange_impl", lower_sub_group_count},
};

static const RuntimeCall *find_runtime_call(const char *symbol) {
    for (size_t i = 0; i < COUNT_OF(runtime_calls); i++)
        if (!strcmp(symbol, runtime_calls[i].symbol)) return &runtime_calls[i];
    return NULL;
}

bool is_runtime_call(const char *symbol) { return find_runtime_call(symbol); }

bool calls_host(const char *symbol) {
    // Built-ins reach the host exactly when they take or give a queue or one of its events.
    static const char *const parts[] = {"__enqueue_kernel_", "ocl_queue", "ocl_clkevent", "get_default_queue",
                                        "create_user_event"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(symbol, parts[i])) return true;
    return !strcmp(symbol, "printf");
}

LLVMValueRef block_kernel_of(LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef operand = without_casts(LLVMGetOperand(call, i));
        if (LLVMIsAFunction(operand)) return operand;
    }
    return NULL;
}

void forget_address(LLVMValueRef function) {
    Arena arena = {0};
    ValueList calls = calls_to(&arena, function);
    uint32_t uses = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) uses++;
    if (uses > calls.count) {
        LLVMReplaceAllUsesWith(function, LLVMConstNull(LLVMTypeOf(function)));
        for (uint32_t i = 0; i < calls.count; i++)
            LLVMSetOperand(calls.items[i], LLVMGetNumOperands(calls.items[i]) - 1, function);
    }
    arena_free(&arena);
}

static void lower_calls(Lowering *l, LLVMValueRef function, const RuntimeCall *kind) {
    ValueList calls = calls_to(&l->arena, function);
    for (uint32_t i = 0; i < calls.count; i++) {
        LLVMValueRef call = calls.items[i];
        LLVMPositionBuilderBefore(l->builder, call);
        LLVMSetCurrentDebugLocation2(l->builder, LLVMInstructionGetDebugLoc(call));
        LLVMValueRef result = kind->lower(l, call);
        if (LLVMGetFirstUse(call)) LLVMReplaceAllUsesWith(call, result);
        LLVMInstructionEraseFromParent(call);
    }
}

// A new variable, because the old one may be marked as lying in this object. A constant keeps its value, to be folded.
static void leave_to_data_object(Lowering *l, LLVMValueRef old) {
    const char *name = arena_printf(&l->arena, "%s", name_of(old));
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(l->module, LLVMGlobalGetValueType(old), "", space_of(old));
    LLVMSetAlignment(variable, LLVMGetAlignment(old));
    if (LLVMIsGlobalConstant(old)) {
        LLVMSetGlobalConstant(variable, true);
        LLVMSetInitializer(variable, LLVMGetInitializer(old));
        LLVMSetLinkage(variable, LLVMAvailableExternallyLinkage);
    }
    LLVMReplaceAllUsesWith(old, variable);
    LLVMDeleteGlobal(old);
    rename_value(variable, name);
}

void lower_runtime_calls(LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    Lowering l = {
        .module = module,
        .context = context,
        .builder = LLVMCreateBuilderInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
        .generic = LLVMPointerTypeInContext(context, SPACE_GENERIC),
    };
    FOR_EACH_FUNCTION(function, module) {
        const RuntimeCall *kind = LLVMIsDeclaration(function) ? find_runtime_call(name_of(function)) : NULL;
        if (kind) lower_calls(&l, function, kind);
    }
    // Block literals hold the address of a function that is only ever called by name.
    FOR_EACH_FUNCTION(function, module) {
        forget_address(function);
        if (LLVMIsDeclaration(function) && !LLVMGetFirstUse(function)) LLVMDeleteFunction(function);
    }
    FOR_EACH_VARIABLE(variable, module) {
        if (name_starts_with(variable, DATA_PREFIX) && !LLVMIsDeclaration(variable) &&
            LLVMGetLinkage(variable) != LLVMAvailableExternallyLinkage)
            leave_to_data_object(&l, variable);
    }
    LLVMDisposeBuilder(l.builder);
    arena_free(&l.arena);
}
