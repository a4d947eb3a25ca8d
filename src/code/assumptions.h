// What each tier assumes of a launch.
#pragma once

#include "code/variants.h"

// A Variant that can be changed. Its arrays hold argument_block_bytes each; `values` is 0 wherever `known` is.
typedef struct {
    VariantKey key;
    uint8_t *known, *values;
} Assumptions;

static inline Variant assumed_variant(const Assumptions *a) { return (Variant){a->key, a->known, a->values}; }

// Each of these sets all of `assumptions`.
void assume_nothing(Assumptions *assumptions, const KernelCode *code, uint32_t tier);
// The ASSUME_ bits, the formats of images, and samplers.
void assume_basics(Assumptions *assumptions, const KernelCode *code, const LaunchFacts *facts, uint32_t tier);
// All that is worth knowing, for a variant of tier 2 that is to follow `predecessor`.
void assume_all(Assumptions *assumptions, const CodeVariant *predecessor, const LaunchFacts *facts);

// Drops from `common` what differs in `other`, a result of assume_all, and then takes the basics of `facts`.
void assume_common(Assumptions *common, const Assumptions *other, const KernelCode *code, const LaunchFacts *facts);
