// Follows each pointer of the item function back to the argument or variable that it is derived from. Where control
// flow chooses between pointers, it chooses between their origins as well.
#include "compiler/analysis/pointers.h"
#include "compiler/cpu/serial/serial.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define PIN_FUNCTION "weft.pin"

static const char *debug_name(const Ir *ir, LLVMMetadataRef variable) {
    enum { NAME_OPERAND = 1 };
    Value node = LLVMMetadataAsValue(ir->context, variable);
    Value *operands = NEW(ir->arena, Value, LLVMGetMDNodeNumOperands(node));
    LLVMGetMDNodeOperands(node, operands);
    unsigned length = 0;
    const char *name = operands[NAME_OPERAND] ? LLVMGetMDString(operands[NAME_OPERAND], &length) : NULL;
    return arena_printf(ir->arena, "%.*s", (int)length, name ? name : "");
}

// Passes add to a name only at its end, so the source's is what comes before the first dot.
static void name_declared(const Ir *ir, Value inst) {
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(inst); record; record = LLVMGetNextDbgRecord(record)) {
        if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare) continue;
        Value variable = LLVMDbgVariableRecordGetValue(record, 0);
        const char *name = arena_printf(ir->arena, "%s.", debug_name(ir, LLVMDbgVariableRecordGetVariable(record)));
        if (LLVMIsAAllocaInst(variable)) LLVMSetValueName2(variable, name, strlen(name));
    }
}

// An array whose address seems to escape stays in memory. Otherwise LLVM would drop the accesses that are plainly
// wrong.
bool name_variables(Unit *unit) {
    const Ir *ir = &unit->ir;
    EACH_FUNCTION(function, ir->module) {
        if (!has_prefix(name_of(function), PROGRAM_PREFIX)) continue;
        EACH_INSTRUCTION(inst, function) {
            name_declared(ir, inst);
            if (!LLVMIsAAllocaInst(inst) || !is_kind(LLVMGetAllocatedType(inst), LLVMArrayTypeKind)) continue;
            build_before(ir, LLVMGetNextInstruction(inst));
            build_named_call(ir, PIN_FUNCTION, ir->none, &inst, 1);
        }
    }
    return true;
}

static const char *variable_name(const Ir *ir, Value variable) {
    const char *name = name_of(variable);
    if (LLVMIsAAllocaInst(variable)) return arena_printf(ir->arena, "%.*s", (int)strcspn(name, "."), name);
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
    name = "";
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == metadata_kind(ir, "dbg"))
            name = debug_name(
                ir, LLVMDIGlobalVariableExpressionGetVariable(LLVMValueMetadataEntriesGetMetadata(entries, i)));
    LLVMDisposeValueMetadataEntries(entries);
    return name;
}

static Value define_variable(const Ir *ir, const char *name, Value value) {
    Value variable = LLVMAddGlobal(ir->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(variable, value);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    return variable;
}

Value define_record(const Ir *ir, const char *name, const char *text, const uint64_t *numbers, unsigned count) {
    const char *text_name = arena_printf(ir->arena, "weft.text.%s", text);
    Value *fields = NEW(ir->arena, Value, 1 + count);
    if (!(fields[0] = LLVMGetNamedGlobal(ir->module, text_name)))
        fields[0] = define_variable(ir, text_name, LLVMConstStringInContext2(ir->context, text, strlen(text), false));
    for (unsigned i = 0; i < count; i++) fields[1 + i] = constant_int(ir->i64, (int64_t)numbers[i]);
    return define_variable(ir, name, LLVMConstStructInContext(ir->context, fields, 1 + count, false));
}

static Value define_origin(const Ir *ir, const char *name, OriginKind kind, uint64_t bytes_or_index) {
    return define_record(ir, "weft.origin", name, (uint64_t[]){kind, bytes_or_index}, 2);
}

static Value origin_of_variable(const Ir *ir, Value variable) {
    static const OriginKind kinds[] = {[SPACE_PRIVATE] = ORIGIN_CONSTANT,
                                       [SPACE_GLOBAL] = ORIGIN_GLOBAL,
                                       [SPACE_CONSTANT] = ORIGIN_CONSTANT,
                                       [SPACE_LOCAL] = ORIGIN_LOCAL,
                                       [SPACE_GENERIC] = ORIGIN_GLOBAL};
    bool is_private = LLVMIsAAllocaInst(variable);
    int64_t count = 1;
    if (is_private && !is_constant_int(operand(variable, 0), &count)) return LLVMConstNull(ir->pointer);
    Type type = is_private ? LLVMGetAllocatedType(variable) : LLVMGlobalGetValueType(variable);
    OriginKind kind =
        is_private ? ORIGIN_PRIVATE : kinds[LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) % COUNT_OF(kinds)];
    return define_origin(ir, variable_name(ir, variable), kind, count * LLVMABISizeOfType(ir->data_layout, type));
}

