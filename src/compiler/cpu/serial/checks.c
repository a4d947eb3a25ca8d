// Has the runtime approve each access of the item function. One that it refuses reads zeros, or writes nowhere.
// This comes before optimisation, which would take the accesses to be right.
#include "compiler/analysis/pointers.h"
#include "compiler/cpu/serial/serial.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum { MAX_ALIGNMENT = 128 };

typedef struct {
    Tracer tracer;
    const Ir *ir;
    Value written, zeros, nowhere; // each holds the largest access
} Checks;

// Copies of an access that inlining has made share a site, so that it is reported once. Those of a barrier do not.
static Value site_of(const Ir *ir, Value inst, uint64_t flags, bool is_shared) {
    unsigned length = 0, line = LLVMGetDebugLocLine(inst);
    const char *text = LLVMInstructionGetDebugLoc(inst) ? LLVMGetDebugLocFilename(inst, &length) : NULL;
    const char *file = arena_printf(ir->arena, "%.*s", (int)length, text ? text : "");
    const char *name =
        arena_printf(ir->arena, "weft.site.%s:%u:%u:%u", file, line, LLVMGetDebugLocColumn(inst), (unsigned)flags);
    Value site = is_shared && line ? LLVMGetNamedGlobal(ir->module, name) : NULL;
    return site ? site : define_record(ir, is_shared ? name : "weft.site", file, (uint64_t[]){line, flags, 0}, 3);
}

static Value flat(const Ir *ir, Value pointer) { return LLVMBuildPointerCast(ir->builder, pointer, ir->pointer, ""); }

// Gives whether the access may happen, or NULL if it always may.
static Value build_check(Checks *checks, Value inst, Value pointer, Value size, uint64_t flags, Value written) {
    const Ir *ir = checks->ir;
    Provenance provenance = provenance_of(&checks->tracer, pointer);
    build_before(ir, inst);
    if (!provenance.origin) return NULL;
    Value args[] = {running_item(ir),
                    site_of(ir, inst, flags, true),
                    provenance.origin,
                    flat(ir, provenance.base),
                    flat(ir, pointer),
                    size,
                    written ? flat(ir, written) : LLVMConstNull(ir->pointer)};
    return LLVMBuildIsNotNull(ir->builder, build_named_call(ir, "__weft_host_check", ir->i32, args, COUNT_OF(args)),
                              "");
}

static bool is_plainly_private(const Ir *ir, Value pointer, uint64_t size) {
    Address address = split_address(ir, pointer);
    return LLVMIsAAllocaInst(address.base) && !address.terms.count && address.constant >= 0 &&
           address.constant + size <= size_of(ir, LLVMGetAllocatedType(address.base));
}

static Value only_user(Value value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

// Clang assigns to some components of a vector by loading, changing and storing it all.
static bool passes_through(Value load) {
    Value user = only_user(load);
    while (LLVMIsAInsertElementInst(user) || LLVMIsAShuffleVectorInst(user)) user = only_user(user);
    return LLVMIsAStoreInst(user) && operand(user, 1) == operand(load, 0);
}

static uint64_t flags_of(Value inst) {
    uint64_t flags = !LLVMIsALoadInst(inst) ? SITE_WRITES : passes_through(inst) ? SITE_PASSES_THROUGH : 0;
    if (!LLVMIsAtomic(inst)) return flags;
    bool swaps = LLVMIsAAtomicRMWInst(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg;
    if (flags & SITE_WRITES && !LLVMIsAStoreInst(inst) && !swaps) flags |= SITE_UPDATES;
    // The old atomic functions are all relaxed, and programs make locks of the two that exchange.
    bool synchronises = swaps || LLVMIsAAtomicCmpXchgInst(inst) || LLVMGetOrdering(inst) > LLVMAtomicOrderingMonotonic;
    return flags | SITE_ATOMIC | (synchronises ? SITE_SYNCHRONISES : 0);
}

static void check_access(Checks *checks, Value inst) {
    const Ir *ir = checks->ir;
    Value pointer = operand(inst, address_operand(inst)), written = LLVMIsAStoreInst(inst) ? checks->written : NULL;
    uint64_t size = size_of(ir, accessed_type(inst));
    if (is_plainly_private(ir, pointer, size)) return;
    build_before(ir, inst);
    if (written) LLVMBuildStore(ir->builder, operand(inst, 0), written);
    Value allowed = build_check(checks, inst, pointer, constant_int(ir->i64, (int64_t)size), flags_of(inst), written);
    if (!allowed) return;
    Value otherwise = LLVMIsALoadInst(inst) ? checks->zeros : checks->nowhere;
    LLVMSetOperand(inst, address_operand(inst),
                   LLVMBuildSelect(ir->builder, allowed, flat(ir, pointer), otherwise, ""));
}

static void check_run(Checks *checks, Value call, unsigned index, uint64_t flags, Value written) {
    const Ir *ir = checks->ir;
    Value length = operand(call, 2);
    build_before(ir, call);
    Value size = LLVMBuildIntCast2(ir->builder, length, ir->i64, false, "");
    Value allowed = build_check(checks, call, operand(call, index), size, flags, written);
    if (allowed)
        LLVMSetOperand(call, 2, LLVMBuildSelect(ir->builder, allowed, length, LLVMConstNull(LLVMTypeOf(length)), ""));
}

static void check_instruction(Checks *checks, Value inst) {
    const Ir *ir = checks->ir;
    if (address_operand(inst) >= 0) {
        check_access(checks, inst);
    } else if (LLVMIsAMemIntrinsic(inst)) {
        Value source = is_pointer(LLVMTypeOf(operand(inst, 1))) ? operand(inst, 1) : NULL;
        if (source) check_run(checks, inst, 1, 0, NULL);
        check_run(checks, inst, 0, SITE_WRITES, source);
    } else if (LLVMIsAGetElementPtrInst(inst)) {
        LLVMGEPSetNoWrapFlags(inst, 0);
    } else if (LLVMIsAFenceInst(inst)) {
        build_before(ir, inst);
        build_named_call(ir, "__weft_host_fence", ir->none, NULL, 0);
    } else if (is_barrier(inst)) {
        build_before(ir, inst);
        build_barrier(ir, site_of(ir, inst, 0, false));
        LLVMInstructionEraseFromParent(inst);
    }
}

static Value define_zeros(const Ir *ir, const char *name, Type type) {
    Value variable = LLVMAddGlobal(ir->module, type, name);
    LLVMSetInitializer(variable, LLVMConstNull(type));
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    LLVMSetAlignment(variable, MAX_ALIGNMENT);
    return variable;
}

bool insert_checks(Unit *unit) {
    const Ir *ir = &unit->ir;
    Checks checks = {.ir = ir};
    ValueList original = {0};
    uint64_t largest = MAX_ALIGNMENT;
    start_tracing(&checks.tracer, unit);

    EACH_INSTRUCTION(inst, unit->item) {
        PUSH(ir->arena, original, inst);
        uint64_t size = address_operand(inst) >= 0 ? size_of(ir, accessed_type(inst)) : 0;
        if (size > largest) largest = size;
    }
    Type room = LLVMArrayType2(ir->i8, largest);
    build_before(ir, first_instruction(unit->item));
    checks.written = build_variable(ir, room);
    LLVMSetAlignment(checks.written, MAX_ALIGNMENT);
    checks.zeros = define_zeros(ir, "weft.zeros", room);
    checks.nowhere = define_zeros(ir, "weft.nowhere", room);
    for (uint32_t i = 0; i < original.count; i++) check_instruction(&checks, original.items[i]);
    LLVMStripModuleDebugInfo(ir->module);
    return true;
}
