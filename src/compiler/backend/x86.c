// The x86-64 instruction levels.
#include "compiler/backend/backend.h"
#include "compiler/vectoriser/emitter.h"

#include <llvm-c/Support.h>
#include <string.h>

static const struct {
    const char *cpu, *features;
} levels[CPU_LEVEL_COUNT] = {
    [CPU_SSE42] = {"x86-64-v2", ""},
    [CPU_AVX2] = {"x86-64-v3", "+fast-gather,+fast-variable-crosslane-shuffle,+fast-variable-perlane-shuffle"},
    [CPU_AVX512] = {"x86-64-v4", "-prefer-256-bit"},
};

bool has_fused_multiply_add(CpuLevel level) { return level >= CPU_AVX2; }
bool has_cheap_masks(CpuLevel level) { return level >= CPU_AVX512; }
bool has_gathers(CpuLevel level) { return level >= CPU_AVX2; }
bool has_scatters(CpuLevel level, unsigned size) { return level >= CPU_AVX512 && size >= 4; }
int estimate_bits(CpuLevel level) { return level >= CPU_AVX512 ? 14 : 11; }
unsigned vector_register_count(CpuLevel level) { return level >= CPU_AVX512 ? 32 : 16; }

unsigned table_limit(CpuLevel level, unsigned lanes, unsigned word_bytes) {
    unsigned native = cpu_vector_bytes(level) / word_bytes;
    return level >= CPU_AVX512 ? MAX_TABLE_BYTES / 16 * smaller(lanes, native) : 0;
}

double gather_cost(CpuLevel level, unsigned lanes, unsigned size, bool stores, bool masked) {
    bool has_instruction = stores ? has_scatters(level, size) : has_gathers(level);
    return lanes * (has_instruction ? 1.2 : masked && !stores ? 4 : 2);
}

static void start_llvm(void) {
    // Scheduling from the bottom alone runs the parts' chains one after another.
    static const char *const options[] = {"weft", "-unroll-threshold=640", "-misched-prera-direction=bidirectional"};
    static bool started;
    if (started) return;
    started = true;
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
}

LLVMTargetMachineRef target_machine(CpuLevel level, bool quick) {
    static const char triple[] = "x86_64-unknown-linux-gnu";
    static LLVMTargetMachineRef machines[CPU_LEVEL_COUNT][2];
    LLVMTargetRef target;
    start_llvm();
    if (!machines[level][quick] && !LLVMGetTargetFromTriple(triple, &target, NULL))
        machines[level][quick] = LLVMCreateTargetMachine(target, triple, levels[level].cpu, levels[level].features,
                                                         quick ? LLVMCodeGenLevelLess : LLVMCodeGenLevelDefault,
                                                         LLVMRelocPIC, LLVMCodeModelSmall);
    return machines[level][quick];
}

void set_effort(Effort effort) {
    // Each is left out at this effort and below.
    static const struct {
        Effort effort;
        const char *off, *on;
    } passes[] = {
        {EFFORT_LINEAR, "-disable-machine-licm=1", "-disable-machine-licm=0"},
        {EFFORT_LINEAR, "-disable-machine-sink=1", "-disable-machine-sink=0"},
        {EFFORT_QUICK, "-enable-misched=0", "-enable-misched=1"},
        {EFFORT_QUICK, "-disable-lsr=1", "-disable-lsr=0"},
        {EFFORT_QUICK, "-disable-cgp=1", "-disable-cgp=0"},
        {EFFORT_QUICK, "-disable-machine-cse=1", "-disable-machine-cse=0"},
        {EFFORT_QUICK, "-disable-copyprop=1", "-disable-copyprop=0"},
        {EFFORT_QUICK, "-disable-early-taildup=1", "-disable-early-taildup=0"},
        {EFFORT_QUICK, "-disable-tail-duplicate=1", "-disable-tail-duplicate=0"},
        {EFFORT_QUICK, "-disable-branch-fold=1", "-disable-branch-fold=0"},
        {EFFORT_QUICK, "-disable-constant-hoisting=1", "-disable-constant-hoisting=0"},
        {EFFORT_QUICK, "-disable-postra-machine-sink=1", "-disable-postra-machine-sink=0"},
        {EFFORT_QUICK, "-x86-cmov-converter=0", "-x86-cmov-converter=1"},
        {EFFORT_QUICK, "-x86-machine-combiner=0", "-x86-machine-combiner=1"},
    };
    static Effort present = EFFORT_FULL;
    const char *options[1 + COUNT_OF(passes)] = {"weft"};
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        options[1 + i] = effort <= passes[i].effort ? passes[i].off : passes[i].on;
    if (effort != present) LLVMParseCommandLineOptions(COUNT_OF(options), options, NULL);
    present = effort;
}

