// Chooses the gang. The first tier takes one vector, which compiles quickest. The second climbs from there, doubling
// the dimension that the cost model likes best, and keeps the cheapest form that it meets.
#include "compiler/vectoriser/shape.h"
#include "compiler/vectoriser/vectoriser.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MIN_LANES = 4, MAX_LANES = 64, MAX_GANG_PRIVATE_BYTES = 64 << 20, MAX_WEIGHED_INSTRUCTIONS = 8000 };

typedef struct {
    Unit *unit;
    const Cfg *cfg;
    GangForm best;
    double least;
} Search;

static unsigned size_of_form(const GangForm *form) { return form->tile[0] * form->tile[1] * form->tile[2]; }

static bool can_grow(const Unit *unit, const GangForm *form, unsigned d) {
    return !unit->extent[d] || form->tile[d] < unit->extent[d];
}

// Fills the fastest dimension first, up to `width` lanes, and spills into the others.
static GangForm filled_form(const Unit *unit, unsigned lanes, unsigned parts, unsigned fastest, unsigned width) {
    GangForm form = {lanes, parts, {1, 1, 1}, fastest, fastest};
    while (form.tile[fastest] < width && can_grow(unit, &form, fastest)) form.tile[fastest] *= 2;
    for (unsigned d = 0; d < 3; d++)
        while (d != fastest && size_of_form(&form) < lanes * parts && can_grow(unit, &form, d)) form.tile[d] *= 2;
    form.tile[fastest] *= lanes * parts / size_of_form(&form);
    return form;
}

static double consider(Search *s, GangForm form) {
    unsigned size = size_of_form(&form), width = form.tile[form.fastest];
    form.parts = size / form.lanes;
    if (size % form.lanes || size > MAX_GANG_SIZE || form.parts > MAX_PARTS) return INFINITY;
    if ((width % form.lanes && form.lanes % width) || size * s->unit->private_bytes > MAX_GANG_PRIVATE_BYTES)
        return INFINITY;
    double cost = estimate_cost(s->unit, s->cfg, form);
    if (getenv("WEFT_SHOW_GANGS"))
        fprintf(stderr, "%ux%u lanes, tile %ux%ux%u along %u: cost %.3f\n", form.lanes, form.parts, form.tile[0],
                form.tile[1], form.tile[2], form.fastest, cost);
    if (cost < s->least) s->least = cost, s->best = form;
    return cost;
}

static void climb(Search *s, GangForm form) {
    for (double last = s->least;;) {
        GangForm next = form;
        double least = INFINITY;
        for (unsigned d = 0; d < 3; d++) {
            GangForm wider = form;
            wider.tile[d] *= 2;
            double cost = can_grow(s->unit, &form, d) ? consider(s, wider) : INFINITY;
            if (cost < least) least = cost, next = wider;
        }
        if (least >= last) return;
        form = next;
        last = least;
    }
}

// Forms that fit the range exactly, or hold a whole group.
static void consider_fits(Search *s) {
    const Unit *unit = s->unit;
    GangForm form = s->best;
    uint64_t width = unit->extent[form.fastest];
    for (unsigned parts = 3; width && width % form.tile[form.fastest] && parts <= 7; parts += 2) {
        GangForm odd = filled_form(unit, form.lanes, 1, form.fastest, form.lanes);
        odd.tile[form.fastest] *= parts;
        if (width % odd.tile[form.fastest] == 0 && consider(s, odd) < INFINITY) climb(s, odd);
    }
    if (!unit->has_barriers || !unit->extent[0] || !unit->extent[1] || !unit->extent[2]) return;
    for (unsigned d = 0; d < 3; d++)
        for (form.tile[d] = 1; form.tile[d] < unit->extent[d];) form.tile[d] *= 2;
    consider(s, form);
}

