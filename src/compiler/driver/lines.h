#pragma once

#include "util/bytes.h"

// Answers REQUEST_LINES. False if `object` is not an object file.
bool list_lines(Span object, Bytes *out);
