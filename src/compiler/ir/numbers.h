// Arithmetic on constants at compile time.
#pragma once

#include <stdint.h>

static inline int64_t wrapping_add(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }
static inline int64_t wrapping_sub(int64_t a, int64_t b) { return (int64_t)((uint64_t)a - (uint64_t)b); }
static inline int64_t sign_extend(int64_t value, unsigned bits) {
    return bits >= 64 ? value : (int64_t)((uint64_t)value << (64 - bits)) >> (64 - bits);
}
static inline unsigned trailing_zeros(int64_t value) { return value ? (unsigned)__builtin_ctzll(value) : 64; }
static inline unsigned smaller(unsigned a, unsigned b) { return a < b ? a : b; }
static inline uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }
