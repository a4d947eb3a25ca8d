// Makes a recorded program again, by the steps that the application took.
#include "tools/common/files.h"
#include "tools/replay/stage.h"

#include <string.h>

static const char *input_folder(const char *folder, size_t index) { return TEXT("%s/input%zu", folder, index + 1); }

static void write_in(const char *folder, const char *name, Span contents) {
    if (!contents.data) return;
    const char *path = TEXT("%s/%s", folder, name);
    make_folders(TEXT("%.*s", (int)(strrchr(path, '/') - path), path));
    write_file(path, contents);
}

void write_program(const RecordedLaunch *launch, const json_t *program, const char *folder) {
    const json_t *item;
    size_t i;
    const char *options = text_of(program, "options") ? TEXT("%s\n", text_of(program, "options")) : NULL;
    write_in(folder, "options.txt", (Span){options, options ? strlen(options) : 0});
    write_in(folder, "program.cl", part_of(launch, program, "source"));
    write_in(folder, "program.spv", part_of(launch, program, "il"));
    write_in(folder, "program.bin", part_of(launch, program, "binary"));
    json_array_foreach(json_object_get(program, "headers"), i, item)
        write_in(folder, TEXT("header%zu-%.80s", i + 1, replaced(text_of(item, "name"), "/", "_")),
                 part_of(launch, item, "source"));
    json_array_foreach(json_object_get(program, "files"), i, item)
        write_in(folder, text_of(item, "path"), part_of(launch, item, "source"));
    json_array_foreach(json_object_get(program, "folders"), i, item)
        make_folders(TEXT("%s/%s", folder, json_string_value(item)));
    json_array_foreach(json_object_get(program, "inputs"), i, item)
        write_program(launch, item, input_folder(folder, i));
}

static cl_program from_source(Stage *stage, Span source) {
    return CREATE(stage, clCreateProgramWithSource, stage->context, 1, &source.data, &source.size);
}

static cl_program from_il(Stage *stage, const json_t *description, Span il) {
    cl_program program = CREATE(stage, clCreateProgramWithIL, stage->context, il.data, il.size);
    const json_t *constant;
    size_t i;
    json_array_foreach(json_object_get(description, "constants"), i, constant) {
        Span value = value_of(constant);
        CALL(stage, clSetProgramSpecializationConstant, program, integer_of(constant, "id"), value.size, value.data);
    }
    return program;
}

static cl_program create(Stage *stage, const json_t *description) {
    Span source = part_of(stage->launch, description, "source"), il = part_of(stage->launch, description, "il"),
         binary = part_of(stage->launch, description, "binary");
    if (source.data) return from_source(stage, source);
    if (il.data) return from_il(stage, description, il);
    cl_int status;
    cl_program program = cl.clCreateProgramWithBinary(stage->context, 1, &stage->device, &binary.size,
                                                      (const unsigned char **)&binary.data, NULL, &status);
    if (status)
        STOP(stage, "its program is a binary from %s, which this device refuses (%s)", stage->launch->platform,
             error_name(status));
    return program;
}

static cl_program checked(Stage *stage, cl_program program, const char *step, cl_int status) {
    if (status)
        STOP(stage, "%s gave %s\n%s", step, error_name(status), program ? build_log(program, stage->device) : "");
    return program;
}

static cl_program compile(Stage *stage, cl_program program, const json_t *headers, const char *options) {
    cl_uint count = json_array_size(headers);
    cl_program *programs = count ? NEW(&tool_arena, cl_program, count) : NULL;
    const char **names = count ? NEW(&tool_arena, const char *, count) : NULL;
    for (cl_uint i = 0; i < count; i++) {
        programs[i] = from_source(stage, part_of(stage->launch, json_array_get(headers, i), "source"));
        names[i] = text_of(json_array_get(headers, i), "name");
    }
    return checked(stage, program, "clCompileProgram",
                   cl.clCompileProgram(program, 1, &stage->device, options, count, programs, names, NULL, NULL));
}

static cl_program make(Stage *stage, const json_t *description, const char *folder, bool is_input) {
    const char *options = text_of(description, "options") ? text_of(description, "options") : "";
    const json_t *inputs = json_object_get(description, "inputs");
    cl_uint count = json_array_size(inputs);
    if (count) {
        cl_program *programs = NEW(&tool_arena, cl_program, count);
        for (cl_uint i = 0; i < count; i++)
            programs[i] = make(stage, json_array_get(inputs, i), input_folder(folder, i), true);
        cl_int status;
        cl_program linked =
            cl.clLinkProgram(stage->context, 1, &stage->device, options, count, programs, NULL, NULL, &status);
        return checked(stage, linked, "clLinkProgram", status);
    }
    cl_program program = create(stage, description);
    // A difference is best told with the names and types of the arguments.
    if (json_object_get(description, "source")) options = TEXT("-cl-kernel-arg-info %s", options);
    if (json_object_get(description, "files")) enter_folder(folder);
    if (!is_input)
        return checked(stage, program, "clBuildProgram",
                       cl.clBuildProgram(program, 1, &stage->device, options, NULL, NULL));
    return text_of(description, "step") ? compile(stage, program, json_object_get(description, "headers"), options)
                                        : program;
}

void build_program(Stage *stage, const char *folder) {
    stage->program = make(stage, stage->launch->program, folder, false);
}
