// weft cache
#include "abi/cache_files.h"
#include "os/path.h"
#include "tools/cli/command.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"

enum { JSON };
enum { SHOW, CLEAR };

static int show_or_clear(const Arguments *arguments) {
    Cache cache;
    if (!cache_locate(&cache)) fail("there is no cache, since neither XDG_CACHE_HOME nor HOME names a folder");
    bool clears = arguments->operand_count && choice_index(cache_command.operands, arguments->operands[0]) == CLEAR;
    bool ignored = os_file_status(cache.directory).exists && !cache_is_private(&cache);
    FolderUsage before = cache_trim(&cache, UINT64_MAX), usage = clears ? cache_trim(&cache, 0) : before;
    if (option_value(arguments, JSON)) {
        print_json(stdout, json_pack("{s:o, s:I, s:I, s:I, s:b}", "folder", json_text(cache.directory), "entries",
                                     (json_int_t)usage.entries, "bytes", (json_int_t)usage.bytes, "limit",
                                     (json_int_t)cache.limit, "in_use", cache.limit && !ignored));
    } else if (clears) {
        printf("Removed %llu entries (%s) from %s\n", (unsigned long long)(before.entries - usage.entries),
               size_text((double)(before.bytes - usage.bytes)), cache.directory);
    } else {
        printf("Folder   %s\nEntries  %llu\nSize     %s\nLimit    %s\n", cache.directory,
               (unsigned long long)usage.entries, size_text((double)usage.bytes),
               cache.limit ? size_text((double)cache.limit) : "none may be stored, since WEFT_CACHE_MB is 0");
    }
    if (ignored)
        complain("Weft ignores what %s holds, since it is not a folder that only you can write to", cache.directory);
    if (clears && usage.entries) fail("%llu entries could not be removed", (unsigned long long)usage.entries);
    return clears && ignored ? EXIT_FAILURE : EXIT_SUCCESS;
}

const ToolCommand cache_command = {
    .name = "cache",
    .summary = "Show or clear the cache of compiled kernels",
    .description =
        "Shows where Weft keeps compiled kernels and how much room they take, or removes them. Clearing is safe while "
        "programs run. XDG_CACHE_HOME moves the cache, and WEFT_CACHE_MB sets its limit.",
    .operands = "show|clear",
    .rule = OPTIONAL_OPERAND,
    .options = (const Option[]){[JSON] = {.name = "json", .help = "Print the state of the cache as JSON"}, {0}},
    .examples = (const Explained[]){{"weft cache", "Show the folder and its size"},
                                    {"weft cache clear", "Remove every entry"},
                                    {0}},
    .statuses =
        (const Explained[]){
            {"0", "Done"}, {"1", "There is no cache, or it could not be cleared"}, {"2", "The options are wrong"}, {0}},
    .run = show_or_clear,
};
