// Lets a processor with AVX2 run what the passes make for AVX-512: the code generator splits the wide vectors, and
// turns masks and scatters into other instructions. It tests the passes at that level, but not LLVM's back end.
//
// The linker puts each __wrap_ function between the function of that name and its callers in other files.
#include "compiler/backend/backend.h"
#include "compiler/vectoriser/emitter.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(compile_kernel) __real_compile_kernel;
__typeof__(emit_code) __real_emit_code;
__typeof__(estimate_bits) __real_estimate_bits;
__typeof__(build_target_operation) __real_build_target_operation;
__typeof__(build_table_permutation) __real_build_table_permutation;

// Another source of a probe may define these.
__attribute__((weak)) bool emit_in_probe(Unit *unit) { return __real_emit_code(unit); }
__attribute__((weak)) void watch_code(const Code *code) { (void)code; }

static bool simulates;

bool __wrap_compile_kernel(LLVMModuleRef module, const CodeRequest *request, Code *code, Bytes *log) {
    const char *wanted = getenv("WEFT_CPU");
    CodeRequest raised = *request;
    simulates = request->variant.key.level == CPU_AVX2 && wanted && strcmp(wanted, cpu_level_name(CPU_AVX512)) == 0;
    if (simulates) raised.variant.key.level = CPU_AVX512;
    bool done = __real_compile_kernel(module, &raised, code, log);
    watch_code(code);
    return done;
}

bool __wrap_emit_code(Unit *unit) {
    if (simulates) unit->machine = target_machine(CPU_AVX2, unit->key->tier < 2);
    return emit_in_probe(unit);
}

int __wrap_estimate_bits(CpuLevel level) { return __real_estimate_bits(simulates ? CPU_AVX2 : level); }

Value __wrap_build_target_operation(Unit *unit, const char *name, Value *in) {
    VariantKey key = *unit->key;
    Unit lowered = *unit;
    lowered.key = &key;
    key.level = CPU_AVX2;
    return __real_build_target_operation(simulates ? &lowered : unit, name, in);
}

// Like the instructions, it ignores the high bits of an index.
Value __wrap_build_table_permutation(Unit *unit, Value *pieces, unsigned count, Value indices) {
    if (!simulates) return __real_build_table_permutation(unit, pieces, count, indices);
    const Ir *ir = &unit->ir;
    Type piece = LLVMTypeOf(pieces[0]), type = LLVMTypeOf(indices);
    unsigned room = 2;
    while (room < count) room *= 2;
    Value table = build_variable(ir, LLVMArrayType2(piece, room));
    for (unsigned i = 0; i < room; i++)
        LLVMBuildStore(ir->builder, pieces[smaller(i, count - 1)],
                       build_offset(ir, table, constant_int(ir->i64, (int64_t)(i * size_of(ir, piece)))));
    indices = LLVMBuildAnd(ir->builder, indices, constant_int(type, room * LLVMGetVectorSize(piece) - 1), "");
    Value addresses = LLVMBuildGEP2(ir->builder, element_type(type), table, &indices, 1, "");
    Value in[] = {addresses, LLVMConstAllOnes(shaped_like(type, ir->i1)), LLVMConstNull(type)};
    return build_intrinsic(ir, "llvm.masked.gather", (Type[]){type, LLVMTypeOf(addresses)}, 2, in, COUNT_OF(in));
}
// NOLINTEND(bugprone-reserved-identifier)
