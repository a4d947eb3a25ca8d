// The image of an object has two parts, each of whole pages: what is never written after loading (a link for each
// symbol that needs one, code and constants), and then its variables.
#include "runtime/loader.h"

#include "runtime/code_report.h"
#include "runtime/host_symbols.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096 };
#define MAX_SECTION_BYTES (UINT64_C(1) << 40)

typedef struct {
    const char *name;
    void *address;
} Export;

struct LoadedObject {
    char *mapping;
    size_t mapping_size;
    Bytes names, exports; // the exports are sorted by name
    DebugEntry *debug_entry;
};

// A symbol's entry in both the procedure linkage table and the global offset table.
typedef struct {
    uint8_t jump[8];
    uint64_t address;
} Link;

typedef struct {
    Span file;
    Elf64_Ehdr header;
    Elf64_Shdr *sections; // `sh_addr` holds the offset in the image, and later the address
    Elf64_Sym *symbols;   // `st_value` becomes the address, and `st_other` says whether it is known
    size_t symbol_count, code_size;
    char *image;
    Link *links;
    LoadedObject *object;
    Bytes *log;
} Loader;

static bool fail(Loader *loader, const char *why, const char *detail) {
    bytes_printf(loader->log, "error: compiled code cannot be loaded: %s%s\n", why, detail);
    return false;
}

static bool malformed(Loader *loader) { return fail(loader, "the object is malformed", ""); }

static bool out_of_memory(Loader *loader) { return fail(loader, "out of memory", ""); }

static bool within(uint64_t offset, uint64_t size, uint64_t limit) { return offset <= limit && size <= limit - offset; }

static uint64_t align_up(uint64_t value, uint64_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

// The file may have any alignment.
static void *copy_table(const Loader *loader, uint64_t offset, uint64_t size) {
    void *table = malloc(size);
    return table ? memcpy(table, loader->file.data + offset, size) : NULL;
}

static bool is_loaded(const Elf64_Shdr *section) { return section->sh_flags & SHF_ALLOC; }

static bool read_sections(Loader *loader) {
    Elf64_Ehdr *header = &loader->header;
    if (loader->file.size < sizeof *header) return malformed(loader);
    memcpy(header, loader->file.data, sizeof *header);
    size_t size = header->e_shnum * sizeof(Elf64_Shdr);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_type != ET_REL || header->e_machine != EM_X86_64 || !size ||
        !within(header->e_shoff, size, loader->file.size))
        return malformed(loader);
    if (!(loader->sections = copy_table(loader, header->e_shoff, size))) return out_of_memory(loader);
    for (const Elf64_Shdr *section = loader->sections; section < loader->sections + header->e_shnum; section++) {
        bool fits = section->sh_type == SHT_NOBITS ? section->sh_size <= MAX_SECTION_BYTES
                                                   : within(section->sh_offset, section->sh_size, loader->file.size);
        uint64_t alignment = section->sh_addralign;
        if (!fits || alignment > MAX_SECTION_BYTES || (alignment && (alignment & (alignment - 1))))
            return malformed(loader);
    }
    return true;
}

static bool read_symbols(Loader *loader) {
    const Elf64_Shdr *table = loader->sections, *end = table + loader->header.e_shnum;
    while (table < end && table->sh_type != SHT_SYMTAB) table++;
    if (table == end) return true;
    if (table->sh_link >= loader->header.e_shnum || table->sh_size < sizeof(Elf64_Sym)) return malformed(loader);
    const Elf64_Shdr *names = &loader->sections[table->sh_link];
    if (names->sh_type != SHT_STRTAB) return malformed(loader);
    bytes_append(&loader->object->names, loader->file.data + names->sh_offset, names->sh_size);
    loader->symbols = copy_table(loader, table->sh_offset, table->sh_size);
    if (!loader->symbols || loader->object->names.failed) return out_of_memory(loader);
    loader->symbol_count = table->sh_size / sizeof(Elf64_Sym);
    for (size_t i = 0; i < loader->symbol_count; i++)
        if (loader->symbols[i].st_name > names->sh_size) return malformed(loader);
    return true;
}

