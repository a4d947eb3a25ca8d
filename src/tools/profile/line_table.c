// This follows "Line Number Information", section 6.2 of DWARF 4, which is the version that the compiler writes.
#include "tools/profile/line_table.h"

#include "tools/common/tool.h"

#include <elf.h>
#include <string.h>

enum { EXTENDED, COPY, ADVANCE_PC, ADVANCE_LINE, SET_FILE, CONST_ADD_PC = 8, FIXED_ADVANCE_PC };
enum { END_SEQUENCE = 1, SET_ADDRESS };

typedef struct __attribute__((packed)) {
    uint32_t length;
    uint16_t version;
    uint32_t header_length;
    uint8_t instruction_length, operations_per_instruction, default_is_statement;
    int8_t line_base;
    uint8_t line_range, opcode_base, operand_counts[];
} Header;

typedef struct {
    Span elf;
    const Elf64_Shdr *section;
    const uint8_t *at;
    LineTable table;
    uint32_t first_file; // of the present unit
    uint64_t address, file, line;
    bool in_sequence;
} Reader;

static const Elf64_Ehdr *elf_header(Span elf) { return (const Elf64_Ehdr *)elf.data; }
static const Elf64_Shdr *sections(Span elf) { return (const Elf64_Shdr *)(elf.data + elf_header(elf)->e_shoff); }

#define EACH_SECTION(section, elf)                                                                                     \
    for (const Elf64_Shdr *section = sections(elf); section < sections(elf) + elf_header(elf)->e_shnum; section++)

bool object_contains(Span elf, uint64_t address) {
    EACH_SECTION(section, elf) {
        if (section->sh_flags & SHF_EXECINSTR && address - section->sh_addr < section->sh_size) return true;
    }
    return false;
}

static const Elf64_Shdr *find_section(Span elf, const char *name) {
    const char *names = elf.data + sections(elf)[elf_header(elf)->e_shstrndx].sh_offset;
    EACH_SECTION(section, elf) {
        if (!strcmp(names + section->sh_name, name)) return section;
    }
    return NULL;
}

Span object_section(Span elf, const char *name) {
    const Elf64_Shdr *section = find_section(elf, name);
    return section ? (Span){elf.data + section->sh_offset, section->sh_size} : (Span){0};
}

static uint64_t read_leb(Reader *reader, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    do {
        value |= (uint64_t)(*reader->at & 0x7f) << shift;
        shift += 7;
    } while (*reader->at++ & 0x80);
    return is_signed && shift < 64 && reader->at[-1] & 0x40 ? value | UINT64_MAX << shift : value;
}

// Returns NULL at the end of a list.
static const char *read_name(Reader *reader) {
    const char *name = (const char *)reader->at;
    reader->at += strlen(name) + 1;
    return *name ? name : NULL;
}

static uint64_t relocated_address(const Reader *reader) {
    const Elf64_Shdr *all = sections(reader->elf);
    uint64_t offset = (const char *)reader->at - reader->elf.data - reader->section->sh_offset;
    EACH_SECTION(table, reader->elf) {
        if (table->sh_type != SHT_RELA || &all[table->sh_info] != reader->section) continue;
        const Elf64_Rela *entries = (const Elf64_Rela *)(reader->elf.data + table->sh_offset);
        const Elf64_Sym *symbols = (const Elf64_Sym *)(reader->elf.data + all[table->sh_link].sh_offset);
        for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
            if (entries[i].r_offset == offset)
                return all[symbol->st_shndx].sh_addr + symbol->st_value + entries[i].r_addend;
        }
    }
    return 0;
}

static void read_files(Reader *reader) {
    LIST(const char *) folders = {0};
    for (const char *folder; (folder = read_name(reader));) PUSH(&tool_arena, folders, folder);
    reader->first_file = reader->table.files.count;
    for (const char *name; (name = read_name(reader));) {
        uint64_t folder = read_leb(reader, false);
        read_leb(reader, false), read_leb(reader, false);
        bool is_whole = *name == '/' || *name == '<' || !folder || folder > folders.count;
        PUSH(&tool_arena, reader->table.files, is_whole ? name : TEXT("%s/%s", folders.items[folder - 1], name));
    }
}

