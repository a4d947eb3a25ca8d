// This file alone is built with debug information, so that a debugger can show the ids but never steps into the
// runtime.
#include "abi/serial.h"

__attribute__((used)) ItemIds weft_item;
__attribute__((used)) uintptr_t weft_stack_top, weft_stack_bytes;
