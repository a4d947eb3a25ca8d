// The compiler of this installation, which starts at the first request.
#pragma once

#include "abi/message.h"

// Relative paths start in the working directory. The reply lasts until the command exits, which it does if there is
// none.
Reply ask_compiler(Request request);