static Provenance remember(Tracer *tracer, Value pointer, Provenance provenance) {
    Arena *arena = tracer->unit->ir.arena;
    map_put(arena, &tracer->known, pointer, arena_copy(arena, &provenance, sizeof provenance));
    return provenance;
}

static void remember_root(Tracer *tracer, unsigned root, Value origin) {
    Value pointer = item_param(tracer->unit, PARAM_ROOTS + root);
    remember(tracer, pointer, (Provenance){pointer, origin});
}

// Roots are in the order of the arguments, and then of the module's local variables.
void start_tracing(Tracer *tracer, Unit *unit) {
    const Ir *ir = &unit->ir;
    const KernelInfo *kernel = unit->request->kernel;
    unsigned root = 0;
    *tracer = (Tracer){.unit = unit};
    for (uint32_t i = 0; i < kernel->arg_count; i++) {
        ArgKind kind = kernel->args[i].kind;
        if (kind != ARG_GLOBAL && kind != ARG_CONSTANT && kind != ARG_LOCAL) continue;
        OriginKind origin = kind == ARG_LOCAL ? ORIGIN_LOCAL_ARGUMENT : ORIGIN_BUFFER;
        remember_root(tracer, root++, define_origin(ir, kernel->args[i].name, origin, i));
    }
    EACH_GLOBAL(global, ir->module)
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SPACE_LOCAL)
            remember_root(tracer, root++, origin_of_variable(ir, global));
    EACH_INSTRUCTION(inst, unit->item)
        if (strcmp(callee_name(inst), PIN_FUNCTION) == 0) LLVMInstructionEraseFromParent(inst);
}

// The result may be used before `place`.
static Provenance flattened(Tracer *tracer, Value pointer, Value place) {
    const Ir *ir = &tracer->unit->ir;
    Provenance provenance = provenance_of(tracer, pointer);
    build_before(ir, place);
    return (Provenance){LLVMBuildPointerCast(ir->builder, provenance.base, ir->pointer, ""),
                        provenance.origin ? provenance.origin : LLVMConstNull(ir->pointer)};
}

static Provenance trace_phi(Tracer *tracer, Value phi) {
    const Ir *ir = &tracer->unit->ir;
    build_before(ir, phi);
    Value base = LLVMBuildPhi(ir->builder, ir->pointer, ""), origin = LLVMBuildPhi(ir->builder, ir->pointer, "");
    Provenance merged = remember(tracer, phi, (Provenance){base, origin});
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        Provenance in = {incoming_from(base, from), incoming_from(origin, from)};
        if (!in.base) in = flattened(tracer, operand(phi, i), LLVMGetBasicBlockTerminator(from));
        LLVMAddIncoming(base, &in.base, &from, 1);
        LLVMAddIncoming(origin, &in.origin, &from, 1);
    }
    return merged;
}

static Provenance trace_select(Tracer *tracer, Value select) {
    LLVMBuilderRef builder = tracer->unit->ir.builder;
    Provenance yes = flattened(tracer, operand(select, 1), select), no = flattened(tracer, operand(select, 2), select);
    return (Provenance){LLVMBuildSelect(builder, operand(select, 0), yes.base, no.base, ""),
                        LLVMBuildSelect(builder, operand(select, 0), yes.origin, no.origin, "")};
}

Provenance provenance_of(Tracer *tracer, Value pointer) {
    const Ir *ir = &tracer->unit->ir;
    Value source = strip_offsets(pointer);
    const Provenance *known = map_get(&tracer->known, source);
    if (known) return *known;
    if (LLVMIsAPHINode(source)) return trace_phi(tracer, source);
    if (LLVMIsASelectInst(source)) return remember(tracer, source, trace_select(tracer, source));
    if (LLVMIsAAllocaInst(source) || LLVMIsAGlobalVariable(source))
        return remember(tracer, source, (Provenance){source, origin_of_variable(ir, source)});
    // The library alone reaches its group memory and the pixels of images.
    if (LLVMIsAArgument(source) || image_with_pixels(tracer->unit, source)) return (Provenance){source, NULL};
    return remember(tracer, source, (Provenance){source, define_origin(ir, "", ORIGIN_UNKNOWN, 0)});
}