// Relocations are all that ever write to a `.data.rel.ro` section, but it goes with the variables all the same.
static uint64_t place_sections(Loader *loader, bool writable, uint64_t offset, uint64_t *alignment) {
    for (Elf64_Shdr *section = loader->sections; section < loader->sections + loader->header.e_shnum; section++) {
        if (!is_loaded(section) || !!(section->sh_flags & SHF_WRITE) != writable) continue;
        if (section->sh_addralign > *alignment) *alignment = section->sh_addralign;
        section->sh_addr = section->sh_addralign ? align_up(offset, section->sh_addralign) : offset;
        offset = section->sh_addr + section->sh_size;
    }
    return align_up(offset, PAGE_BYTES);
}

static bool map_sections(Loader *loader) {
    uint64_t alignment = PAGE_BYTES;
    loader->code_size = place_sections(loader, false, (loader->symbol_count + 1) * sizeof(Link), &alignment);
    size_t size = place_sections(loader, true, loader->code_size, &alignment) + alignment - PAGE_BYTES;
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return out_of_memory(loader);
    loader->object->mapping = mapping;
    loader->object->mapping_size = size;
    loader->image = mapping + (-(uintptr_t)mapping & (alignment - 1));
    loader->links = (Link *)loader->image;
    for (Elf64_Shdr *section = loader->sections; section < loader->sections + loader->header.e_shnum; section++) {
        if (!is_loaded(section)) continue;
        if (section->sh_type != SHT_NOBITS)
            memcpy(loader->image + section->sh_addr, loader->file.data + section->sh_offset, section->sh_size);
        section->sh_addr += (uintptr_t)loader->image;
    }
    return true;
}

static const char *symbol_name(const Loader *loader, const Elf64_Sym *symbol) {
    return loader->object->names.data + symbol->st_name;
}

static int compare_exports(const void *a, const void *b) {
    return strcmp(((const Export *)a)->name, ((const Export *)b)->name);
}

static bool resolve_symbol(Loader *loader, Elf64_Sym *symbol, const LoadedObject *imports) {
    const char *name = symbol_name(loader, symbol);
    if (symbol->st_shndx == SHN_UNDEF) {
        void *address = imports ? object_symbol(imports, name) : NULL;
        symbol->st_value = address ? (uintptr_t)address : (uintptr_t)host_symbol(name);
        if (!strcmp(name, "_GLOBAL_OFFSET_TABLE_")) symbol->st_value = (uintptr_t)loader->links;
        return symbol->st_value;
    }
    if (symbol->st_shndx >= loader->header.e_shnum) return symbol->st_shndx == SHN_ABS;
    const Elf64_Shdr *section = &loader->sections[symbol->st_shndx];
    if (!is_loaded(section) || !within(symbol->st_value, symbol->st_size, section->sh_size)) return false;
    symbol->st_value += section->sh_addr;
    Export export = {name, (void *)symbol->st_value};
    if (ELF64_ST_BIND(symbol->st_info) != STB_LOCAL) bytes_append(&loader->object->exports, &export, sizeof export);
    return true;
}

static bool resolve_symbols(Loader *loader, const LoadedObject *imports) {
    for (size_t i = 0; i < loader->symbol_count; i++)
        loader->symbols[i].st_other = resolve_symbol(loader, &loader->symbols[i], imports);
    Bytes *exports = &loader->object->exports;
    if (exports->size) qsort(exports->data, exports->size / sizeof(Export), sizeof(Export), compare_exports);
    return !exports->failed || out_of_memory(loader);
}

static const Link *link_to(Loader *loader, size_t symbol) {
    // jmp *2(%rip); ud2
    loader->links[symbol] = (Link){{0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b}, loader->symbols[symbol].st_value};
    return &loader->links[symbol];
}

