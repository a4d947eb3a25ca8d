#include "tools/replay/compare.h"

#include "tools/replay/elements.h"

#include <string.h>

// A run of one memory, as an argument sees it.
typedef struct {
    const char *title;
    const ElementType *type;
    const ImageShape *image; // or NULL
    size_t start, end, origin;
    json_t *argument; // its index, or null
} Window;

typedef struct {
    size_t count, first, worst; // the last two are offsets
    long double error;
} Tally;

static const ElementType *type_of(const Argument *argument, size_t index, const Tolerance *tolerance, size_t size) {
    const ElementType *type = !argument                          ? NULL
                              : argument->kind == ARGUMENT_IMAGE ? element_of_image(&argument->image)
                                                                 : element_named(argument->type);
    const ElementType *usual = element_unknown(size);
    for (uint32_t i = 0; i < tolerance->types.count; i++) {
        const char *rule = tolerance->types.items[i], *equals = strchr(rule, '=');
        const char *whose = equals ? TEXT("%.*s", (int)(equals - rule), rule) : NULL;
        if (!whose)
            usual = element_named(rule);
        else if (argument && (!strcmp(whose, TEXT("%zu", index)) || (argument->name && !strcmp(whose, argument->name))))
            type = element_named(equals + 1);
    }
    return type ? type : usual;
}

static Window window_of(const RecordedLaunch *launch, size_t index, const Tolerance *tolerance) {
    const Argument *argument = &launch->arguments.items[index];
    bool is_pointer = argument->kind == ARGUMENT_POINTER;
    Window window = {
        .title = argument->name ? TEXT("argument %zu (%s)", index, argument->name) : TEXT("argument %zu", index),
        .image = argument->kind == ARGUMENT_IMAGE ? &argument->image : NULL,
        .start = is_pointer ? 0 : argument->offset,
        .end = is_pointer ? launch->memory.items[argument->memory].size : argument->offset + argument->size,
        .origin = argument->offset,
        .argument = json_integer((json_int_t)index)};
    window.type = type_of(argument, index, tolerance, window.end - window.start);
    return window;
}

// Infinite where it is not a number.
static long double error_of(long double actual, long double expected) {
    if (actual == expected || (__builtin_isnan(actual) && __builtin_isnan(expected))) return 0;
    return __builtin_isnan(actual - expected) ? __builtin_infl() : __builtin_fabsl(actual - expected);
}

static bool is_tolerated(const ElementType *type, long double error, long double expected, const Tolerance *tolerance) {
    if (type->kind == UNKNOWN || (tolerance->absolute == 0 && tolerance->relative == 0)) return false;
    bool is_relative = type->kind == REAL && __builtin_isfinite(expected);
    return error <= tolerance->absolute + (is_relative ? tolerance->relative * __builtin_fabsl(expected) : 0);
}

static Tally tally(const Window *window, const char *actual, const char *expected, const Tolerance *tolerance) {
    Tally tally = {0};
    const ElementType *type = window->type;
    for (size_t at = window->start; at < window->end; at += type->size) {
        if (!memcmp(actual + at, expected + at, type->size)) continue;
        long double wanted = element_value(type, expected + at),
                    error = error_of(element_value(type, actual + at), wanted);
        if (is_tolerated(type, error, wanted, tolerance)) continue;
        if (!tally.count++) tally.first = tally.worst = at;
        if (error > tally.error) tally.error = error, tally.worst = at;
    }
    return tally;
}

static const char *place_text(const Window *window, size_t at) {
    const ImageShape *image = window->image;
    ptrdiff_t offset = (ptrdiff_t)(at - window->origin);
    if (!image) return TEXT("[%td]", offset / (ptrdiff_t)window->type->size);
    size_t row = offset / image->row_pitch, column = offset % image->row_pitch;
    return TEXT("channel %zu at (%zu, %zu, %zu)", column % image->element_size / window->type->size,
                column / image->element_size, row % image->extent[1], row / image->extent[1]);
}

static const char *pair_text(const Window *window, size_t at, const char *actual, const char *expected) {
    const ElementType *type = window->type, *real = element_named("float");
    const char *text = TEXT("%s is %s, not %s", place_text(window, at), element_text(type, actual + at),
                            element_text(type, expected + at));
    if (type->kind != UNKNOWN || type->size != real->size) return text;
    return TEXT("%s (as floats %s and %s; see --type)", text, element_text(real, actual + at),
                element_text(real, expected + at));
}

static void compare_elements(const Window *window, const char *actual, const char *expected, const Tolerance *tolerance,
                             json_t *differences) {
    Tally found = tally(window, actual, expected, tolerance);
    if (!found.count) return;
    const ElementType *type = window->type;
    size_t elements = (window->end - window->start) / type->size;
    const char *text = TEXT("%s: %zu of %zu %ss differ; %s", window->title, found.count, elements, type->name,
                            pair_text(window, found.first, actual, expected));
    if (type->kind != UNKNOWN)
        text = TEXT("%s; the largest error is %.3Lg%s%s", text, found.error, found.worst == found.first ? "" : ": ",
                    found.worst == found.first ? "" : pair_text(window, found.worst, actual, expected));
    json_array_append(
        differences, json_pack("{so ss sI sI sI so* so}", "argument", window->argument, "type", type->name, "elements",
                               (json_int_t)elements, "differing", (json_int_t)found.count, "first_byte",
                               (json_int_t)(found.first - window->origin), "largest_error",
                               type->kind == UNKNOWN ? NULL : json_real((double)found.error), "text", json_text(text)));
}

// What lies before the first whole element, or after the last, is compared as bytes.
static void compare_window(Window window, const char *actual, const char *expected, const Tolerance *tolerance,
                           json_t *differences) {
    Window head = window, tail = window;
    head.type = tail.type = element_unknown(1);
    head.end = window.start += (window.origin - window.start) % window.type->size;
    tail.start = window.end -= (window.end - window.start) % window.type->size;
    compare_elements(&head, actual, expected, tolerance, differences);
    compare_elements(&window, actual, expected, tolerance, differences);
    compare_elements(&tail, actual, expected, tolerance, differences);
}

bool compare_memory(const RecordedLaunch *launch, size_t index, const char *actual, const Tolerance *tolerance,
                    json_t *differences) {
    const Memory *memory = &launch->memory.items[index];
    if (!memcmp(actual, memory->after, memory->size)) return true;
    LIST(Window) windows = {0};
    bool is_covered = memory->kind != MEMORY_SHARED;
    for (size_t i = 0; i < launch->arguments.count; i++) {
        const Argument *argument = &launch->arguments.items[i];
        if (!refers_to_memory(argument) || argument->memory != index) continue;
        Window window = window_of(launch, i, tolerance);
        is_covered |= window.end - window.start == memory->size;
        uint32_t same = 0;
        while (same < windows.count &&
               (windows.items[same].start != window.start || windows.items[same].end != window.end))
            same++;
        // Of two arguments that are one buffer, the output usually comes later.
        if (same < windows.count)
            windows.items[same] = window;
        else
            PUSH(&tool_arena, windows, window);
    }
    if (!is_covered || !windows.count) {
        windows.count = 0;
        PUSH(&tool_arena, windows,
             (Window){.title = TEXT("memory %zu", index),
                      .type = type_of(NULL, 0, tolerance, memory->size),
                      .end = memory->size,
                      .argument = json_null()});
    }
    for (uint32_t i = 0; i < windows.count; i++)
        compare_window(windows.items[i], actual, memory->after, tolerance, differences);
    return false;
}
