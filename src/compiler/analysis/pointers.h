// What a pointer is derived from, and by what offset.
#pragma once

#include "compiler/ir/unit.h"

typedef struct {
    Value value;
    int64_t scale;
} Term;

// base + constant + the sum of the terms, each sign-extended as a GEP extends its indices.
typedef struct {
    Value base;
    int64_t constant;
    LIST(Term) terms;
} Address;

// Looks through GEPs and address-space casts.
Address split_address(const Ir *ir, Value pointer);
Value strip_offsets(Value pointer);
// Takes the constant part off an address that cpu/lower/addresses.c has lowered.
Value without_constant_offset(Value pointer, int64_t *offset);

// The values that a pointer may be an offset from, looking through phis and selects too. A subroutine's own
// parameter is one, and may point anywhere in any object that its facts allow.
ValueList origins_of(Arena *arena, Value pointer);
// The only origin, or NULL.
Value origin_of(Arena *arena, Value pointer);

// What a store, an atomic update or a call may write through. A barrier writes nothing itself.
ValueList written_pointers(Arena *arena, Value inst);

// Whether it points into one private variable, before cpu/lower/addresses.c has placed those.
bool is_private(Arena *arena, Value pointer);
// Whether only the thread that runs the group can reach this address.
bool is_unshared(const Unit *unit, Value pointer);
// Whether memory reached from these two origins, either of which may be NULL, can overlap.
bool origins_may_overlap(const Unit *unit, Value a, Value b);
// Whether its object is below SMALL_OBJECT_BYTES.
bool is_small_origin(const Unit *unit, Value origin);
// Whether the address is in the launch record or the argument block, which never change and can always be read.
bool is_launch_data(Value pointer);
// The image argument whose pixel pointer this value is, or NULL.
const ArgInfo *image_with_pixels(const Unit *unit, Value value);
// Asks tier 2 to assume the size of the buffer that a pointer is in.
void want_buffer_size(Unit *unit, Value pointer);
// The one root that a pointer is in, or NULL.
const Root *root_of_pointer(const Unit *unit, Value pointer);
// The value of a load from the argument block, if the variant knows it.
Value known_argument(const Unit *unit, Value load);

// Whether two origins, either of which may be NULL, can be the same private variable or the same argument.
bool may_be_same_origin(Value a, Value b);
