// From the raw arguments of a call to values that people can read.
#pragma once

#include "tools/layer/call.h"

json_t *decode_value(const Parameter *parameter, uint64_t value);
json_t *decode_argument(const ApiCall *call, unsigned index);
// How many values a parameter points to.
size_t argument_length(const ApiCall *call, unsigned index);
