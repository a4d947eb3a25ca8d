#include "compiler/shapes/shape.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 29;
}

static bool same_parts(const Gang *gang, const Layout *layout, unsigned a, unsigned b) {
    unsigned n = gang->lanes;
    return !memcmp(layout->class_of + a * n, layout->class_of + b * n, n * sizeof *layout->class_of) &&
           !memcmp(layout->offset + a * n, layout->offset + b * n, n * sizeof *layout->offset);
}

static void summarise(const Gang *gang, Layout *layout) {
    unsigned seen_in[MAX_GANG_SIZE] = {0};
    int64_t bits = 0;
    for (unsigned lane = gang->size; lane-- > 0;) layout->leader[layout->class_of[lane]] = (uint16_t)lane;
    layout->flat = true;
    for (unsigned part = 0; part < gang->parts; part++) {
        unsigned classes = 0, twin = 0;
        for (unsigned lane = part * gang->lanes; lane < (part + 1) * gang->lanes; lane++) {
            classes += seen_in[layout->class_of[lane]] != part + 1;
            seen_in[layout->class_of[lane]] = part + 1;
            layout->flat &= !offset_from_leader(layout, lane);
            bits |= layout->offset[lane];
        }
        if (classes > layout->widest) layout->widest = classes;
        while (twin < part && !same_parts(gang, layout, twin, part)) twin++;
        layout->twin[part] = (uint8_t)twin;
    }
    layout->zeros = trailing_zeros(bits);
}

static const Layout *intern(Gang *gang, const Draft *draft) {
    if (draft->count < gang->size) return gang->uniform;
    size_t class_bytes = gang->size * sizeof *draft->class_of, offset_bytes = gang->size * sizeof *draft->offset;
    uint64_t hash = 0;
    for (unsigned lane = 0; lane < gang->size; lane++)
        hash = mix(hash, (uint64_t)draft->offset[lane] * 257 + draft->class_of[lane]);
    const void *key = (const void *)(uintptr_t)(hash | 1);
    const Layout *bucket = map_get(&gang->interned, key);
    for (const Layout *old = bucket; old; old = old->next_in_bucket)
        if (!memcmp(old->class_of, draft->class_of, class_bytes) && !memcmp(old->offset, draft->offset, offset_bytes))
            return old;
    Layout *layout = NEW(gang->arena, Layout, 1);
    *layout = (Layout){.class_count = draft->class_count,
                       .class_of = arena_copy(gang->arena, draft->class_of, class_bytes),
                       .leader = NEW(gang->arena, uint16_t, draft->class_count),
                       .offset = arena_copy(gang->arena, draft->offset, offset_bytes),
                       .next_in_bucket = bucket};
    summarise(gang, layout);
    map_put(gang->arena, &gang->interned, key, layout);
    return layout;
}

void open_gang(Gang *gang, Arena *arena, GangForm form) {
    *gang =
        (Gang){.arena = arena, .form = form, .lanes = form.lanes, .parts = form.parts, .size = form.lanes * form.parts};
    Draft draft;
    start_draft(&draft, gang->size);
    gang->uniform = intern(gang, &draft);
    for (unsigned lane = 0; lane < gang->size; lane++) draft.class_of[lane] = (uint16_t)lane;
    draft.class_count = gang->size;
    gang->varying = intern(gang, &draft);
}

unsigned lane_coordinate(const Gang *gang, unsigned lane, unsigned dimension) {
    const GangForm *form = &gang->form;
    if (dimension == form->fastest) return lane % form->tile[dimension];
    lane /= form->tile[form->fastest];
    for (unsigned d = 0; d < dimension; d++)
        if (d != form->fastest) lane /= form->tile[d];
    return lane % form->tile[dimension];
}

void start_draft(Draft *draft, unsigned count) {
    draft->count = count;
    draft->class_count = 1;
    memset(draft->class_of, 0, count * sizeof *draft->class_of);
    memset(draft->offset, 0, count * sizeof *draft->offset);
}

void split_by(Draft *draft, const int64_t *keys) {
    enum { SLOTS = 2 * MAX_GANG_SIZE };
    if (draft->class_count == draft->count) return;
    uint16_t first[SLOTS] = {0}, old[MAX_GANG_SIZE]; // `first` holds lanes, counted from 1
    memcpy(old, draft->class_of, draft->count * sizeof *old);
    draft->class_count = 0;
    for (unsigned lane = 0; lane < draft->count; lane++) {
        unsigned slot = mix(mix(0, (uint64_t)keys[lane]), old[lane]) % SLOTS;
        while (first[slot] && (old[first[slot] - 1] != old[lane] || keys[first[slot] - 1] != keys[lane]))
            slot = (slot + 1) % SLOTS;
        draft->class_of[lane] = first[slot] ? draft->class_of[first[slot] - 1] : (uint16_t)draft->class_count++;
        if (!first[slot]) first[slot] = (uint16_t)(lane + 1);
    }
}

void split_like(Draft *draft, const Layout *layout) {
    if (layout->class_count == 1) return;
    if (draft->class_count == 1) {
        memcpy(draft->class_of, layout->class_of, draft->count * sizeof *draft->class_of);
        draft->class_count = layout->class_count;
        return;
    }
    int64_t keys[MAX_GANG_SIZE];
    for (unsigned lane = 0; lane < draft->count; lane++) keys[lane] = layout->class_of[lane];
    split_by(draft, keys);
}

