// Device-side enqueue, as the calls that Clang emits for it.
#include "compiler/spirv/reader.h"

#include "abi/kernel_info.h"

// Clang's block literal starts with its size and alignment. SPIR-V passes those apart from a parameter of any form,
// so the parameter is copied behind such a header.
enum { LITERAL_HEADER_BYTES = MAX_ARGUMENT_ALIGNMENT, MAX_LITERAL_BYTES = 1 << 20 };

static LLVMValueRef as_generic(Reader *r, LLVMValueRef pointer) {
    return LLVMBuildPointerCast(r->builder, pointer, LLVMPointerTypeInContext(r->context, SPACE_GENERIC), "");
}

static LLVMValueRef after_header(Reader *r, LLVMValueRef literal) {
    LLVMValueRef offset = spv_int32(r, LITERAL_HEADER_BYTES);
    return LLVMBuildInBoundsGEP2(r->builder, LLVMInt8TypeInContext(r->context), literal, &offset, 1, "");
}

// OpenCL C's ndrange_t.
static LLVMTypeRef range_type(Reader *r) {
    LLVMTypeRef sizes = LLVMArrayType2(r->int64->llvm, 3), fields[] = {r->int32->llvm, sizes, sizes, sizes};
    return LLVMStructTypeInContext(r->context, fields, COUNT_OF(fields), false);
}

static LLVMValueRef spill(Reader *r, LLVMValueRef value) {
    LLVMValueRef copy = spv_private_variable(r, LLVMTypeOf(value));
    LLVMBuildStore(r->builder, value, copy);
    return copy;
}

// A range is given as a value or through a pointer. Returns its private address.
static LLVMValueRef read_range(Reader *r) {
    SpvValue range = spv_value(r);
    if (range.type->op == SpvOpTypePointer) return spill(r, LLVMBuildLoad2(r->builder, range_type(r), range.llvm, ""));
    REQUIRE(r, range.type->llvm == range_type(r), "the range has the wrong type");
    return spill(r, range.llvm);
}

static HANDLER(read_build_range) {
    static const unsigned fields[] = {2, 3, 1}; // of the global size, the local size and the offset
    LLVMValueRef range = LLVMConstNull(range_type(r));
    const SpvType *type = NULL;
    unsigned dimensions = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        SpvValue given = type ? spv_pair(type, spv_typed(r, type)) : spv_value(r);
        type = given.type;
        bool is_array = type->op == SpvOpTypeArray;
        REQUIRE(r, is_array ? type->element->op == SpvOpTypeInt && type->length <= 3 : type->op == SpvOpTypeInt,
                "a size has the wrong type");
        dimensions = is_array ? type->length : 1;
        LLVMValueRef sizes = LLVMBuildExtractValue(r->builder, range, fields[i], "");
        for (unsigned d = 0; d < dimensions; d++) {
            LLVMValueRef size = is_array ? LLVMBuildExtractValue(r->builder, given.llvm, d, "") : given.llvm;
            size = LLVMBuildZExtOrBitCast(r->builder, size, r->int64->llvm, "");
            sizes = LLVMBuildInsertValue(r->builder, sizes, size, d, "");
        }
        range = LLVMBuildInsertValue(r->builder, range, sizes, fields[i], "");
    }
    return LLVMBuildInsertValue(r->builder, range, spv_int32(r, dimensions), 0, "");
}

// Declares the kernel that runs the function. spv_define_block_kernel gives it its body.
static LLVMValueRef read_invoke(Reader *r) {
    Function *function = spv_defined(r, ID_FUNCTION)->function;
    const SpvType *type = function->type;
    if (function->block_kernel) return as_generic(r, function->block_kernel);
    REQUIRE(r, type->length && type->element->op == SpvOpTypeVoid, "the function cannot be enqueued");
    LLVMTypeRef *params = NEW(&r->arena, LLVMTypeRef, type->length);
    for (size_t i = 0; i < type->length; i++) {
        const SpvType *param = type->members[i];
        REQUIRE(r, param->op == SpvOpTypePointer && (!i || spv_space(param) == SPACE_LOCAL),
                "an enqueued function takes a pointer to its parameter, then pointers to Workgroup memory");
        params[i] = LLVMPointerTypeInContext(r->context, i ? SPACE_LOCAL : SPACE_GENERIC);
    }
    function->block_kernel =
        spv_add_function(r, "", LLVMFunctionType(type->element->llvm, params, type->length, false));
    LLVMSetFunctionCallConv(function->block_kernel, LLVMSPIRKERNELCallConv);
    return as_generic(r, function->block_kernel);
}

void spv_define_block_kernel(Reader *r, const Function *function) {
    LLVMValueRef kernel = function->block_kernel, *arguments = NEW(&r->arena, LLVMValueRef, function->type->length);
    Id *symbol = NEW(&r->arena, Id, 1);
    symbol->name = "block_kernel";
    spv_link_symbol(r, symbol, kernel, true);
    LLVMPositionBuilderAtEnd(r->builder, LLVMAppendBasicBlockInContext(r->context, kernel, ""));
    spv_begin_lines(r, function, kernel);
    LLVMGetParams(kernel, arguments);
    arguments[0] =
        LLVMBuildPointerCast(r->builder, after_header(r, arguments[0]), function->type->members[0]->llvm, "");
    spv_call_function(r, function->llvm, arguments, function->type->length);
    LLVMBuildRetVoid(r->builder);
}

