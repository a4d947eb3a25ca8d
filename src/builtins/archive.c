#include "builtins/archive.h"

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl builtin_archive\n"
        "builtin_archive: .incbin \"builtins.archive\"\n"
        ".popsection");