// The size of element that most of the work is done on.
static unsigned commonest_size(const Unit *unit, const Cfg *cfg, unsigned *instructions) {
    double votes[9] = {0};
    for (unsigned b = 0; b < cfg->blocks.count; b++) {
        const Block *block = cfg->blocks.items[b];
        EACH_IN_BLOCK(inst, block->ref) {
            ++*instructions;
            Type type = address_operand(inst) >= 0 ? accessed_type(inst) : LLVMTypeOf(inst);
            if (!is_element(type) || is_pointer(type) || type == unit->ir.i1 || size_of(&unit->ir, type) > 8) continue;
            // Integers of 32 and 64 bits are mostly indices.
            bool weighty = address_operand(inst) >= 0 || is_floating(type) || size_of(&unit->ir, type) < 4;
            if (!block->cold) votes[size_of(&unit->ir, type)] += (weighty ? 1 : 0.1) * (1 + 8 * loop_depth(block));
        }
    }
    unsigned size = 4;
    for (unsigned other = 1; other <= 8; other *= 2)
        if (votes[other] > votes[size]) size = other;
    return size;
}

static GangForm search(Unit *unit, unsigned lanes) {
    Search s = {unit, analyse_cfg(unit->ir.arena, unit->item), filled_form(unit, lanes, 1, 0, lanes), INFINITY};
    unsigned instructions = 0,
             fitting = cpu_vector_bytes(unit->key->level) / commonest_size(unit, s.cfg, &instructions);
    if (instructions > MAX_WEIGHED_INSTRUCTIONS) return s.best;
    for (unsigned d = 0; d < 3; d++)
        for (unsigned width = lanes; width >= MIN_LANES && (d == 0 || unit->extent[d] != 1); width /= 2) {
            consider(&s, filled_form(unit, lanes, 1, d, width));
            if (unit->extent[d] % width == 0) break;
        }
    if (!unit->has_sub_groups && fitting != lanes && fitting >= MIN_LANES && fitting <= MAX_LANES) {
        // Two narrow vectors do the work of one wide one, and can be told apart.
        if (fitting < lanes) s.least = INFINITY;
        consider(&s, filled_form(unit, fitting, 1, s.best.fastest,
                                 smaller(fitting, fitting * s.best.tile[s.best.fastest] / lanes)));
    }
    climb(&s, s.best);
    consider_fits(&s);
    if (!unit->has_sub_groups) consider(&s, (GangForm){1, 1, {1, 1, 1}, s.best.fastest, s.best.fastest});
    return s.best;
}

static void read_form(const char *text, GangForm *form) {
    unsigned *fields[] = {&form->lanes, &form->tile[0], &form->tile[1], &form->tile[2], &form->fastest, &form->inner};
    char *rest = (char *)text;
    for (size_t i = 0; i < COUNT_OF(fields) && *rest; i++) *fields[i] = (unsigned)strtoul(rest + (i > 0), &rest, 10);
    form->parts = size_of_form(form) / form->lanes;
}

bool choose_gang(Unit *unit) {
    const VariantKey *key = unit->key;
    unsigned lanes = unit->has_sub_groups ? unit->request->kernel->sub_group_size
                     : key->lanes         ? key->lanes
                                          : cpu_vector_bytes(key->level) / sizeof(float);
    unsigned parts = key->parts ? smaller(key->parts, MAX_GANG_SIZE / lanes) : 1;
    if (unit->one_lane) lanes = parts = 1;
    if (lanes & (lanes - 1) || parts & (parts - 1) || lanes > MAX_LANES || !parts || parts > MAX_PARTS)
        return refuse(unit, "there is no gang of %u vectors of %u lanes", key->parts, key->lanes);
    if (unit->private_bytes * lanes * parts >= SMALL_OBJECT_BYTES)
        return refuse(unit, "a gang of %u work-items needs too much private memory", lanes * parts);
    bool free = key->tier > 1 && !key->lanes && !unit->one_lane;
    unit->gang = free ? search(unit, lanes) : filled_form(unit, lanes, parts, 0, lanes * parts);
    // For tuning the cost model: the lanes, the tile, and the fastest and the inner dimension.
    const char *forced = free ? getenv("WEFT_TILE") : NULL;
    if (forced) read_form(forced, &unit->gang);
    if (forced) consider(&(Search){.unit = unit, .cfg = analyse_cfg(unit->ir.arena, unit->item)}, unit->gang);
    return true;
}
