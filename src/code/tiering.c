// A shape is all that tier 2 could assume of a launch. A kernel with few shapes gets an exact variant for each. One
// with many gets a variant that assumes what they have in common, and later exact ones for shapes that take much time.
#include "code/tiering.h"

#include "code/assumptions.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Time on one core after which tier 2 is built. Larger code takes longer to compile, and so must earn more.
    REPAYS_NS = 2000000,
    REPAYS_NS_PER_BYTE = 100,
    // A program from the cache may belong to a run too short ever to see tier 2, which should not start a compiler.
    COMPILER_START_NS = 20000000,
    REFINING_FACTOR = 16, // what an exact variant gains over a common one is smaller
    MAX_SHAPES = 32,
    FEW_SHAPES = 4,
    MAX_EXACT_COMPILES = MAX_SHAPES,
    MAX_COMMON_COMPILES = 6,
    // Shorter launches are sampled, at a period that is prime so that it seldom beats with the program's own.
    SHORT_LAUNCH_NS = 5000,
    SAMPLING_PERIOD = 7,
};

typedef struct {
    uint64_t hash, ns;
    unsigned launches;
} Shape;

typedef struct Tuner {
    atomic_bool is_busy; // guards all that is not atomic
    atomic_uint short_launches;
    _Atomic(CodeVariant *) latest;
    unsigned exact_compiles, common_compiles, shapes_seen;
    uint64_t tier1_ns; // since the last compile
    Shape shapes[MAX_SHAPES];
    Assumptions current, common;
    uint8_t arrays[];
} Tuner;

static Tuner *tuner_of(KernelCode *code) {
    Tuner *tuner = code->tuner, *other = NULL;
    size_t size = argument_block_bytes(code->info);
    if (tuner || !(tuner = calloc(1, sizeof *tuner + 4 * size))) return tuner;
    tuner->current = (Assumptions){.known = tuner->arrays, .values = tuner->arrays + size};
    tuner->common = (Assumptions){.known = tuner->arrays + 2 * size, .values = tuner->arrays + 3 * size};
    if (atomic_compare_exchange_strong(&code->tuner, &other, tuner)) return tuner;
    free(tuner);
    return other;
}

bool tuner_is_compiling(const KernelCode *code) {
    const Tuner *tuner = code->tuner;
    const CodeVariant *latest = tuner ? tuner->latest : NULL;
    return latest && latest->state != VARIANT_READY && latest->state != VARIANT_LOST;
}

static Shape *note_shape(Tuner *tuner, const KernelCode *code, const LaunchFacts *facts, const CodeVariant *variant) {
    size_t size = argument_block_bytes(code->info);
    assume_all(&tuner->current, variant, facts);
    if (!tuner->shapes_seen) assume_all(&tuner->common, variant, facts);
    assume_common(&tuner->common, &tuner->current, code, facts);
    uint64_t hash = content_hash((Span){(const char *)&tuner->current.key, sizeof(VariantKey)}) ^
                    content_hash((Span){(const char *)tuner->current.values, size});
    for (Shape *shape = tuner->shapes; shape < tuner->shapes + MAX_SHAPES; shape++)
        if (shape->launches && shape->hash == hash) return shape;
    Shape *oldest = &tuner->shapes[tuner->shapes_seen++ % MAX_SHAPES];
    *oldest = (Shape){.hash = hash};
    return oldest;
}

static void compile(Tuner *tuner, const LaunchFacts *facts, CodeVariant *forerunner, bool is_exact) {
    KernelCode *code = forerunner->code;
    // The last variant must serve whatever else comes.
    if (!is_exact && ++tuner->common_compiles == MAX_COMMON_COMPILES) assume_basics(&tuner->common, code, facts, 2);
    Variant assumed = assumed_variant(is_exact ? &tuner->current : &tuner->common);
    tuner->latest = variants_request(code, &assumed, is_exact, forerunner);
    tuner->exact_compiles += is_exact;
    tuner->tier1_ns = 0;
}

static void consider(Tuner *tuner, const LaunchFacts *facts, CodeVariant *variant, uint64_t ns) {
    uint64_t repays_ns = REPAYS_NS + variant->object_bytes * REPAYS_NS_PER_BYTE;
    if (!variant->code->module->is_fresh && !tuner->latest) repays_ns += COMPILER_START_NS;
    bool is_tier1 = variant->assumed.key.tier == 1;
    if (is_tier1 ? tuner->common_compiles >= MAX_COMMON_COMPILES : tuner->exact_compiles >= MAX_EXACT_COMPILES) return;
    Shape *shape = note_shape(tuner, variant->code, facts, variant);
    shape->ns += ns;
    shape->launches++;
    if (tuner_is_compiling(variant->code)) {
        // Kernels that the program has finished with must not hold this one up.
        background_hurry(&tuner->latest->job);
        return;
    }
    if (is_tier1 && (tuner->tier1_ns += ns) >= repays_ns) {
        bool recurs = tuner->shapes_seen == 1 || (tuner->shapes_seen <= FEW_SHAPES && shape->launches > 1);
        compile(tuner, facts, variant, recurs && tuner->exact_compiles < FEW_SHAPES);
    } else if (!is_tier1 && shape->launches >= FEW_SHAPES && shape->ns >= REFINING_FACTOR * repays_ns) {
        shape->ns = 0;
        compile(tuner, facts, variant, true);
    }
}

static bool is_sampled(Tuner *tuner) {
    // A lost count does no harm, so this avoids a locked instruction.
    unsigned count = atomic_load_explicit(&tuner->short_launches, memory_order_relaxed);
    atomic_store_explicit(&tuner->short_launches, (count + 1) % SAMPLING_PERIOD, memory_order_relaxed);
    return !count;
}

void tuner_observe(KernelCode *code, const LaunchFacts *facts, const Choice *choice, uint64_t ns) {
    CodeVariant *variant = choice->leader ? choice->leader : choice->variant;
    if (variant->is_exact || code->module->forced_tier || (code->module->binary.flags & BINARY_UNOPTIMISED)) return;
    Tuner *tuner = tuner_of(code);
    if (!tuner || (ns < SHORT_LAUNCH_NS && !is_sampled(tuner))) return;
    if (atomic_exchange_explicit(&tuner->is_busy, true, memory_order_acquire)) return;
    consider(tuner, facts, variant, ns < SHORT_LAUNCH_NS ? ns * SAMPLING_PERIOD : ns);
    atomic_store_explicit(&tuner->is_busy, false, memory_order_release);
}