// Code that the compiler made up has line 0. It goes with the line before it.
static void add_row(Reader *reader, bool ends_sequence) {
    LineTable *table = &reader->table;
    LineRange *last = reader->in_sequence ? &table->ranges.items[table->ranges.count - 1] : NULL;
    if (last) last->end = reader->address;
    uint64_t file = reader->first_file + reader->file - 1;
    Place place = reader->line && file < table->files.count ? (Place){table->files.items[file], reader->line}
                  : last                                    ? last->place
                                                            : (Place){0};
    if (!ends_sequence) PUSH(&tool_arena, table->ranges, {reader->address, reader->address, place});
    reader->in_sequence = !ends_sequence;
    if (ends_sequence) reader->file = reader->line = 1;
}

static void run_extended(Reader *reader) {
    uint64_t length = read_leb(reader, false);
    uint8_t opcode = *reader->at++;
    if (opcode == END_SEQUENCE) add_row(reader, true);
    if (opcode == SET_ADDRESS) reader->address = relocated_address(reader);
    reader->at += length - 1;
}

static void run_opcode(Reader *reader, const Header *header) {
    uint8_t opcode = *reader->at++;
    if (opcode >= header->opcode_base) {
        reader->address += (opcode - header->opcode_base) / header->line_range;
        reader->line += header->line_base + (opcode - header->opcode_base) % header->line_range;
        add_row(reader, false);
        return;
    }
    switch (opcode) {
    case EXTENDED: run_extended(reader); break;
    case COPY: add_row(reader, false); break;
    case ADVANCE_PC: reader->address += read_leb(reader, false); break;
    case ADVANCE_LINE: reader->line += read_leb(reader, true); break;
    case SET_FILE: reader->file = read_leb(reader, false); break;
    case CONST_ADD_PC: reader->address += (255 - header->opcode_base) / header->line_range; break;
    case FIXED_ADVANCE_PC: reader->address += reader->at[0] | reader->at[1] << 8, reader->at += 2; break;
    default:
        for (int i = 0; i < header->operand_counts[opcode - 1]; i++) read_leb(reader, false);
    }
}

static void read_section(Reader *reader) {
    const uint8_t *start = (const uint8_t *)reader->elf.data + reader->section->sh_offset;
    for (reader->at = start; reader->at < start + reader->section->sh_size;) {
        const Header *header = (const Header *)reader->at;
        const uint8_t *end = reader->at + sizeof header->length + header->length;
        if (header->version != 4) return;
        reader->at = header->operand_counts + header->opcode_base - 1;
        read_files(reader);
        reader->file = reader->line = 1;
        while (reader->at < end) run_opcode(reader, header);
    }
}

static int compare_ranges(const void *a, const void *b) {
    const LineRange *first = a, *second = b;
    return first->begin != second->begin ? (first->begin > second->begin ? 1 : -1)
                                         : (first->end > second->end) - (first->end < second->end);
}

LineTable read_line_table(Span elf) {
    Reader reader = {.elf = elf, .section = find_section(elf, ".debug_line")};
    if (reader.section) read_section(&reader);
    if (reader.table.ranges.count)
        qsort(reader.table.ranges.items, reader.table.ranges.count, sizeof(LineRange), compare_ranges);
    return reader.table;
}

static int compare_address(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const LineRange *range = item;
    return (address >= range->end) - (address < range->begin);
}

Place place_at(const LineTable *table, uint64_t address) {
    const LineRange *range = table->ranges.count ? bsearch(&address, table->ranges.items, table->ranges.count,
                                                           sizeof *range, compare_address)
                                                 : NULL;
    return range ? range->place : (Place){0};
}