static LLVMValueRef read_literal(Reader *r) {
    LLVMValueRef parameter = spv_generic_pointer(r);
    uint64_t bytes = spv_constant(r);
    REQUIRE(r, bytes <= MAX_LITERAL_BYTES, "the parameter is larger than %d bytes", MAX_LITERAL_BYTES);
    spv_value(r); // its alignment, which the header keeps
    LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(r->context), LITERAL_HEADER_BYTES + bytes);
    LLVMValueRef literal = spv_private_variable(r, type);
    LLVMSetAlignment(literal, sizeof(uint64_t));
    LLVMBuildStore(r->builder, spv_int32(r, LITERAL_HEADER_BYTES + bytes), literal);
    LLVMBuildMemCpy(r->builder, after_header(r, literal), 1, parameter, 1, LLVMConstInt(r->int64->llvm, bytes, false));
    return as_generic(r, literal);
}

// Some producers give the address of each size.
static LLVMValueRef read_local_sizes(Reader *r, unsigned count) {
    LLVMValueRef sizes = spv_private_variable(r, LLVMArrayType2(r->int64->llvm, count));
    for (unsigned i = 0; i < count; i++) {
        const SpvType *type = spv_peek(r)->value.type;
        LLVMValueRef index = spv_int32(r, i),
                     size = type && type->op == SpvOpTypePointer
                                ? LLVMBuildLoad2(r->builder, r->int64->llvm, spv_value(r).llvm, "")
                                : spv_resized(r, r->int64);
        LLVMBuildStore(r->builder, size, LLVMBuildInBoundsGEP2(r->builder, r->int64->llvm, sizes, &index, 1, ""));
    }
    return sizes;
}

static HANDLER(read_enqueue) {
    LLVMValueRef arguments[10];
    unsigned count = 0;
    arguments[count++] = spv_value_of(r, SpvOpTypeQueue).llvm;
    arguments[count++] = spv_resized(r, r->int32);
    arguments[count++] = read_range(r);
    arguments[count++] = spv_resized(r, r->int32);
    arguments[count++] = spv_generic_pointer(r);
    arguments[count++] = spv_generic_pointer(r);
    const Id *invoke = spv_peek(r);
    arguments[count++] = read_invoke(r);
    arguments[count++] = read_literal(r);
    unsigned locals = r->end - r->cursor;
    REQUIRE(r, locals + 1 == invoke->function->type->length, "the number of local sizes is wrong");
    if (!locals) return spv_call_plain(r, "__enqueue_kernel_basic_events", r->int32->llvm, arguments, count);
    arguments[count++] = spv_int32(r, locals);
    arguments[count++] = read_local_sizes(r, locals);
    return spv_call_plain(r, "__enqueue_kernel_events_varargs", r->int32->llvm, arguments, count);
}

static HANDLER(read_marker) {
    Call call = spv_begin_call(r, "enqueue_marker");
    spv_pass(r, &call, spv_value_of(r, SpvOpTypeQueue), false);
    spv_pass(r, &call, spv_pair(r->int32, spv_resized(r, r->int32)), false);
    for (int i = 0; i < 2; i++) spv_pass_pointer(&call, spv_generic_pointer(r), (ParamType){.kind = TYPE_CLK_EVENT});
    return spv_finish_call(r, &call, r->int32->llvm);
}

static HANDLER(read_kernel_query) {
    LLVMValueRef arguments[3];
    unsigned count = 0;
    if (operation->variant) arguments[count++] = read_range(r);
    arguments[count++] = read_invoke(r);
    arguments[count++] = spv_generic_pointer(r);
    return spv_call_plain(r, operation->name, r->int32->llvm, arguments, count);
}

// OpenCL C has no such queries. Their answers are the same for every enqueued function.
static HANDLER(read_most_sub_groups) { return spv_int32(r, MAX_GROUP_SIZE / DEFAULT_SUB_GROUP_SIZE); }

static HANDLER(read_size_for_sub_groups) {
    LLVMValueRef count = spv_resized(r, r->int32);
    LLVMValueRef fits = LLVMBuildICmp(r->builder, LLVMIntULE, count, read_most_sub_groups(r, operation), "");
    LLVMValueRef size = LLVMBuildMul(r->builder, count, spv_int32(r, DEFAULT_SUB_GROUP_SIZE), "");
    return LLVMBuildSelect(r->builder, fits, size, spv_int32(r, 0), "");
}

#define QUERY(op, takes_range, name)                                                                                   \
    {SpvOpGetKernel##op, read_kernel_query, takes_range, "__get_kernel_" name "_impl", NULL}

static const Operation enqueue[] = {
    ROW(BuildNDRange, read_build_range),
    ROW(EnqueueKernel, read_enqueue),
    ROW(EnqueueMarker, read_marker),
    QUERY(WorkGroupSize, false, "work_group_size"),
    QUERY(PreferredWorkGroupSizeMultiple, false, "preferred_work_group_size_multiple"),
    QUERY(NDrangeSubGroupCount, true, "sub_group_count_for_ndrange"),
    QUERY(NDrangeMaxSubGroupSize, true, "max_sub_group_size_for_ndrange"),
    ROW(GetKernelMaxNumSubgroups, read_most_sub_groups),
    ROW(GetKernelLocalSizeForSubgroupCount, read_size_for_sub_groups),
    CALL(GetDefaultQueue, spv_read_call, "get_default_queue", "*:"),
    CALL(CreateUserEvent, spv_read_call, "create_user_event", "*:"),
    CALL(RetainEvent, spv_read_call, "retain_event", "v:E"),
    CALL(ReleaseEvent, spv_read_call, "release_event", "v:E"),
    CALL(IsValidEvent, spv_read_call, "is_valid_event", "o:E"),
    CALL(SetUserEventStatus, spv_read_call, "set_user_event_status", "v:Ei"),
    CALL(CaptureEventProfilingInfo, spv_read_call, "capture_event_profiling_info", "v:EiG"),
};
const Operations spv_enqueue = {enqueue, COUNT_OF(enqueue)};
