// No driver says which files it read, so this finds all that it might have: every #if counts as true, and every
// definition of a macro as possible. The texts keep their directives, so the preprocessor decides again at replay.
#include "tools/layer/record/includes.h"

#include "os/file.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/common/text.h"
#include "tools/layer/record/macros.h"
#include "util/map.h"
#include "util/words.h"

#include <limits.h>
#include <string.h>

// The copy of the file /a/b is COPIES/a/b.
#define COPIES "included"

typedef struct {
    const char *folder; // of the file that it stands in
    Span operand;
    bool is_resolved;
} Directive;

typedef struct {
    const char *path;
    Span text;
} File;

// A word of the options, with the next one if that is its value.
typedef struct {
    Span text;
    const char *flag, *path; // if it names a folder or a file
} BuildOption;

typedef struct {
    Arena arena;
    const char *working_folder;
    Macros macros;
    LIST(BuildOption) options;
    LIST(Directive) directives;
    LIST(File) files;
    json_t *folders, *headers;
    Map roots;           // the slashes with which absolute paths begin, in any of the texts
    Directive directive; // being resolved
} IncludeScan;

static Span raw(const json_t *string) { return (Span){json_string_value(string), json_string_length(string)}; }

static const char *joined(IncludeScan *scan, const char *folder, const char *name) {
    return *name == '/' ? name : arena_printf(&scan->arena, "%s/%s", folder, name);
}

// Removes "." and "..". The copy needs each folder that a ".." leaves, so those are noted.
static const char *normalised(IncludeScan *scan, const char *path) {
    char *start = arena_alloc(&scan->arena, strlen(path) + 2), *end = start;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && !strncmp(path, "..", 2)) {
            json_object_set_new_nocheck(scan->folders, start, json_true());
            if (end > start) end = strrchr(start, '/');
        } else if (length > 1 || *path != '.') {
            *end++ = '/';
            end = (char *)memcpy(end, path, length) + length;
        }
        *end = 0;
    }
    return start;
}

static bool skip_word(Span *text, const char *word) {
    Span rest = trimmed(*text);
    if (rest.size < strlen(word) || memcmp(rest.data, word, strlen(word)) != 0) return false;
    *text = (Span){rest.data + strlen(word), rest.size - strlen(word)};
    return true;
}

// Takes a line with its continuations, and returns it without a comment at its end.
static Span take_line(Span *text) {
    const char *start = text->data, *limit = start + text->size, *end = start, *comment = NULL;
    for (bool quoted = false; end < limit && *end != '\n'; end++) {
        quoted ^= *end == '"';
        if (!quoted && !comment && *end == '/' && (end[1] == '/' || end[1] == '*')) comment = end;
        if (*end == '\\') end += end[1] == '\n' ? 1 : end[1] == '\r' && end[2] == '\n' ? 2 : 0;
    }
    *text = end < limit ? (Span){end + 1, limit - end - 1} : (Span){0};
    return (Span){start, (comment ? comment : end) - start};
}

static void read_directives(IncludeScan *scan, const char *folder, Span text) {
    skip_word(&text, "\xef\xbb\xbf");
    while (text.size) {
        Span line = take_line(&text);
        if (!skip_word(&line, "#")) continue;
        if (skip_word(&line, "define"))
            define_macro(&scan->macros, trimmed(line), line);
        else if (skip_word(&line, "include"))
            PUSH(&scan->arena, scan->directives, (Directive){.folder = folder, .operand = trimmed(line)});
    }
}

static bool add_file(IncludeScan *scan, const char *path) {
    Bytes text = {0};
    bool exists = os_read_file(path, &text), is_new = exists;
    if (exists) path = normalised(scan, path);
    for (uint32_t i = 0; is_new && i < scan->files.count; i++) is_new = strcmp(scan->files.items[i].path, path) != 0;
    if (is_new) {
        File file = {path, {arena_copy(&scan->arena, text.data, text.size + 1), text.size}};
        PUSH(&scan->arena, scan->files, file);
        read_directives(scan, arena_printf(&scan->arena, "%.*s", (int)(strrchr(path, '/') - path), path), file.text);
    }
    bytes_free(&text);
    return exists;
}

static bool is_embedded(const IncludeScan *scan, const char *name) {
    for (size_t i = 0; i < json_array_size(scan->headers); i++)
        if (!strcmp(text_of(json_array_get(scan->headers, i), "name"), name)) return true;
    return false;
}

// Drivers search in different orders, so each file of that name is kept.
static bool find_file(IncludeScan *scan, const char *folder, const char *name) {
    bool found = add_file(scan, joined(scan, folder, name));
    if (*name == '/') return found;
    for (uint32_t i = 0; i < scan->options.count; i++) {
        const BuildOption *option = &scan->options.items[i];
        if (option->flag && !strcmp(option->flag, "-I")) found |= add_file(scan, joined(scan, option->path, name));
    }
    return add_file(scan, joined(scan, scan->working_folder, name)) || found || is_embedded(scan, name);
}

static void mark_root(IncludeScan *scan, Span text) {
    for (const char *c = text.data; c < text.data + text.size; c++) {
        if (*c != '/') continue;
        if (c == text.data || strchr("\"'<(=, \t", c[-1])) map_put(&scan->arena, &scan->roots, c, c);
        return;
    }
}

static void try_name(void *context, const char *name, const MacroUse *used) {
    IncludeScan *scan = context;
    if (!find_file(scan, scan->directive.folder, name)) return;
    scan->directive.is_resolved = true;
    if (*name != '/') return;
    mark_root(scan, scan->directive.operand);
    for (; used; used = used->earlier) mark_root(scan, used->origin);
}

static bool is_literal(Span operand) { return operand.size && strchr("\"<", *operand.data); }

