#include "tools/replay/launch.h"

#include "tools/cli/command.h"

#include <string.h>

static bool read_sizes(const json_t *list, size_t count, size_t *sizes) {
    if (json_array_size(list) != count) return false;
    for (size_t i = 0; i < count; i++) {
        if (!json_is_integer(json_array_get(list, i))) return false;
        sizes[i] = json_integer_value(json_array_get(list, i));
    }
    return true;
}

static bool read_range(RecordedLaunch *launch, const json_t *manifest) {
    const json_t *global = json_object_get(manifest, "global"), *local = json_object_get(manifest, "local"),
                 *offset = json_object_get(manifest, "offset");
    size_t count = launch->dimensions = json_array_size(global);
    return count >= 1 && count <= 3 && read_sizes(global, count, launch->global) &&
           (!local || read_sizes(local, count, launch->local)) &&
           (!offset || read_sizes(offset, count, launch->offset));
}

// It must fit in `room` bytes.
static bool read_image(ImageShape *image, const json_t *record, size_t room) {
    *image = (ImageShape){.type = integer_of(record, "type"),
                          .format = {integer_of(record, "order"), integer_of(record, "channel_type")},
                          .element_size = integer_of(record, "element_size"),
                          .row_pitch = integer_of(record, "row_pitch"),
                          .flags = integer_of(record, "flags") & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)};
    const size_t *extent = image->extent;
    if (!read_sizes(json_object_get(record, "extent"), 3, image->extent)) return false;
    return image->element_size && extent[0] && extent[1] && extent[2] &&
           extent[0] <= image->row_pitch / image->element_size && image->row_pitch <= room / extent[1] / extent[2];
}

static bool read_memory(RecordedLaunch *launch, const json_t *record) {
    int kind = text_of(record, "kind") ? choice_index(MEMORY_KINDS, text_of(record, "kind")) : -1;
    Span before = part_of(launch, record, "before");
    Span after = json_object_get(record, "after") ? part_of(launch, record, "after") : before;
    if (kind < 0 || !before.size || before.size != after.size || (json_int_t)before.size != integer_of(record, "size"))
        return false;
    Memory memory = {.kind = kind,
                     .size = before.size,
                     .address = integer_of(record, "address"),
                     .flags = integer_of(record, "flags"),
                     .before = before.data,
                     .after = after.data};
    if (kind == MEMORY_IMAGE && !read_image(&memory.image, json_object_get(record, "image"), memory.size)) return false;
    PUSH(&tool_arena, launch->memory, memory);
    return true;
}

Span value_of(const json_t *record) {
    Bytes bytes = {0};
    bool is_sound = append_unhexed(&bytes, json_object_get(record, "value"));
    Span value = {is_sound ? arena_copy(&tool_arena, bytes.data, bytes.size) : NULL, bytes.size};
    bytes_free(&bytes);
    return value;
}

static bool read_reference(const RecordedLaunch *launch, Argument *argument, const json_t *record) {
    if ((argument->memory = integer_of(record, "memory")) >= launch->memory.count) return false;
    const Memory *memory = &launch->memory.items[argument->memory];
    argument->offset = integer_of(record, "offset");
    if (argument->offset > memory->size || argument->size > memory->size - argument->offset) return false;
    if (argument->kind == ARGUMENT_IMAGE)
        return read_image(&argument->image, json_object_get(record, "image"), argument->size);
    return argument->kind == ARGUMENT_POINTER ? memory->kind == MEMORY_SHARED : memory->kind != MEMORY_IMAGE;
}

static bool read_argument(RecordedLaunch *launch, const json_t *record) {
    int kind = text_of(record, "kind") ? choice_index(ARGUMENT_KINDS, text_of(record, "kind")) : -1;
    if (kind < 0) return false;
    Argument argument = {.kind = kind,
                         .name = text_of(record, "name"),
                         .type = text_of(record, "type"),
                         .size = integer_of(record, "size"),
                         .normalized = json_is_true(json_object_get(record, "normalized")),
                         .addressing = (int)integer_of(record, "addressing"),
                         .filter = (int)integer_of(record, "filter")};
    if (kind == ARGUMENT_VALUE && !(argument.value = value_of(record)).data) return false;
    if (refers_to_memory(&argument) && !read_reference(launch, &argument, record)) return false;
    PUSH(&tool_arena, launch->arguments, argument);
    return true;
}

// Files are written under these paths, so none may lead out of its folder.
static bool stays_inside(const char *path) {
    return path && *path && *path != '/' && !strstr(TEXT("/%s/", path), "/../");
}

static bool is_sound_program(const RecordedLaunch *launch, const json_t *program) {
    const json_t *inputs = json_object_get(program, "inputs"), *item;
    bool is_sound = json_array_size(inputs) || part_of(launch, program, "source").data ||
                    part_of(launch, program, "il").data || part_of(launch, program, "binary").data;
    size_t i;
    json_array_foreach(inputs, i, item) is_sound &= is_sound_program(launch, item);
    json_array_foreach(json_object_get(program, "headers"), i, item) is_sound &=
        text_of(item, "name") && part_of(launch, item, "source").data;
    json_array_foreach(json_object_get(program, "files"), i, item) is_sound &=
        stays_inside(text_of(item, "path")) && part_of(launch, item, "source").data;
    json_array_foreach(json_object_get(program, "folders"), i, item) is_sound &= stays_inside(json_string_value(item));
    json_array_foreach(json_object_get(program, "constants"), i, item) is_sound &= value_of(item).data != NULL;
    return is_sound;
}

const char *read_launch(RecordedLaunch *launch, const char *path) {
    *launch = (RecordedLaunch){.platform = "", .device = "", .driver = ""};
    const char *fault = recording_read(&launch->file, path);
    if (fault) return fault;
    json_t *manifest = launch->file.manifest, *memory, *arguments, *item;
    json_error_t error;
    if (json_unpack_ex(manifest, &error, 0, "{ss s?s s?s s?s so so so sb s?b s?b}", "kernel", &launch->kernel,
                       "platform", &launch->platform, "device", &launch->device, "driver", &launch->driver, "program",
                       &launch->program, "memory", &memory, "arguments", &arguments, "finished", &launch->is_finished,
                       "device_queue", &launch->has_device_queue, "variables", &launch->has_variables))
        return TEXT("its manifest is not valid (%s)", error.text);
    if (!read_range(launch, manifest)) return "its range is not valid";
    if (!is_sound_program(launch, launch->program)) return "its program is not valid";
    size_t i;
    json_array_foreach(memory, i, item) {
        if (!read_memory(launch, item)) return TEXT("its memory %zu is not valid", i);
    }
    json_array_foreach(arguments, i, item) {
        if (!read_argument(launch, item)) return TEXT("its argument %zu is not valid", i);
    }
    return NULL;
}
