#include "runtime/tool_builds.h"

#include "abi/recipe.h"
#include "os/file.h"
#include "os/os.h"
#include "runtime/code_report.h"
#include "runtime/compiler.h"
#include "runtime/serial/serial.h"

#include <stdlib.h>

enum { MAX_NESTED_LIBRARIES = 16 };

static bool rebuild(Span encoded_recipe, unsigned depth, Answer *answer, Bytes *log);

static const char *tool_options(void) {
    return serial_tool_is_running() ? "-g -cl-opt-disable" : active_profiler ? "-gline-tables-only" : NULL;
}

static bool files_are_unchanged(const Recipe *recipe, Bytes *log) {
    for (const Dependency *file = recipe->dependencies; file && file < recipe->dependencies + recipe->dependency_count;
         file++) {
        if (dependency_holds(file)) continue;
        bytes_printf(log, "warning: the program binary has no source lines, since %s has changed\n", file->path);
        return false;
    }
    return true;
}

static bool ask_with_tool_options(Request request, Answer *answer, Bytes *log) {
    char name[OS_PATH_BYTES], directory[OS_PATH_BYTES];
    Bytes options = {0};
    bytes_printf(&options, "%s %s", tool_options(), request.options);
    if (options.failed) return false;
    request.options = options.data;
    if (!*request.directory && request.kind != REQUEST_LINK) request.directory = os_working_directory(directory);
    serial_name_source(&request, true, name);
    compiler_ask(&request, NULL, answer);
    bytes_free(&options);
    if (answer->reply.status == REPLY_OK) return true;
    bytes_printf(log, "warning: the program has no source lines, since it cannot be built with them:\n%.*s",
                 (int)answer->reply.log.size, answer->reply.log.data);
    return false;
}

// An input that cannot be built again is linked as it is.
static bool relink(Request *request, unsigned depth, Answer *answer, Bytes *log) {
    Answer *inputs = depth < MAX_NESTED_LIBRARIES ? calloc(request->attachment_count + 1, sizeof *inputs) : NULL;
    if (!inputs) return false;
    for (uint32_t i = 0; i < request->attachment_count; i++) {
        ProgramBinary input;
        if (binary_read(request->attachments[i].data, &input)) continue;
        if (rebuild(input.recipe, depth + 1, &inputs[i], log)) request->attachments[i].data = inputs[i].reply.output;
        binary_free(&input);
    }
    bool linked = ask_with_tool_options(*request, answer, log);
    for (uint32_t i = 0; i < request->attachment_count; i++) answer_free(&inputs[i]);
    free(inputs);
    return linked;
}

// `answer` starts zeroed, and is to be freed in any case.
static bool rebuild(Span encoded_recipe, unsigned depth, Answer *answer, Bytes *log) {
    Recipe recipe;
    bool built = recipe_decode(encoded_recipe, &recipe) && files_are_unchanged(&recipe, log) &&
                 (recipe.request.kind == REQUEST_LINK ? relink(&recipe.request, depth, answer, log)
                                                      : ask_with_tool_options(recipe.request, answer, log));
    recipe_free(&recipe);
    return built;
}

Module *module_for_tools(Module *module, Bytes *log) {
    if (module->binary.type != BINARY_EXECUTABLE || !tool_options()) return module;
    Answer answer = {0};
    Module *rebuilt = rebuild(bytes_span(&module->recipe), 0, &answer, log)
                          ? module_new(answer.reply.output, module->level, &(const char *){NULL})
                          : NULL;
    if (rebuilt) {
        rebuilt->original = module;
        rebuilt->is_fresh = !answer.is_cached;
    }
    answer_free(&answer);
    return rebuilt ? rebuilt : module;
}
