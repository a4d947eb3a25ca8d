#include "tools/profile/line_table.h"

#include "tools/common/compiler.h"
#include "tools/common/tool.h"
#include "util/elf.h"
#include "util/text.h"

#include <string.h>

static const ElfHeader *elf_header(Span elf) { return (const ElfHeader *)elf.data; }
static const ElfSection *sections(Span elf) { return (const ElfSection *)(elf.data + elf_header(elf)->e_shoff); }

#define EACH_SECTION(section, elf)                                                                                     \
    for (const ElfSection *section = sections(elf); section < sections(elf) + elf_header(elf)->e_shnum; section++)

bool object_contains(Span elf, uint64_t address) {
    EACH_SECTION(section, elf) {
        if (section->sh_flags & ELF_FLAG_EXECINSTR && address - section->sh_addr < section->sh_size) return true;
    }
    return false;
}

static const ElfSection *find_section(Span elf, const char *name) {
    const char *names = elf.data + sections(elf)[elf_header(elf)->e_shstrndx].sh_offset;
    EACH_SECTION(section, elf) {
        if (!strcmp(names + section->sh_name, name)) return section;
    }
    return NULL;
}

Span object_section(Span elf, const char *name) {
    const ElfSection *section = find_section(elf, name);
    return section ? (Span){elf.data + section->sh_offset, section->sh_size} : (Span){0};
}

static int compare_ranges(const void *a, const void *b) {
    const LineRange *first = a, *second = b;
    return (first->begin > second->begin) - (first->begin < second->begin);
}

LineTable read_line_table(Span elf) {
    LineTable table = {0};
    Reply reply = ask_compiler((Request){.kind = REQUEST_LINES, .input = elf});
    for (char *rest = TEXT("%s", reply.output.data), *row; (row = next_field(&rest, '\n')) && *row;) {
        uint64_t begin = strtoull(row, &row, 10), end = strtoull(row, &row, 10);
        uint32_t line = strtoul(row, &row, 10);
        if (*row) PUSH(&tool_arena, table, {begin, end, {row + 1, line}});
    }
    if (table.count) qsort(table.items, table.count, sizeof *table.items, compare_ranges);
    return table;
}

static int compare_address(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const LineRange *range = item;
    return (address >= range->end) - (address < range->begin);
}

SourcePlace place_at(const LineTable *table, uint64_t address) {
    const LineRange *range =
        table->count ? bsearch(&address, table->items, table->count, sizeof *range, compare_address) : NULL;
    return range ? range->place : (SourcePlace){0};
}
