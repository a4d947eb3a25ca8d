// The variants of a kernel: which one serves a launch, and how its code comes to be.
#pragma once

#include "abi/launch.h"
#include "abi/variant.h"
#include "code/autotuner.h"
#include "code/background.h"
#include "code/team_tuner.h"

// All that a launch shows.
typedef struct {
    VariantKey key; // without the target, the tier, the gang and `distinct_args`
    // The arguments that stand for memory of known extent, and those that overlap another.
    uint64_t memory_args, overlapping_args;
    const char *block; // readable up to argument_block_bytes
} LaunchFacts;

// What tier 1 found of a kernel's accesses. It holds for every launch that meets that variant's assumptions.
typedef struct {
    uint64_t written_args;
    uint64_t eligible_args; // none if the kernel may reach memory in ways that its arguments do not show
    uint64_t sized_args;    // those whose size tier 2 may assume
} Effects;

static inline uint64_t distinct_args(const LaunchFacts *facts, const Effects *effects) {
    uint64_t conflicting = facts->overlapping_args & effects->written_args ? facts->overlapping_args : 0;
    return facts->memory_args & effects->eligible_args & ~conflicting;
}

static inline size_t argument_block_bytes(const KernelInfo *info) { return (info->block_size + 7) & ~(size_t)7; }

enum {
    VARIANT_WANTED, // whoever needs it may build it
    VARIANT_STORED, // an earlier process left it in the cache
    VARIANT_READY,
    VARIANT_LOST,    // it could not be built or found
    VARIANT_BUILDING // plus the builder's os_fork_count, which lets a forked child take over
};

typedef struct {
    uint64_t mask, value;
    uint32_t offset;
} WordTest;

struct CodeVariant {
    BackgroundJob job;
    _Atomic(CodeVariant *) next;
    KernelCode *code;
    Variant assumed;
    Effects effects;
    bool is_exact; // it assumes all that its launches show, so no variant could be better
    bool is_from_index;
    atomic_uint state;
    // These three are estimates, which threads may overwrite in any order.
    _Atomic float ns_per_item;     // on one core, as last measured; 0 if unknown
    _Atomic uint64_t timed_digest; // of the launch that it was measured on
    atomic_uint short_streak;      // how many of its latest launches were too short to share

    // These are set once it is ready.
    void *entry; // as the loader gives it
    CodeInfo info;
    LoadedObject *object;
    size_t object_bytes;
    uint64_t build_ns;

    Autotuner autotuner; // of a listed variant of tier 2
    TeamTuner team;

    uint32_t test_count;
    WordTest tests[]; // the known bytes, a word at a time
};

typedef struct {
    CodeVariant *variant; // ready to run
    CodeVariant *primary; // the variant of tier 2 whose autotuner chose it, or NULL
} Choice;

// Compiles if no variant serves the launch yet. After a failure `log` says why.
bool variants_choose(KernelCode *code, const LaunchFacts *facts, Choice *choice, Bytes *log);

// Brings a choice up to date: tier 2 may have become ready, or its autotuner may have moved on.
void variants_improve(KernelCode *code, const LaunchFacts *facts, Choice *choice);

// Starts to build, in the background, the variant that most launches need.
void variants_anticipate(KernelCode *code);

// Has a variant of tier 2 built in the background. NULL if it exists already or memory is short.
CodeVariant *variants_request(KernelCode *code, const Variant *assumed, bool is_exact, CodeVariant *predecessor);

// Has another gang built in the background, as a variant that is in no list. NULL if memory is short.
CodeVariant *variants_request_choice(const CodeVariant *primary, uint32_t choice);

// Records in the cache which variants of tier 2 later processes should use.
void variants_write_index(KernelCode *code);

void variants_free(KernelCode *code);
