// The relocations of position-independent code, from the x86-64 psABI.
#include "arch/arch.h"

#include <string.h>

enum {
    R_X86_64_64 = 1,
    R_X86_64_PC32 = 2,
    R_X86_64_PLT32 = 4,
    R_X86_64_GOTPCREL = 9,
    R_X86_64_PC64 = 24,
    R_X86_64_GOTOFF64 = 25,
    R_X86_64_GOTPC32 = 26,
    R_X86_64_GOTPC64 = 29,
    R_X86_64_GOTPCRELX = 41,
    R_X86_64_REX_GOTPCRELX = 42,
};

static const SymbolLink *fill_link(const Relocation *relocation) {
    // jmp *2(%rip); ud2
    *relocation->link = (SymbolLink){{0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b}, relocation->symbol};
    return relocation->link;
}

RelocationResult arch_relocate(const Relocation *relocation) {
    uint64_t place = relocation->place, value = relocation->symbol, size = sizeof(uint64_t);
    switch (relocation->type) {
    case R_X86_64_64: break;
    case R_X86_64_PC64:
    case R_X86_64_GOTPC64: value -= place; break;
    case R_X86_64_GOTOFF64: value -= (uintptr_t)relocation->table; break;
    case R_X86_64_PLT32:
        if (relocation->is_import) value = (uintptr_t)fill_link(relocation)->jump;
        // fall through
    case R_X86_64_PC32:
    case R_X86_64_GOTPC32:
        value -= place;
        size = sizeof(int32_t);
        break;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        value = (uintptr_t)&fill_link(relocation)->address - place;
        size = sizeof(int32_t);
        break;
    default: return RELOCATION_UNKNOWN;
    }
    value += relocation->addend;
    if (size > relocation->room) return RELOCATION_OUTSIDE;
    if (size == sizeof(int32_t) && (int64_t)value != (int32_t)value) return RELOCATION_TOO_FAR;
    memcpy((void *)place, &value, size);
    return RELOCATED;
}