// A new file may define a macro anew, so directives with macros are tried again until none is found.
static void resolve_directives(IncludeScan *scan) {
    uint32_t seen = 0, file_count;
    do {
        file_count = scan->files.count;
        for (uint32_t i = 0; i < scan->directives.count; i++) {
            scan->directive = scan->directives.items[i];
            if (i < seen && is_literal(scan->directive.operand)) continue;
            expand_file_names(&scan->macros, scan->directive.operand, try_name, scan);
            scan->directives.items[i] = scan->directive;
        }
        seen = scan->directives.count;
    } while (file_count < scan->files.count);
}

static void read_options(IncludeScan *scan, const char *text) {
    static const char *const flags[] = {"-D", "-I", "-include"};
    char *out = NEW(&scan->arena, char, strlen(text) + 1);
    for (const char *end; *(text = skip_spaces(text)); text = end) {
        const char *word = out, *flag = NULL;
        end = read_word(text, &out);
        for (unsigned i = 0; i < COUNT_OF(flags); i++)
            if (!strncmp(word, flags[i], strlen(flags[i]))) flag = flags[i];
        const char *value = flag ? word + strlen(flag) : NULL;
        if (flag && !*value && end) value = out, end = read_word(skip_spaces(end), &out);
        if (!end) end = text + strlen(text);
        BuildOption option = {.text = {text, end - text}};
        if (flag == flags[0]) {
            define_macro(&scan->macros, (Span){value, strlen(value)}, option.text);
        } else if (flag) {
            option.flag = flag;
            option.path = flag == flags[1] ? joined(scan, scan->working_folder, value) : value;
        }
        PUSH(&scan->arena, scan->options, option);
    }
}

static void append_relocated(Bytes *out, const IncludeScan *scan, Span text) {
    const char *end = text.data + text.size, *start = text.data;
    for (const char *c = start; c < end; c++) {
        if (*c != '/' || !map_get(&scan->roots, c)) continue;
        bytes_append(out, start, c - start);
        bytes_printf(out, COPIES);
        start = c;
    }
    bytes_append(out, start, end - start);
}

static json_t *relocated(const IncludeScan *scan, Span text) {
    Bytes out = {0};
    append_relocated(&out, scan, text);
    json_t *string = json_stringn_nocheck(out.data, out.size);
    bytes_free(&out);
    return string;
}

static json_t *relocated_options(IncludeScan *scan) {
    Bytes out = {0};
    PUSH(&scan->arena, scan->options, (BuildOption){.flag = "-I", .path = scan->working_folder});
    for (const BuildOption *option = scan->options.items; option < scan->options.items + scan->options.count;
         option++) {
        if (option->flag && *option->path == '/') {
            const char *path = normalised(scan, option->path);
            bytes_printf(&out, strpbrk(path, " '") ? "%s \"" COPIES "%s\"" : "%s " COPIES "%s", option->flag, path);
        } else {
            append_relocated(&out, scan, option->text);
        }
        bytes_printf(&out, " ");
    }
    bytes_printf(&out, "-I .");
    json_t *string = json_textn(out.data, out.size);
    bytes_free(&out);
    return string;
}

static void relocate(IncludeScan *scan, json_t *program) {
    json_t *files = json_array(), *folders = json_array(), *value;
    const char *folder;
    size_t i;
    json_object_set_new(program, "options", relocated_options(scan));
    json_object_set_new(program, "source", relocated(scan, raw(json_object_get(program, "source"))));
    json_array_foreach(scan->headers, i, value)
        json_object_set_new(value, "source", relocated(scan, raw(json_object_get(value, "source"))));
    for (const File *file = scan->files.items; file < scan->files.items + scan->files.count; file++)
        json_array_append_new(files, json_pack("{so so*}", "path",
                                               json_text(arena_printf(&scan->arena, COPIES "%s", file->path)), "source",
                                               relocated(scan, file->text)));
    json_object_foreach(scan->folders, folder, value)
        json_array_append_new(folders, json_text(arena_printf(&scan->arena, COPIES "%s", folder)));
    json_object_set_new(program, "files", files);
    json_object_set_new(program, "folders", folders);
}

void gather_includes(json_t *program) {
    char working[OS_PATH_BYTES];
    IncludeScan scan = {.working_folder = os_working_directory(working) ? working : "/",
                        .folders = json_object(),
                        .headers = json_object_get(program, "headers")};
    scan.macros.arena = &scan.arena;
    // The scan points into the texts that `relocate` replaces.
    json_t *originals = json_pack("[OO]", json_object_get(program, "source"), json_object_get(program, "options"));
    read_options(&scan, text_of(program, "options"));
    read_directives(&scan, scan.working_folder, raw(json_object_get(program, "source")));
    for (size_t i = 0; i < json_array_size(scan.headers); i++) {
        json_t *source = json_object_get(json_array_get(scan.headers, i), "source");
        json_array_append(originals, source);
        read_directives(&scan, scan.working_folder, raw(source));
    }
    for (uint32_t i = 0; i < scan.options.count; i++) {
        const BuildOption *option = &scan.options.items[i];
        if (option->flag && !strcmp(option->flag, "-include")) find_file(&scan, scan.working_folder, option->path);
    }
    resolve_directives(&scan);
    for (uint32_t i = 0; i < scan.directives.count; i++) {
        const Directive *directive = &scan.directives.items[i];
        if (!directive->is_resolved && starts_with_macro(&scan.macros, directive->operand))
            json_object_set_new(program, "unresolved", json_textn(directive->operand.data, directive->operand.size));
    }
    if (scan.files.count) relocate(&scan, program);
    json_decref(originals);
    json_decref(scan.folders);
    arena_free(&scan.arena);
}
