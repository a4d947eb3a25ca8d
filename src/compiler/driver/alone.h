// Runs passes alone, on a small file of IR in place of a program.
#pragma once

#include "compiler/ir/unit.h"

// Makes the item function of the kernel's function: see docs/contributing.md.
bool adopt_item(Unit *unit);
