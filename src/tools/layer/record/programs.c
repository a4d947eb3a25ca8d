// A program's record has its "origin" (source or IL), its specialisation "constants", and a description by "devices".
#include "tools/layer/record/programs.h"

#include "abi/binary.h"
#include "tools/layer/record/includes.h"

#include <stdio.h>
#include <string.h>

typedef void CL_CALLBACK Notify(cl_program, void *);

typedef struct {
    char text[24];
} Key;

static Key key_of(uint64_t number) {
    Key key;
    snprintf(key.text, sizeof key.text, "%llx", (unsigned long long)number);
    return key;
}

static json_t *raw_string(const void *data, size_t size) { return json_stringn_nocheck(data ? data : "", size); }

static uint64_t hash_of(json_t *value) {
    uint64_t state[2] = {json_is_string(value)
                             ? content_hash((Span){json_string_value(value), json_string_length(value)})
                             : (uint64_t)json_integer_value(value)};
    void *member = json_object_iter(value);
    for (size_t i = 0; member || i < json_array_size(value); i++, member = json_object_iter_next(value, member)) {
        state[1] = hash_of(member ? json_object_iter_value(member) : json_array_get(value, i));
        state[0] = content_hash((Span){(const char *)state, sizeof state});
    }
    return state[0];
}

static void know_program(cl_program program, json_t *origin) {
    know(program, KNOWN_PROGRAM, json_pack("{so s{} s{}}", "origin", origin, "constants", "devices"));
}

// Takes over the description.
static void set_description(cl_program program, cl_device_id device, json_t *description) {
    json_object_set_new(description, "hash", json_string(key_of(hash_of(description)).text));
    json_t *record = recall(program, KNOWN_PROGRAM);
    lock_state();
    json_object_set_new(json_object_get(record, "devices"), key_of((uintptr_t)device).text, description);
    unlock_state();
    json_decref(record);
}

