// weft env
#include "abi/cache_files.h"
#include "os/file.h"
#include "os/path.h"
#include "tools/cli/command.h"
#include "tools/common/files.h"
#include "tools/common/loader.h"
#include "tools/doctor/doctor.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum { ALONE };

typedef struct {
    const char *name, *text;
} IcdFile;
typedef LIST(IcdFile) IcdFiles;

static const char *setting_or(const char *variable, const char *otherwise) {
    const char *value = getenv(variable);
    return value && *value ? value : otherwise;
}

// Another copy of Weft is left out, so that programs see one platform of that name.
static void add_other_drivers(IcdFiles *files) {
    const char *folder = setting_or("OCL_ICD_VENDORS", setting_or("OPENCL_VENDOR_PATH", SYSTEM_VENDORS));
    for (const char **path = list_folder(folder, ".icd"); path && *path; path++) {
        const char *text = try_read_file(*path).data;
        if (text && !strstr(text, "libweft.so")) PUSH(&tool_arena, *files, {os_base_name(*path), text});
    }
}

// It is named after its contents, so machines with different drivers can share a home folder.
static const char *vendors_folder(IcdFiles files) {
    const char *home = setting_or("HOME", NULL), *contents = "";
    const char *data = setting_or("XDG_DATA_HOME", home ? TEXT("%s/.local/share", home) : "");
    if (*data != '/') fail("neither XDG_DATA_HOME nor HOME names a folder");
    for (unsigned i = 0; i < files.count; i++)
        contents = TEXT("%s%s\n%s\n", contents, files.items[i].name, files.items[i].text);
    return TEXT("%s/weft/vendors/%016" PRIx64, data, cache_key(contents, strlen(contents)).words[0]);
}

// The jobs of a cluster may all do this at once, while their programs read the file.
static void publish(const char *folder, IcdFile file) {
    const char *path = TEXT("%s/%s", folder, file.name), *old = try_read_file(path).data;
    if (old && !strcmp(old, file.text)) return;
    if (!os_replace_file(path, TEXT("%s" OS_TEMPORARY_SUFFIX, path), &(Span){file.text, strlen(file.text)}, 1))
        fail("cannot write %s: %s", path, strerror(errno));
}

static void print_prepended(const char *variable, const char *relative) {
    const char *folder = installed_path(relative), *others = setting_or(variable, NULL);
    if (strchr(folder, ':')) fail("%s cannot hold %s, because of the colon in its path", variable, folder);
    if (others && strstr(TEXT(":%s:", others), TEXT(":%s:", folder))) return;
    printf("export %s=%s\n", variable, shell_quoted(others ? TEXT("%s:%s", folder, others) : folder));
}

static int print_environment(const Arguments *arguments) {
    IcdFiles files = {0};
    if (!option_value(arguments, ALONE)) add_other_drivers(&files);
    PUSH(&tool_arena, files, {"weft.icd", TEXT("%s\n", installed_path("lib/weft/libweft.so"))});
    const char *folder = vendors_folder(files);
    make_folders(folder);
    for (unsigned i = 0; i < files.count; i++) publish(folder, files.items[i]);
    print_prepended("PATH", "bin");
    print_prepended("PKG_CONFIG_PATH", "lib/pkgconfig");
    if (open_loader(LOADER_NAME)) print_prepended("LD_LIBRARY_PATH", "lib/weft/loader");
    printf("export OCL_ICD_VENDORS=%s\n", shell_quoted(folder));
    return EXIT_SUCCESS;
}

const ToolCommand env_command = {
    .name = "env",
    .summary = "Use this copy of Weft in a shell, without root",
    .description =
        "Prints the shell commands that make programs see this copy of Weft beside the other vendors' drivers, and put "
        "its tools on PATH. The list of drivers is kept under XDG_DATA_HOME, or else ~/.local/share. On a machine with "
        "no OpenCL loader, they also add the one that comes with Weft.",
    .rule = NO_OPERANDS,
    .options = (const Option[]){[ALONE] = {.name = "alone", .help = "Hide the other vendors' drivers"}, {0}},
    .examples = (const Explained[]){{"eval \"$(weft env)\"", "Add Weft to the platforms that programs see"},
                                    {"eval \"$(weft env --alone)\"", "Make it the only platform"},
                                    {0}},
    .statuses =
        (const Explained[]){
            {"0", "Done"}, {"1", "The list of drivers could not be written"}, {"2", "The options are wrong"}, {0}},
    .run = print_environment,
};