static const Layout *flatten(Gang *gang, const Layout *layout) {
    if (layout->flattened) return layout->flattened;
    Draft draft;
    start_draft(&draft, gang->size);
    split_like(&draft, layout);
    split_by(&draft, layout->offset);
    return ((Layout *)layout)->flattened = intern(gang, &draft);
}

const Layout *refine(Gang *gang, const Layout *a, const Layout *b) {
    a = flatten(gang, a);
    b = flatten(gang, b);
    if (a == b || b == gang->uniform || a == gang->varying) return a;
    if (a == gang->uniform || b == gang->varying) return b;
    const Layout *result = map_get(&a->refinements, b);
    if (result) return result;
    Draft draft;
    start_draft(&draft, gang->size);
    split_like(&draft, a);
    split_like(&draft, b);
    result = intern(gang, &draft);
    map_put(gang->arena, &((Layout *)a)->refinements, b, result);
    return result;
}

const Layout *twins_only(Gang *gang, const Layout *layout) {
    if (layout->twinned) return layout->twinned;
    Draft draft;
    int64_t places[MAX_GANG_SIZE];
    for (unsigned lane = 0; lane < gang->size; lane++)
        places[lane] = layout->twin[lane / gang->lanes] * gang->lanes + lane % gang->lanes;
    start_draft(&draft, gang->size);
    split_by(&draft, places);
    return ((Layout *)layout)->twinned = intern(gang, &draft);
}

unsigned offset_bits(Type type) {
    if (is_pointer(type)) return 64;
    return is_integer(type) && LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type) : 0;
}

bool is_scalar(const Gang *gang, const Layout *layout, Type type) {
    if (!is_element(type) || layout->widest == 1) return true;
    return offset_bits(type) >= 32 && layout->widest <= gang->lanes / 4;
}

// Keeps in each class's offsets only what its alignment cannot absorb, so that equal shapes look equal.
static int64_t normalise(Draft *draft, unsigned bits, unsigned align) {
    int64_t absorbed[MAX_GANG_SIZE];
    uint64_t high = align < 64 ? ~UINT64_C(0) << align : 0;
    for (unsigned lane = draft->count; lane-- > 0;)
        absorbed[draft->class_of[lane]] = (int64_t)(draft->offset[lane] & high);
    int64_t bias = sign_extend(wrapping_sub(draft->offset[0], absorbed[0]), bits);
    for (unsigned lane = 0; lane < draft->count; lane++) {
        int64_t offset = wrapping_sub(draft->offset[lane], absorbed[draft->class_of[lane]]);
        draft->offset[lane] = sign_extend(wrapping_sub(offset, bias), bits);
    }
    return bias;
}

Shape finish_draft(Gang *gang, Draft *draft, Type type, unsigned align) {
    unsigned bits = offset_bits(type);
    if (is_pointer(type) || !bits) {
        align = 0;
    } else if (align >= bits) {
        align = ALIGN_CONSTANT;
        draft->class_count = 1;
        memset(draft->class_of, 0, draft->count * sizeof *draft->class_of);
    }
    int64_t bias = normalise(draft, bits ? bits : 64, align);
    const Layout *layout = intern(gang, draft);
    if (align == ALIGN_CONSTANT || (bits > 1 && is_scalar(gang, layout, type))) return (Shape){layout, bias, align};
    return plain_shape(flatten(gang, layout));
}

Shape join_shapes(Gang *gang, Shape a, Shape b, const Layout *choice, Type type) {
    if (!a.layout) a = b;
    if (!b.layout) b = a;
    if (!a.layout || (same_shape(a, b) && (choice == gang->uniform || is_constant_shape(a)))) return a;
    unsigned bits = offset_bits(type);
    bool vector = !is_scalar(gang, a.layout, type) || !is_scalar(gang, b.layout, type);
    if (bits <= 1 || vector) return plain_shape(refine(gang, refine(gang, a.layout, b.layout), choice));

    Draft draft;
    int64_t gaps[MAX_GANG_SIZE], all_gaps = 0;
    bool uniform = a.layout == gang->uniform && b.layout == gang->uniform && choice == gang->uniform;
    start_draft(&draft, uniform ? 1 : gang->size);
    for (unsigned lane = 0; lane < draft.count; lane++) {
        draft.offset[lane] = known_part(a, lane);
        all_gaps |= gaps[lane] = sign_extend(wrapping_sub(known_part(b, lane), known_part(a, lane)), bits);
    }
    split_like(&draft, a.layout);
    split_like(&draft, b.layout);
    split_like(&draft, flatten(gang, choice));
    split_by(&draft, gaps);
    unsigned align = smaller(smaller(a.align, b.align), trailing_zeros(all_gaps));
    if (draft.class_count == a.layout->class_count && align == a.align) return a;
    return finish_draft(gang, &draft, type, align);
}

bool is_contiguous(const Gang *gang, const Layout *layout, unsigned part, int64_t step) {
    unsigned first = part * gang->lanes;
    for (unsigned i = 1; i < gang->lanes; i++)
        if (layout->class_of[first + i] != layout->class_of[first] ||
            wrapping_sub(layout->offset[first + i], layout->offset[first]) != i * step)
            return false;
    return true;
}
