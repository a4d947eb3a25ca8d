#include "generator/hosts/contents.h"

#include <string.h>

// Each launch has another style, so that whole gangs agree in some, and edge cases abound in others.
typedef enum { STYLE_RANDOM, STYLE_SMALL, STYLE_EXTREME, STYLE_RUNS, STYLE_COUNT } Style;

typedef struct {
    unsigned fraction_bits;
    uint64_t sign, infinity, one, quiet_nan;
} Format;

// The finaliser of SplitMix64.
static uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static Format format_of(size_t size) {
    unsigned bits = size == 2 ? 10 : size == 4 ? 23 : 52;
    uint64_t sign = UINT64_C(1) << (8 * size - 1), infinity = (sign - 1) >> bits << bits;
    return (Format){bits, sign, infinity, infinity >> (bits + 1) << bits, infinity | UINT64_C(1) << (bits - 1)};
}

static uint64_t some_integer(Style style, uint64_t random, size_t size) {
    uint64_t sign = UINT64_C(1) << (8 * size - 1), power = UINT64_C(1) << (random >> 8) % (8 * size);
    const uint64_t extremes[] = {0, 1, -1, sign, sign - 1, sign + 1, power, power - 1};
    return style == STYLE_SMALL ? random % 9 : style == STYLE_EXTREME ? extremes[random % 8] : random;
}

// Of magnitude 1 to 16, with so many bits of fraction.
static uint64_t moderate_real(const Format *f, uint64_t random, unsigned bits) {
    uint64_t magnitude = (random & ((UINT64_C(4) << bits) - 1)) << (f->fraction_bits - bits);
    return (f->one + magnitude) | (random >> 63 ? f->sign : 0);
}

static uint64_t some_real(Style style, uint64_t random, const Format *f) {
    uint64_t any = (random >> 4) % f->infinity;
    const uint64_t extremes[] = {0, 0, 1, f->one, f->infinity - 1, f->infinity, f->quiet_nan, any, any, any};
    if (style == STYLE_EXTREME) return extremes[random % 10] | (random >> 63 ? f->sign : 0);
    return moderate_real(f, random, style == STYLE_SMALL ? 1 : f->fraction_bits);
}

static void shuffle(uint64_t seed, char *data, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
        size_t other = scramble(seed + i) % (i + 1);
        memmove(data + i * size, data + other * size, size);
        memcpy(data + other * size, &i, size);
    }
}

void fill_contents(Line memory, uint64_t seed, char *data, size_t bytes) {
    const char *given = text_of(memory, "data");
    size_t size = number_of(memory, "element"), bound = number_of(memory, "bound");
    bool is_real = has_value(memory, "fill", "real");
    Format format = format_of(size);
    Style style = seed % STYLE_COUNT;
    seed = scramble(seed * MAX_LINES + number_of(memory, "salt"));
    if (given) {
        read_hex(&given, data);
    } else if (has_value(memory, "fill", "permutation")) {
        shuffle(seed, data, bytes / size, size);
    } else {
        for (size_t i = 0; i < bytes / size; i++) {
            uint64_t random = scramble(seed + (style == STYLE_RUNS ? i / 37 : i));
            uint64_t value = is_real ? some_real(style, random, &format) : some_integer(style, random, size);
            if (bound) value %= bound;
            memcpy(data + i * size, &value, size);
        }
    }
}

Digest digest_contents(Line memory, const char *data, size_t bytes) {
    size_t size = number_of(memory, "element");
    bool is_real = has_value(memory, "fill", "real"), is_ordered = !has_value(memory, "check", "unordered");
    Format format = format_of(size);
    Digest digest = {0};
    for (size_t at = 0; at < bytes; at += size) {
        uint64_t value = 0;
        memcpy(&value, data + at, size);
        uint64_t place = is_ordered ? scramble(at) : 0, term = scramble(value + place);
        digest.of_bits += term;
        digest.of_values += is_real && (value & ~format.sign) > format.infinity ? place + 1 : term;
    }
    return digest;
}
