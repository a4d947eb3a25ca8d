// Loads position-independent relocatable ELF objects into anonymous memory, so it needs no linker and no file.
#pragma once

#include "code/loader.h"

// The functions of the CPU's CodeLoader. Symbols that `imports` lacks come from host_symbol.
LoadedObject *elf_load(const CodeLoader *self, Span elf, const LoadedObject *imports, const char *name, Bytes *log);
void *elf_find(const LoadedObject *object, const char *name);
void elf_unload(LoadedObject *object);