static bool relocate(Loader *loader, const Elf64_Shdr *section, const Elf64_Rela *relocation) {
    size_t index = ELF64_R_SYM(relocation->r_info), size = sizeof(uint64_t);
    if (index >= loader->symbol_count) return malformed(loader);
    const Elf64_Sym *symbol = &loader->symbols[index];
    if (!symbol->st_other) return fail(loader, "undefined symbol ", symbol_name(loader, symbol));
    uint64_t place = section->sh_addr + relocation->r_offset, value = symbol->st_value;
    switch (ELF64_R_TYPE(relocation->r_info)) {
    case R_X86_64_64: break;
    case R_X86_64_PC64:
    case R_X86_64_GOTPC64: value -= place; break;
    case R_X86_64_GOTOFF64: value -= (uintptr_t)loader->links; break;
    case R_X86_64_PLT32:
        if (symbol->st_shndx == SHN_UNDEF) value = (uintptr_t)link_to(loader, index)->jump;
        // fall through
    case R_X86_64_PC32:
    case R_X86_64_GOTPC32:
        value -= place;
        size = sizeof(int32_t);
        break;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        value = (uintptr_t)&link_to(loader, index)->address - place;
        size = sizeof(int32_t);
        break;
    default: return fail(loader, "a relocation is not position-independent: ", symbol_name(loader, symbol));
    }
    value += relocation->r_addend;
    if (!within(relocation->r_offset, size, section->sh_size)) return malformed(loader);
    if (size == sizeof(int32_t) && (int64_t)value != (int32_t)value)
        return fail(loader, "a symbol is out of reach: ", symbol_name(loader, symbol));
    memcpy((void *)place, &value, size);
    return true;
}

static bool relocate_sections(Loader *loader) {
    for (const Elf64_Shdr *table = loader->sections; table < loader->sections + loader->header.e_shnum; table++) {
        if (table->sh_type != SHT_RELA) continue;
        if (table->sh_info >= loader->header.e_shnum) return malformed(loader);
        const Elf64_Shdr *section = &loader->sections[table->sh_info];
        for (size_t i = 0; is_loaded(section) && i < table->sh_size / sizeof(Elf64_Rela); i++) {
            Elf64_Rela relocation;
            memcpy(&relocation, loader->file.data + table->sh_offset + i * sizeof relocation, sizeof relocation);
            if (!relocate(loader, section, &relocation)) return false;
        }
    }
    return !mprotect(loader->image, loader->code_size, PROT_READ | PROT_EXEC) ||
           fail(loader, "the system does not let this process make memory executable", "");
}

// Only debug information has relocations in sections that are not loaded.
static bool has_debug_information(const Loader *loader) {
    for (const Elf64_Shdr *table = loader->sections; table < loader->sections + loader->header.e_shnum; table++)
        if (table->sh_type == SHT_RELA && !is_loaded(&loader->sections[table->sh_info])) return true;
    return false;
}

static void report(const Loader *loader, const char *name) {
    for (const Elf64_Sym *symbol = loader->symbols; symbol < loader->symbols + loader->symbol_count; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_other || !symbol->st_size) continue;
        bool is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
        report_to_perf(is_local ? symbol_name(loader, symbol) : name, (const void *)symbol->st_value, symbol->st_size);
    }
    if (!has_debug_information(loader)) return;
    // A debugger relocates the file itself, given the addresses of its sections.
    Bytes file = {0};
    bytes_append(&file, loader->file.data, loader->file.size);
    if (file.failed) return;
    memcpy(file.data + loader->header.e_shoff, loader->sections, loader->header.e_shnum * sizeof(Elf64_Shdr));
    loader->object->debug_entry = report_to_debugger(file);
}

LoadedObject *object_load(Span elf, const LoadedObject *imports, const char *name, Bytes *log) {
    Loader loader = {.file = elf, .object = calloc(1, sizeof(LoadedObject)), .log = log};
    bool loaded = (loader.object || out_of_memory(&loader)) && read_sections(&loader) && read_symbols(&loader) &&
                  map_sections(&loader) && resolve_symbols(&loader, imports) && relocate_sections(&loader);
    if (loaded && loader.symbols) report(&loader, name);
    if (!loaded) object_unload(loader.object);
    free(loader.sections);
    free(loader.symbols);
    return loaded ? loader.object : NULL;
}

void *object_symbol(const LoadedObject *object, const char *name) {
    const Export key = {.name = name}, *found = NULL;
    if (object->exports.size)
        found = bsearch(&key, object->exports.data, object->exports.size / sizeof key, sizeof key, compare_exports);
    return found ? found->address : NULL;
}

void object_unload(LoadedObject *object) {
    if (!object) return;
    withdraw_from_debugger(object->debug_entry);
    if (object->mapping) munmap(object->mapping, object->mapping_size);
    bytes_free(&object->names);
    bytes_free(&object->exports);
    free(object);
}
