// The records of 64-bit relocatable ELF objects, in which compiled code travels on every system.
// Fields have the names that the System V ABI gives them.
#pragma once

#include <stdint.h>

#define ELF_MAGIC "\177ELF\2" // with the class

enum { ELF_RELOCATABLE = 1 };

typedef struct {
    uint8_t e_ident[16];
    uint16_t e_type, e_machine;
    uint32_t e_version;
    uint64_t e_entry, e_phoff, e_shoff;
    uint32_t e_flags;
    uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
} ElfHeader;

enum { ELF_SECTION_SYMTAB = 2, ELF_SECTION_STRTAB = 3, ELF_SECTION_RELA = 4, ELF_SECTION_NOBITS = 8 };
enum { ELF_FLAG_WRITE = 1, ELF_FLAG_ALLOC = 2, ELF_FLAG_EXECINSTR = 4 };

typedef struct {
    uint32_t sh_name, sh_type;
    uint64_t sh_flags, sh_addr, sh_offset, sh_size;
    uint32_t sh_link, sh_info;
    uint64_t sh_addralign, sh_entsize;
} ElfSection;

enum { ELF_INDEX_UNDEFINED = 0, ELF_INDEX_ABSOLUTE = 0xfff1, ELF_BINDING_LOCAL = 0, ELF_TYPE_FUNCTION = 2 };

typedef struct {
    uint32_t st_name;
    uint8_t st_info, st_other;
    uint16_t st_shndx;
    uint64_t st_value, st_size;
} ElfSymbol;

static inline unsigned elf_binding(const ElfSymbol *symbol) { return symbol->st_info >> 4; }
static inline unsigned elf_type(const ElfSymbol *symbol) { return symbol->st_info & 0xf; }

// `r_info` is split as on a little-endian machine.
typedef struct {
    uint64_t r_offset;
    uint32_t r_type, r_sym;
    int64_t r_addend;
} ElfRelocation;