void set_target_attributes(const Unit *unit, Value function) {
    static const char *const dropped[] = {"target-cpu", "target-features", "frame-pointer", "min-legal-vector-width"};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, dropped[i],
                                         (unsigned)strlen(dropped[i]));
    add_attribute(&unit->ir, function, LLVMAttributeFunctionIndex, "nounwind", 0);
    // No loop may become a call to a library that kernels do not have.
    LLVMAddTargetDependentFunctionAttr(function, "no-builtins", "");
}

// An instruction of AVX-512, by the stem of its intrinsic.
typedef struct {
    const char *name, *stem, *below_avx512;
    int immediate; // or -1
    unsigned inputs;
    bool has_rounding; // at 512 bits
} Operation;

static const Operation operations[] = {
    {"__weft_reciprocal_estimate", "rcp14", "rcp", -1, 1, false},
    {"__weft_rsqrt_estimate", "rsqrt14", "rsqrt", -1, 1, false},
    {"__weft_scale_", "mask.scalef", NULL, -1, 2, true},
    {"__weft_exponent_", "mask.getexp", NULL, -1, 1, true},
    {"__weft_mantissa_", "mask.getmant", NULL, 4, 1, true},
    {"__weft_positive_mantissa_", "mask.getmant", NULL, 12, 1, true},
};

// The inputs are 128, 256 or 512 bits wide.
static Value build_native(Unit *unit, const Operation *op, Value *in) {
    enum { CURRENT_ROUNDING = 4 };
    const Ir *ir = &unit->ir;
    Type type = LLVMTypeOf(in[0]);
    unsigned bits = 8 * (unsigned)size_of(ir, type), lanes = LLVMGetVectorSize(type), count = op->inputs;
    Value args[5] = {in[0], in[1]};
    if (unit->key->level < CPU_AVX512) {
        const char *format = bits == 256 ? "llvm.x86.avx.%s.ps.256" : "llvm.x86.sse.%s.ps";
        return build_intrinsic(ir, arena_printf(ir->arena, format, op->below_avx512), NULL, 0, args, 1);
    }
    if (op->immediate >= 0) args[count++] = constant_int(ir->i32, op->immediate);
    args[count++] = LLVMConstNull(type);
    args[count++] = LLVMConstAllOnes(LLVMIntTypeInContext(ir->context, lanes < 8 ? 8 : lanes));
    if (op->has_rounding && bits == 512) args[count++] = constant_int(ir->i32, CURRENT_ROUNDING);
    const char *suffix = element_type(type) == ir->f32 ? "ps" : "pd";
    return build_intrinsic(ir, arena_printf(ir->arena, "llvm.x86.avx512.%s.%s.%u", op->stem, suffix, bits), NULL, 0,
                           args, count);
}

static Value slice(const Ir *ir, Value a, Value b, unsigned first, unsigned count) {
    int indices[MAX_GANG_SIZE];
    unsigned length = LLVMGetVectorSize(LLVMTypeOf(a)) * (b ? 2 : 1);
    for (unsigned i = 0; i < count; i++) indices[i] = (int)((first + i) % length);
    return shuffle(ir, a, b, indices, count);
}

static Value build_any_length(Unit *unit, const Operation *op, Value *in) {
    const Ir *ir = &unit->ir;
    Type type = LLVMTypeOf(in[0]);
    unsigned shortest = 16 / (unsigned)size_of(ir, element_type(type)),
             count = is_vector(type) ? LLVMGetVectorSize(type) : 0;
    Value pieces[2][2] = {{0}};
    if (count >= shortest && size_of(ir, type) <= cpu_vector_bytes(unit->key->level)) return build_native(unit, op, in);
    for (unsigned i = 0; i < op->inputs; i++)
        for (unsigned half = 0; half < 2; half++)
            pieces[half][i] = !count             ? splat(ir, in[i], shortest)
                              : count < shortest ? slice(ir, in[i], NULL, 0, shortest)
                                                 : slice(ir, in[i], NULL, half * count / 2, count / 2);
    Value low = build_any_length(unit, op, pieces[0]);
    if (!count) return LLVMBuildExtractElement(ir->builder, low, constant_int(ir->i32, 0), "");
    return slice(ir, low, count < shortest ? NULL : build_any_length(unit, op, pieces[1]), 0, count);
}

