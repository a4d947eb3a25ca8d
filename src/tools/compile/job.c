#include "tools/compile/job.h"

#include "abi/binary.h"
#include "arch/arch.h"
#include "tools/common/files.h"
#include "tools/common/text.h"

#include <string.h>

CompileJob new_job(void) {
    CompileJob job = {.options = "", .log = "", .kernels = json_array()};
    job.target_id = target_named((arch_chosen_instruction_set() ?: arch_instruction_sets().items)->name);
    return job;
}

static InputKind input_kind(Span data) {
    if (is_spirv(data)) return INPUT_SPIRV;
    if (is_llvm_bitcode(data)) return INPUT_SPIR;
    // Source may end with a terminator.
    while (data.size && !data.data[data.size - 1]) data.size--;
    return !is_utf16(data) && strlen(data.data) < data.size ? INPUT_BINARY : INPUT_SOURCE;
}

void add_input(CompileJob *job, const char *path) {
    bool piped = !strcmp(path, "-");
    Span data = read_file(piped ? "/dev/stdin" : path);
    PUSH(&tool_arena, job->inputs, {piped ? "<stdin>" : path, input_kind(data), data});
    if (!piped) PUSH(&tool_arena, job->dependencies, path);
}

void add_log(CompileJob *job, const char *text) {
    if (text[strspn(text, " \n")]) job->log = TEXT("%s%s%s", job->log, text, ends_with(text, "\n") ? "" : "\n");
}

const char *emit_description(Emit emit) {
    static const char *const descriptions[EMIT_COUNT] = {"a program binary", "assembly", "LLVM IR",
                                                         "SPIR-V",           "SPIR",     "SPIR text"};
    return descriptions[emit];
}

bool wants_kernel(const CompileJob *job, const char *name) { return !job->kernel || !strcmp(job->kernel, name); }

json_t *add_kernel(CompileJob *job, const char *name, uint64_t width, uint64_t local_bytes, uint64_t private_bytes) {
    json_t *kernel =
        json_pack("{s:o, s:I, s:I, s:I, s:[]}", "name", json_text(name), "width", (json_int_t)width, "local_bytes",
                  (json_int_t)local_bytes, "private_bytes", (json_int_t)private_bytes, "remarks");
    json_array_append(job->kernels, kernel);
    return kernel;
}

static bool check_output(CompileJob *job, Emit emit) {
    const char *path = job->outputs[emit];
    if (!job->products[emit].size)
        return JOB_ERROR(job, "cannot make %s for %s from this input", emit_description(emit), job->target);
    for (uint32_t i = 0; i < job->dependencies.count; i++)
        if (same_file(path, job->dependencies.items[i]))
            return JOB_ERROR(job, "writing %s would destroy an input", path);
    for (Emit other = EMIT_BINARY; other < emit; other++)
        if (job->outputs[other] && !strcmp(job->outputs[other], path))
            return JOB_ERROR(job, "two outputs are both named %s", path);
    return true;
}

bool run_job(CompileJob *job) {
    if (!(job->device ? compile_for_device : compile_for_weft)(job)) return false;
    if (job->kernel && !json_array_size(job->kernels)) return JOB_ERROR(job, "there is no kernel '%s'", job->kernel);
    for (Emit emit = EMIT_BINARY; emit < EMIT_COUNT; emit++)
        if (job->outputs[emit] && !check_output(job, emit)) return false;
    for (Emit emit = EMIT_BINARY; emit < EMIT_COUNT; emit++)
        if (job->outputs[emit]) write_file(job->outputs[emit], job->products[emit]);
    return true;
}

static void print_remarks(FILE *out, const char *file, json_t *remarks) {
    json_t *remark;
    size_t index;
    json_array_foreach(remarks, index, remark) {
        json_int_t line = json_integer_value(json_object_get(remark, "line"));
        const char *place = !line ? "" : file ? TEXT("%s:%lld: ", file, line) : TEXT("line %lld: ", line);
        fprintf(out, "  %s%s: %s\n", place, painted(out, YELLOW, json_string_value(json_object_get(remark, "kind"))),
                json_string_value(json_object_get(remark, "text")));
    }
}

void print_report(FILE *out, const CompileJob *job) {
    const Input *first = job->inputs.items;
    json_t *kernel;
    size_t index;
    fprintf(out, "Built for %s\n", job->target);
    json_array_foreach(job->kernels, index, kernel) {
        json_t *vectors = json_object_get(kernel, "vectors");
        json_int_t width = json_integer_value(json_object_get(kernel, "width")), count = json_integer_value(vectors);
        fprintf(out, "%s: width %lld%s, local memory %s, private memory %s\n",
                painted(out, BOLD, json_string_value(json_object_get(kernel, "name"))), width,
                count > 1 ? TEXT(" (%lld vectors of %lld)", count, width / count) : "",
                size_text(json_number_value(json_object_get(kernel, "local_bytes"))),
                size_text(json_number_value(json_object_get(kernel, "private_bytes"))));
        print_remarks(out, job->inputs.count == 1 && first->kind == INPUT_SOURCE ? first->path : NULL,
                      json_object_get(kernel, "remarks"));
    }
}
