// weft new
#include "tools/cli/command.h"
#include "os/path.h"
#include "tools/common/files.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

EMBED(template_cmake, "new/template/CMakeLists.txt.in");
EMBED(template_main, "new/template/main.c.in");
EMBED(template_kernels, "new/template/kernels.cl.in");
EMBED(template_clangd, "new/template/clangd.in");
EMBED(template_launch, "new/template/launch.json.in");
EMBED(template_tasks, "new/template/tasks.json.in");
EMBED(template_settings, "new/template/settings.json.in");

static const struct {
    const char *path, *contents;
} files[] = {
    {"CMakeLists.txt", template_cmake},
    {"main.c", template_main},
    {"kernels.cl", template_kernels},
    {".clangd", template_clangd},
    {".gitignore", "/build/\n"},
    {".vscode/launch.json", template_launch},
    {".vscode/tasks.json", template_tasks},
    {".vscode/settings.json", template_settings},
};

// The folder's name, in a form that CMake takes for a target.
static const char *project_name(const char *folder) {
    char path[OS_PATH_BYTES];
    if (!os_resolve_path(folder, path)) fail("cannot use %s: %s", folder, strerror(errno));
    char *name = TEXT("%s", os_base_name(path));
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    bool reserved = choice_index("all|clean|help|install|package|run|test|vendors|debug|general|optimized", name) >= 0;
    return TEXT(reserved || !isalpha((unsigned char)*name) ? "app_%s" : "%s", name);
}

static int create_project(const Arguments *arguments) {
    const char *folder = arguments->operands[0];
    if (!*folder) usage_error(&new_command, "DIR must be a name");
    for (const char **entry = list_folder(folder, ""); entry && *entry; entry++)
        if (strcmp(os_base_name(*entry), ".git") != 0) fail("%s is not empty", folder);
    make_folders(TEXT("%s/.vscode", folder));
    const char *name = project_name(folder);
    const char *bin = replaced(replaced(replaced(installed_path("bin"), "\\", "\\\\"), "\"", "\\\""), "$", "\\$");
    for (unsigned i = 0; i < COUNT_OF(files); i++) {
        const char *text = replaced(replaced(files[i].contents, "@NAME@", name), "@BIN_IN_CMAKE@", bin);
        write_file(TEXT("%s/%s", folder, files[i].path), (Span){text, strlen(text)});
    }
    printf("Created the project %s. To build and run it:\n\n    cd %s\n    cmake -B build\n    cmake --build build "
           "--target run\n",
           name, shell_quoted(folder));
    return EXIT_SUCCESS;
}

const ToolCommand new_command = {
    .name = "new",
    .summary = "Start a project",
    .description =
        "Creates a small CMake project in DIR, which must be new or empty. It builds and runs at once, checks its "
        "kernels at build time, and is set up for clangd and for debugging in VS Code.",
    .operands = "DIR",
    .rule = ONE_OPERAND,
    .examples = (const Explained[]){{"weft new blur && cd blur && cmake -B build && cmake --build build --target run",
                                     "Start a project and run it"},
                                    {0}},
    .statuses = (const Explained[]){{"0", "The project was created"},
                                    {"1", "DIR is not empty, or cannot be written"},
                                    {"2", "The options are wrong"},
                                    {0}},
    .run = create_project,
};
