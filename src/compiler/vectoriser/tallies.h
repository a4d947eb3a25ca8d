// A small buffer that a kernel only counts into, such as a histogram, has a tally in the thread's scratch memory. The
// updates go there as plain operations, and one atomic for each changed element follows when the box is done.
//
// Needs: the buffer is distinct and of known size. All its updates are one commutative operation on integers whose
// result is unused. No work-item can tell that they come late. Guarantees: the buffer is complete when the box is.
#pragma once

#include "compiler/vectoriser/emitter.h"

// At the start and the end of the vector code.
void clear_tallies(Unit *unit);
void merge_tallies(Unit *unit);

// The buffer whose tally an atomic operation goes to, or NULL.
const Root *tallied_root(const Unit *unit, Value inst);
Value tally_address(const Unit *unit, const Root *root, Value address);
