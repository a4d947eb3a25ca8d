// Loads position-independent relocatable ELF objects into anonymous memory, so it needs no linker and no file.
#pragma once

#include "abi/wire.h"

typedef struct LoadedObject LoadedObject;

// Undefined symbols come from `imports`, which may be NULL, and then from host_symbol. `name` is what profilers show.
// Returns NULL, and says why in `log`, if the object is malformed or memory is short.
LoadedObject *object_load(Span elf, const LoadedObject *imports, const char *name, Bytes *log);

// The address of a global symbol, or NULL.
void *object_symbol(const LoadedObject *object, const char *name);

void object_unload(LoadedObject *object);
