// The last step of a compilation.
#pragma once

#include "compiler/ir/unit.h"

// Writes the object or the assembly that the request asks for.
bool emit_code(Unit *unit);
