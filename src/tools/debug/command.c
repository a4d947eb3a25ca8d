// weft debug
#include "tools/cli/command.h"
#include "abi/cache_files.h"
#include "abi/serial.h"
#include "os/os.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

#include <ctype.h>
#include <string.h>

enum { BREAK, ITEM, SOURCE, EXECUTE, BATCH };

enum { NEARBY_DEPTH = 3 };

EMBED(gdb_commands, "debug/commands.gdb");

// The runtime saves each source under a name made from its text. A link of that name leads gdb to the user's own file.
static void offer_source(const char *path) {
    Cache cache = {0};
    char link[OS_PATH_BYTES], target[OS_PATH_BYTES];
    Span text = try_read_file(path);
    snprintf(cache.directory, sizeof cache.directory, "%s", temporary_folder());
    if (!text.data || !os_resolve_path(path, target)) return;
    cache_source_path(&cache, text.data, text.size, link);
    os_make_link(target, link);
}

static void offer_nearby(const char *folder, unsigned depth) {
    for (const char **path = list_folder(folder, ""); path && *path; path++) {
        if (*os_base_name(*path) == '.') continue;
        if (ends_with(*path, ".cl")) offer_source(*path);
        if (depth) offer_nearby(*path, depth - 1);
    }
}

static void offer_sources(const Arguments *arguments) {
    const Strings *named = &arguments->values[SOURCE];
    for (uint32_t i = 0; i < named->count; i++) {
        read_file(named->items[i]);
        offer_source(named->items[i]);
    }
    const Strings *locations = &arguments->values[BREAK];
    for (uint32_t i = 0; i < locations->count; i++)
        offer_source(TEXT("%.*s", (int)strcspn(locations->items[i], ":"), locations->items[i]));
    offer_nearby(".", NEARBY_DEPTH);
}

static const char *item_condition(const char *ids) {
    // The host may have a function of the same name as a kernel.
    const char *condition = " -force-condition if weft_stack_top - (unsigned long)$sp < weft_stack_bytes", *rest = ids;
    for (int d = 0; rest; d++) {
        char *end;
        unsigned long long id = strtoull(rest, &end, 10);
        if (d == 3 || !isdigit((unsigned char)*rest) || (*end && *end != ','))
            usage_error(&debug_command, "'%s' is not a global id, such as 7 or 7,2", ids);
        condition = TEXT("%s && weft_item.global_id[%d] == %llu", condition, d, id);
        rest = *end ? end + 1 : NULL;
    }
    return condition;
}

static const char *break_command(const char *location, const char *condition) {
    const char *colon = strrchr(location, ':');
    if (isdigit((unsigned char)*location) && !colon)
        usage_error(&debug_command, "a line needs its file, as in kernels.cl:%s", location);
    if (!colon || !isdigit((unsigned char)colon[1])) return TEXT("break %s%s", location, condition);
    const char *file = TEXT("%.*s", (int)(colon - location), location);
    char path[OS_PATH_BYTES];
    return TEXT("break \"%s\"%s%s", os_resolve_path(file, path) ? path : file, colon, condition);
}

static void add_option(Strings *words, const char *option, const char *value) {
    PUSH(&tool_arena, *words, option);
    PUSH(&tool_arena, *words, value);
}

static int debug(const Arguments *arguments) {
    const Strings *locations = &arguments->values[BREAK], *commands = &arguments->values[EXECUTE];
    const char *item = option_value(arguments, ITEM), *script = TEXT("%s/commands.gdb", temporary_folder());
    if (item && !locations->count) usage_error(&debug_command, "--item needs a breakpoint from --break");
    write_file(script, (Span){gdb_commands, strlen(gdb_commands)});
    offer_sources(arguments);
    os_set_variable(DEBUG_VARIABLE, temporary_folder());
    use_only_weft();

    Strings words = {0};
    add_option(&words, "gdb", option_value(arguments, BATCH) ? "-batch" : "-quiet");
    add_option(&words, "-x", script);
    for (uint32_t i = 0; i < locations->count; i++)
        add_option(&words, "-ex", break_command(locations->items[i], item_condition(item)));
    if (locations->count || (option_value(arguments, BATCH) && !commands->count)) add_option(&words, "-ex", "run");
    for (uint32_t i = 0; i < commands->count; i++) add_option(&words, "-ex", commands->items[i]);
    if (option_value(arguments, BATCH)) add_option(&words, "-ex", "quit");
    PUSH(&tool_arena, words, "--args");
    for (int i = 0; i <= arguments->operand_count; i++) PUSH(&tool_arena, words, arguments->operands[i]);
    return run_program((char **)words.items);
}

static const Option options[] = {
    [BREAK] = {.name = "break",
               .letter = 'b',
               .value = "LOCATION",
               .help = "Run to a kernel, a function or FILE:LINE. It may be repeated"},
    [ITEM] = {.name = "item", .letter = 'i', .value = "X,Y,Z", .help = "Stop there only for this global id"},
    [SOURCE] = {.name = "source",
                .letter = 's',
                .value = "FILE",
                .help = "A file that PROGRAM builds, if it is no .cl file near the working directory"},
    [EXECUTE] = {.name = "execute",
                 .letter = 'e',
                 .value = "COMMAND",
                 .help = "Give gdb a command. It may be repeated"},
    [BATCH] = {.name = "batch", .help = "End after the commands"},
    {0},
};

const ToolCommand debug_command = {
    .name = "debug",
    .summary = "Step through kernels in gdb",
    .description =
        "Runs PROGRAM on Weft under gdb, with its kernels built for debugging. In gdb, 'work-item' shows the ids of "
        "the running work-item, and 'break-item LOCATION X Y Z' sets a breakpoint for one.",
    .operands = "PROGRAM [ARGS...]",
    .rule = PROGRAM_OPERANDS,
    .options = options,
    .examples = (const Explained[]){{"weft debug -b blur ./app", "Stop at the start of the kernel blur"},
                                    {"weft debug -b kernels.cl:12 -i 7,2 ./app", "Stop at a line for one work-item"},
                                    {"weft debug --batch -b blur -e 'info args' ./app", "Print a kernel's arguments"},
                                    {0}},
    .statuses = program_statuses,
    .run = debug,
};