// The table fills two registers, which one permutation reads.
static Value build_pick(Unit *unit, Value keys, Value table) {
    const Ir *ir = &unit->ir;
    Type type = LLVMTypeOf(keys), word = element_type(type) == ir->f32 ? ir->i32 : ir->i64;
    Type row = LLVMVectorType(word, cpu_vector_bytes(CPU_AVX512) / (unsigned)size_of(ir, word));
    Value zero = constant_int(ir->i32, 0), rows[2];
    keys = LLVMBuildBitCast(ir->builder, keys, shaped_like(type, word), "");
    // LLVM folds this load if the key is constant.
    if (!is_vector(type)) {
        Value index = LLVMBuildAnd(ir->builder, keys, constant_int(word, 2 * LLVMGetVectorSize(row) - 1), "");
        return LLVMBuildLoad2(ir->builder, type, LLVMBuildGEP2(ir->builder, type, table, &index, 1, ""), "");
    }
    if (is_vector(LLVMTypeOf(table))) table = LLVMBuildExtractElement(ir->builder, table, zero, "");
    for (unsigned half = 0; half < 2; half++) {
        Value address = build_offset(ir, table, constant_int(ir->i64, half * size_of(ir, row)));
        rows[half] = LLVMBuildLoad2(ir->builder, row, address, "");
        LLVMSetAlignment(rows[half], (unsigned)size_of(ir, word));
    }
    return LLVMBuildBitCast(ir->builder, build_table_permutation(unit, rows, 2, keys), type, "");
}

Value build_target_operation(Unit *unit, const char *name, Value *in) {
    if (is_conversion_primitive(name)) return build_conversion(unit, name, in[0]);
    if (has_prefix(name, "__weft_pick")) return build_pick(unit, in[0], in[1]);
    for (size_t i = 0; has_prefix(name, "__weft_") && i < COUNT_OF(operations); i++)
        if (has_prefix(name, operations[i].name)) return build_any_length(unit, &operations[i], in);
    return NULL;
}

Value build_table_permutation(Unit *unit, Value *pieces, unsigned count, Value indices) {
    const Ir *ir = &unit->ir;
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(indices)), native = LLVMGetVectorSize(LLVMTypeOf(pieces[0]));
    if (lanes != native) {
        Value low = build_table_permutation(unit, pieces, count,
                                            slice(ir, indices, NULL, 0, lanes < native ? native : lanes / 2));
        Value high = lanes < native
                         ? NULL
                         : build_table_permutation(unit, pieces, count, slice(ir, indices, NULL, lanes / 2, lanes / 2));
        return slice(ir, low, high, 0, lanes);
    }
    if (count <= 2)
        return build_intrinsic(ir,
                               native == 16 ? "llvm.x86.avx512.vpermi2var.d.512" : "llvm.x86.avx512.vpermi2var.q.512",
                               NULL, 0, (Value[]){pieces[0], indices, pieces[count - 1]}, 3);
    unsigned half = 1u << (31 - __builtin_clz(count - 1));
    Value bit = constant_int(LLVMTypeOf(indices), half * lanes);
    Value low = build_table_permutation(unit, pieces, half, indices),
          high = build_table_permutation(unit, pieces + half, count - half, indices);
    return LLVMBuildSelect(ir->builder, LLVMBuildIsNull(ir->builder, LLVMBuildAnd(ir->builder, indices, bit, ""), ""),
                           low, high, "");
}

void build_streaming_store(Unit *unit, Value address, Value value) {
    const Ir *ir = &unit->ir;
    Value store = LLVMBuildStore(ir->builder, value, address);
    LLVMMetadataRef one = LLVMValueAsMetadata(constant_int(ir->i32, 1));
    LLVMSetAlignment(store, cpu_vector_bytes(unit->key->level));
    LLVMSetMetadata(store, metadata_kind(ir, "nontemporal"),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, &one, 1)));
    unit->code->info.streams = true;
}

void build_streaming_fence(Unit *unit) { build_intrinsic(&unit->ir, "llvm.x86.sse.sfence", NULL, 0, NULL, 0); }