json_t *describe_program(cl_program program, cl_device_id device) {
    json_t *record = recall(program, KNOWN_PROGRAM), *description = NULL;
    while (record && device && !description) {
        lock_state();
        description = json_incref(json_object_get(json_object_get(record, "devices"), key_of((uintptr_t)device).text));
        unlock_state();
        if (!description) device = QUERY(cl_device_id, clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
    }
    json_decref(record);
    return description;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *status) {
    cl_program program = next.clCreateProgramWithSource(context, count, strings, lengths, status);
    Bytes source = {0};
    for (cl_uint i = 0; program && i < count; i++)
        bytes_append(&source, strings[i], lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    know_program(program, source.failed ? NULL : json_pack("{so}", "source", raw_string(source.data, source.size)));
    bytes_free(&source);
    return program;
}

static cl_program with_il(cl_program program, const void *il, size_t size) {
    if (program) know_program(program, json_pack("{so}", "il", raw_string(il, size)));
    return program;
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *status) {
    return with_il(next.clCreateProgramWithIL(context, il, size, status), il, size);
}

cl_program create_program_with_il_khr(cl_context context, const void *il, size_t size, cl_int *status) {
    clCreateProgramWithILKHR_fn create = EXTENSION(context, clCreateProgramWithILKHR);
    if (!create && status) *status = CL_INVALID_CONTEXT;
    return create ? with_il(create(context, il, size, status), il, size) : NULL;
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status) {
    cl_program program = next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
    know_program(program, json_object());
    for (cl_uint i = 0; program && i < count; i++)
        set_description(program, devices[i], json_pack("{so}", "binary", raw_string(binaries[i], sizes[i])));
    return program;
}

static cl_program create_with_built_in_kernels(cl_context context, cl_uint count, const cl_device_id *devices,
                                               const char *names, cl_int *status) {
    cl_program program = next.clCreateProgramWithBuiltInKernels(context, count, devices, names, status);
    know(program, KNOWN_PROGRAM, NULL);
    return program;
}

static cl_int set_constant(cl_program program, cl_uint id, size_t size, const void *value) {
    cl_int status = next.clSetProgramSpecializationConstant(program, id, size, value);
    json_t *record = status ? NULL : recall(program, KNOWN_PROGRAM);
    if (!record) return status;
    lock_state();
    json_object_set_new(json_object_get(record, "constants"), key_of(id).text,
                        json_pack("{sI so}", "id", (json_int_t)id, "value", json_hex(value, size)));
    unlock_state();
    json_decref(record);
    return status;
}

// The origin as it stands now, in an object of its own; or NULL.
static json_t *origin_of(cl_program program) {
    json_t *record = recall(program, KNOWN_PROGRAM), *constants = json_array(), *constant;
    const char *id;
    lock_state();
    json_t *origin = json_copy(json_object_get(record, "origin"));
    json_object_foreach(json_object_get(record, "constants"), id, constant) json_array_append(constants, constant);
    unlock_state();
    if (json_array_size(constants)) json_object_set(origin, "constants", constants);
    json_decref(constants);
    json_decref(record);
    return origin;
}

// The devices that a call names, where none means all of the program's.
static Bytes devices_of(cl_program program, cl_uint count, const cl_device_id *given) {
    Bytes devices = {0};
    size_t size = count * sizeof *given;
    if (!count) next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, 0, NULL, &size);
    if (count)
        bytes_append(&devices, given, size);
    else if (bytes_extend(&devices, size) &&
             next.clGetProgramInfo(program, CL_PROGRAM_DEVICES, size, devices.data, NULL))
        devices.size = 0;
    return devices;
}

#define EACH_DEVICE(device, list)                                                                                      \
    for (const cl_device_id *device = (cl_device_id *)(list).data;                                                     \
         device && (char *)device < (list).data + (list).size; device++)

// Takes over `headers`.
static void note_step(cl_program program, const char *step, cl_uint count, const cl_device_id *given,
                      const char *options, json_t *headers) {
    json_t *common = origin_of(program);
    json_object_update_new(common, json_pack("{ss so so*}", "step", step, "options", json_text(options ? options : ""),
                                             "headers", headers));
    if (!common) return;
    if (json_object_get(common, "source")) gather_includes(common);
    Bytes devices = devices_of(program, count, given);
    EACH_DEVICE(device, devices) {
        json_t *earlier = describe_program(program, *device), *description = json_copy(common);
        json_object_set(description, "binary", json_object_get(earlier, "binary"));
        // A linked program is as its link made it.
        if (!json_object_get(earlier, "inputs")) set_description(program, *device, json_incref(description));
        json_decref(description);
        json_decref(earlier);
    }
    bytes_free(&devices);
    json_decref(common);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options, Notify *notify,
                    void *data) {
    cl_int status = next.clBuildProgram(program, count, devices, options, notify, data);
    if (!status) note_step(program, "build", count, devices, options, NULL);
    return status;
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      cl_uint header_count, const cl_program *headers, const char **names, Notify *notify, void *data) {
    cl_int status = next.clCompileProgram(program, count, devices, options, header_count, headers, names, notify, data);
    if (status) return status;
    json_t *embedded = header_count ? json_array() : NULL;
    for (cl_uint i = 0; i < header_count; i++) {
        json_t *origin = origin_of(headers[i]);
        json_array_append_new(
            embedded, json_pack("{so sO}", "name", json_text(names[i]), "source", json_object_get(origin, "source")));
        json_decref(origin);
    }
    note_step(program, "compile", count, devices, options, embedded);
    return status;
}

static cl_program link_programs(cl_context context, cl_uint count, const cl_device_id *given, const char *options,
                                cl_uint input_count, const cl_program *inputs, Notify *notify, void *data,
                                cl_int *status) {
    cl_program program = next.clLinkProgram(context, count, given, options, input_count, inputs, notify, data, status);
    if (!program) return NULL;
    know_program(program, json_object());
    Bytes devices = devices_of(program, count, given);
    EACH_DEVICE(device, devices) {
        json_t *parts = json_array();
        for (cl_uint i = 0; i < input_count; i++) json_array_append_new(parts, describe_program(inputs[i], *device));
        if (json_array_size(parts) == input_count)
            set_description(
                program, *device,
                json_pack("{sO ss so}", "inputs", parts, "step", "link", "options", json_text(options ? options : "")));
        json_decref(parts);
    }
    bytes_free(&devices);
    return program;
}

void watch_programs(cl_icd_dispatch *table) {
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithIL = create_with_il;
    table->clCreateProgramWithBinary = create_with_binary;
    table->clCreateProgramWithBuiltInKernels = create_with_built_in_kernels;
    table->clSetProgramSpecializationConstant = set_constant;
    table->clBuildProgram = build;
    table->clCompileProgram = compile;
    table->clLinkProgram = link_programs;
}

json_t *store_program(RecordingWriter *writer, const json_t *description) {
    json_t *copy = json_copy((json_t *)description), *value;
    const char *key;
    size_t i;
    json_object_del(copy, "hash");
    json_object_del(copy, "unresolved");
    json_array_foreach(copy, i, value) json_array_set_new(copy, i, store_program(writer, value));
    json_object_foreach(copy, key, value) {
        bool is_part = !strcmp(key, "source") || !strcmp(key, "il") || !strcmp(key, "binary");
        json_object_set_new(
            copy, key,
            is_part ? recording_add_part(writer, (Span){json_string_value(value), json_string_length(value)})
                    : store_program(writer, value));
    }
    return copy;
}

const char *unresolved_include(const json_t *description) {
    const json_t *inputs = json_object_get(description, "inputs");
    const char *operand = text_of(description, "unresolved");
    for (size_t i = 0; !operand && i < json_array_size(inputs); i++)
        operand = unresolved_include(json_array_get(inputs, i));
    return operand;
}
