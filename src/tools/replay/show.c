#include "tools/replay/show.h"

#include "tools/common/files.h"
#include "tools/replay/elements.h"
#include "tools/replay/stage.h"

#include <string.h>

enum { MAX_SHOWN_ELEMENTS = 16 };

static const char *sizes_text(const size_t *sizes, unsigned count) {
    return count == 1 ? TEXT("%zu", *sizes) : TEXT("%zux%s", *sizes, sizes_text(sizes + 1, count - 1));
}

static const char *enum_text(cl_uint value) {
    return constant_name("enum", value) ? constant_name("enum", value) : TEXT("%#x", value);
}

static void show_program(const RecordedLaunch *launch, const json_t *program, int indent) {
    static const char *const forms[] = {"source", "il", "binary"}, *const titles[] = {"source", "IL", "a binary"};
    const char *text = "linked";
    for (unsigned i = 0; i < COUNT_OF(forms); i++) {
        Span part = part_of(launch, program, forms[i]);
        if (part.data) text = TEXT("%s of %s", titles[i], size_text((double)part.size));
    }
    const char *options = text_of(program, "options");
    printf("%*sprogram: %s%s%s\n", indent, "", text, options && *options ? ", with " : "", options ? options : "");
    const json_t *item;
    size_t i;
    json_array_foreach(json_object_get(program, "constants"), i, item)
        printf("%*s  constant %lld: bytes %s\n", indent, "", integer_of(item, "id"), text_of(item, "value"));
    json_array_foreach(json_object_get(program, "headers"), i, item)
        printf("%*s  header: %s\n", indent, "", text_of(item, "name"));
    json_array_foreach(json_object_get(program, "files"), i, item)
        printf("%*s  file: %s\n", indent, "", text_of(item, "path"));
    json_array_foreach(json_object_get(program, "inputs"), i, item) show_program(launch, item, indent + 2);
}

static const char *value_text(const Argument *argument) {
    Span value = argument->value;
    const ElementType *type = element_named(argument->type);
    if (!type || value.size % type->size) type = element_unknown(value.size);
    const char *text = "";
    for (size_t i = 0; i < value.size / type->size; i++) {
        if (i == MAX_SHOWN_ELEMENTS) return TEXT("%s, ... (%zu bytes)", text, value.size);
        text = TEXT("%s%s%s", text, i ? ", " : "", element_text(type, value.data + i * type->size));
    }
    return text;
}

static const char *argument_text(const Argument *argument) {
    const ImageShape *image = &argument->image;
    const char *place =
        TEXT("memory %zu%s", argument->memory, argument->offset ? TEXT(" + %zu", argument->offset) : "");
    switch (argument->kind) {
    case ARGUMENT_VALUE: return value_text(argument);
    case ARGUMENT_SIZE:
        return TEXT("%zu bytes of local memory%s", argument->size, argument->size == sizeof(cl_mem) ? ", or NULL" : "");
    case ARGUMENT_SAMPLER:
        return TEXT("a sampler, %s, %s%s", enum_text(argument->addressing), enum_text(argument->filter),
                    argument->normalized ? ", normalized" : "");
    case ARGUMENT_QUEUE: return "a device queue";
    case ARGUMENT_BUFFER: return TEXT("a buffer of %zu bytes at %s", argument->size, place);
    case ARGUMENT_IMAGE:
        return TEXT("%s of %s, %s, %s, at %s", enum_text(image->type), sizes_text(image->extent, 3),
                    enum_text(image->format.image_channel_order), enum_text(image->format.image_channel_data_type),
                    place);
    default: return TEXT("a pointer to %s", place);
    }
}

void show_launch(const RecordedLaunch *launch) {
    static const char *const kinds[] = {"a buffer", "host memory", "shared memory", "an image"};
    printf("  kernel: %s\n  device: %s (%s %s)\n", launch->kernel, launch->device, launch->platform, launch->driver);
    printf("  range: %s, in groups of %s, from %s\n", sizes_text(launch->global, launch->dimensions),
           *launch->local ? sizes_text(launch->local, launch->dimensions) : "the driver's choice",
           sizes_text(launch->offset, launch->dimensions));
    show_program(launch, launch->program, 2);
    for (uint32_t i = 0; i < launch->arguments.count; i++) {
        const Argument *argument = &launch->arguments.items[i];
        printf("  argument %u%s: %s\n", i,
               argument->type && argument->name ? TEXT(" (%s %s)", argument->type, argument->name) : "",
               argument_text(argument));
    }
    for (uint32_t i = 0; i < launch->memory.count; i++) {
        const Memory *memory = &launch->memory.items[i];
        printf("  memory %u: %s of %s%s\n", i, kinds[memory->kind], size_text((double)memory->size),
               memory->after != memory->before ? ", which the launch changed" : "");
    }
    if (!launch->is_finished) puts("  It has no result: the launch failed, or the program ended during it.");
}

void extract_launch(const RecordedLaunch *launch, const char *folder) {
    make_private_folder(folder);
    write_program(launch, launch->program, folder);
    const char *path = TEXT("%s/manifest.json", folder);
    FILE *out = create_file(path);
    print_json(out, launch->file.manifest);
    close_file(out, path);
    for (uint32_t i = 0; i < launch->memory.count; i++) {
        const Memory *memory = &launch->memory.items[i];
        write_file(TEXT("%s/memory%u.before", folder, i), (Span){memory->before, memory->size});
        if (memory->after != memory->before)
            write_file(TEXT("%s/memory%u.after", folder, i), (Span){memory->after, memory->size});
    }
}
