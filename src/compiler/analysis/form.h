// The forms of IR that passes need. They are checked only under WEFT_VERIFY, which the tests set.
#pragma once

#include "compiler/ir/unit.h"

enum {
    FORM_INLINED = 1 << 0,   // it calls only declarations, subroutines and cold built-ins
    FORM_DEFINED = 1 << 1,   // no fast-math flag, and nothing that LLVM folds unlike the hardware
    FORM_ADDRESSED = 1 << 2, // no variable; but for one lane, every GEP adds one index of bytes
    FORM_NORMAL = 1 << 3,    // reducible, with simple loops, and with no switch and no unreachable block
};

// Ends the process with a message unless the function has all these forms.
void assert_form(const Unit *unit, Value function, unsigned forms);
