// The compiler's processes. Each starts on first need, is reused, and ends when its channel closes.
#pragma once

#include "abi/cache_files.h"
#include "abi/message.h"

// What tells one build of the compiler from another.
CacheKey compiler_identity(void);

// Sends an encoded request and decodes the answer, which points into `message`. Both are to be freed in any case.
// If there is no answer, `reply` is one of REPLY_ABORTED whose log says why.
void compiler_exchange(Span request, Bytes *message, Reply *reply);
