#include "code/assumptions.h"

#include <string.h>

static void know(Assumptions *assumptions, const LaunchFacts *facts, size_t offset, size_t size) {
    memset(assumptions->known + offset, 0xff, size);
    memcpy(assumptions->values + offset, facts->block + offset, size);
}

static void forget(Assumptions *assumptions, size_t offset, size_t size) {
    memset(assumptions->known + offset, 0, size);
    memset(assumptions->values + offset, 0, size);
}

void assume_nothing(Assumptions *assumptions, const KernelCode *code, uint32_t tier) {
    const Module *module = code->module;
    assumptions->key = (VariantKey){.target = module->loader->target,
                                    .cores = module->loader->cores,
                                    .tier = tier,
                                    .lanes = module->lanes,
                                    .parts = module->parts};
    if (tier == 2) assumptions->key.choice = module->choice;
    forget(assumptions, 0, argument_block_bytes(code->info));
}

static void add_basics(Assumptions *assumptions, const KernelInfo *info, const LaunchFacts *facts) {
    assumptions->key.assumptions = facts->key.assumptions;
    for (const ArgInfo *arg = info->args; arg < info->args + info->arg_count; arg++) {
        if (arg->kind == ARG_SAMPLER) know(assumptions, facts, arg->offset, arg->size);
        if (arg->kind != ARG_IMAGE) continue;
        know(assumptions, facts, arg->offset + offsetof(ImageDescriptor, order), sizeof(unsigned));
        know(assumptions, facts, arg->offset + offsetof(ImageDescriptor, type), sizeof(unsigned));
    }
}

void assume_basics(Assumptions *assumptions, const KernelCode *code, const LaunchFacts *facts, uint32_t tier) {
    assume_nothing(assumptions, code, tier);
    add_basics(assumptions, code->info, facts);
}

// An address differs from one process to the next, so code that knew it could never be reused.
static void forget_addresses(Assumptions *assumptions, const ArgInfo *arg) {
    for (size_t offset = arg->offset; offset + sizeof(uint64_t) <= arg->offset + arg->size;
         offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, assumptions->values + offset, sizeof word);
        if (word >> 46 == 1) forget(assumptions, offset, sizeof word);
    }
}

void assume_all(Assumptions *assumptions, const CodeVariant *predecessor, const LaunchFacts *facts) {
    const KernelCode *code = predecessor->code;
    const KernelInfo *info = code->info;
    VariantKey *key = &assumptions->key;
    assume_basics(assumptions, code, facts, 2);
    key->units = facts->key.units;
    key->work_dim = facts->key.work_dim;
    memcpy(key->global_size, facts->key.global_size, sizeof key->global_size);
    if (predecessor->info.observes_groups || predecessor->assumed.key.local_size[0])
        memcpy(key->local_size, facts->key.local_size, sizeof key->local_size);
    key->distinct_args = distinct_args(facts, &predecessor->effects);
    key->large_args = facts->key.large_args;
    for (int i = 0; i < SIZED_ARGUMENTS; i++)
        if (predecessor->effects.sized_args >> i & 1) key->buffer_bytes[i] = facts->key.buffer_bytes[i];
    for (const ArgInfo *arg = info->args; arg < info->args + info->arg_count; arg++) {
        if (arg->kind == ARG_IMAGE) know(assumptions, facts, arg->offset + sizeof(char *), arg->size - sizeof(char *));
        if (arg->kind != ARG_INTEGER && arg->kind != ARG_STRUCT && arg->kind != ARG_LOCAL) continue;
        know(assumptions, facts, arg->offset, arg->size);
        forget_addresses(assumptions, arg);
    }
}

static void keep_if_equal(uint32_t *value, uint32_t other) {
    if (*value != other) *value = 0;
}

// A scalar is known whole or not at all. The fields of anything larger are taken to be of four bytes.
static void keep_equal_bytes(Assumptions *common, const Assumptions *other, const ArgInfo *arg) {
    size_t end = arg->offset + arg->size, step = arg->kind != ARG_STRUCT && arg->size <= 8 ? arg->size : 4;
    for (size_t offset = arg->offset; offset < end; offset += step) {
        size_t size = end - offset < step ? end - offset : step;
        if (memcmp(common->values + offset, other->values + offset, size) != 0) forget(common, offset, size);
    }
}

void assume_common(Assumptions *common, const Assumptions *other, const KernelCode *code, const LaunchFacts *facts) {
    const KernelInfo *info = code->info;
    keep_if_equal(&common->key.units, other->key.units);
    keep_if_equal(&common->key.work_dim, other->key.work_dim);
    for (int d = 0; d < 3; d++) {
        keep_if_equal(&common->key.local_size[d], other->key.local_size[d]);
        keep_if_equal(&common->key.global_size[d], other->key.global_size[d]);
    }
    common->key.distinct_args &= other->key.distinct_args;
    common->key.large_args &= other->key.large_args;
    for (int i = 0; i < SIZED_ARGUMENTS; i++)
        if (common->key.buffer_bytes[i] != other->key.buffer_bytes[i]) common->key.buffer_bytes[i] = 0;
    for (const ArgInfo *arg = info->args; arg < info->args + info->arg_count; arg++)
        keep_equal_bytes(common, other, arg);
    add_basics(common, info, facts);
}
