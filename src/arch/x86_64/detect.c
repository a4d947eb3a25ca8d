#include "arch/arch.h"
#include "arch/x86_64/stream.h"

#include <cpuid.h>
#include <stdlib.h>
#include <string.h>

// The words that say what a CPU has, and which registers the system saves.
enum { LEAF_1_ECX, LEAF_7_EBX, EXTENDED_ECX, XCR0, FEATURE_WORDS };
enum { XCR0_XMM = 1 << 1, XCR0_YMM = 1 << 2, XCR0_MASKS_AND_ZMM = 7 << 5 };

static const InstructionSet sets[] = {
    {"sse4.2", 16, stream_lines_sse42},
    {"avx2", 32, stream_lines_avx2},
    {"avx512", 64, stream_lines_avx512},
};

enum { SET_COUNT = sizeof sets / sizeof *sets };

// What each adds to the one before. They are the levels v2 to v4 of the x86-64 psABI.
static const unsigned added_features[SET_COUNT][FEATURE_WORDS] = {
    {[LEAF_1_ECX] = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B,
     [EXTENDED_ECX] = bit_LAHF_LM},
    {[LEAF_1_ECX] = bit_AVX | bit_FMA | bit_F16C | bit_MOVBE,
     [LEAF_7_EBX] = bit_AVX2 | bit_BMI | bit_BMI2,
     [EXTENDED_ECX] = bit_LZCNT,
     [XCR0] = XCR0_XMM | XCR0_YMM},
    {[LEAF_7_EBX] = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL,
     [XCR0] = XCR0_MASKS_AND_ZMM},
};

static bool has_features(const unsigned *present, const unsigned *wanted) {
    for (unsigned word = 0; word < FEATURE_WORDS; word++)
        if (wanted[word] & ~present[word]) return false;
    return true;
}

// __builtin_cpu_supports finds no features in a CPU whose vendor the C compiler's library does not know.
InstructionSets arch_instruction_sets(void) {
    unsigned present[FEATURE_WORDS] = {0}, a, b, c, d, count = 0;
    __get_cpuid(1, &a, &b, &present[LEAF_1_ECX], &d);
    __get_cpuid_count(7, 0, &a, &present[LEAF_7_EBX], &c, &d);
    __get_cpuid(0x80000001, &a, &b, &present[EXTENDED_ECX], &d);
    if (present[LEAF_1_ECX] & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(present[XCR0]), "=d"(d) : "c"(0));
    while (count < SET_COUNT && has_features(present, added_features[count])) count++;
    return (InstructionSets){sets, SET_COUNT, count};
}

// Hygon's cores are Zen 1. From Zen 4 on, AMD's have AVX-512.
const char *arch_core_family(void) {
    enum { AMD = 0x68747541, HYGON = 0x6f677948 }; // "Auth" and "Hygo"
    const char *named = getenv("WEFT_CORES");
    unsigned a, vendor, c, d;
    if (named) return named;
    __cpuid(0, a, vendor, c, d);
    return (vendor == AMD || vendor == HYGON) && arch_instruction_sets().usable_count < SET_COUNT ? "zen3" : "any";
}

void arch_cpu_name(char name[CPU_NAME_BYTES]) {
    unsigned words[13] = {0};
    for (unsigned i = 0, *at = words; i < 3; i++, at += 4) __get_cpuid(0x80000002 + i, at, at + 1, at + 2, at + 3);
    const char *text = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') length--;
    memcpy(name, text, length);
    name[length] = '\0';
}

// The C library gives the sum over a package, where cores share only a slice of it.
uint64_t arch_cache_bytes(unsigned level) {
    enum { USUAL_FIRST_LEVEL_BYTES = 32 << 10, INSTRUCTION_CACHE = 2, MAX_CACHES = 8 };
    static const unsigned leaves[] = {4, 0x8000001d};
    uint64_t bytes = 0;
    for (size_t l = 0; l < sizeof leaves / sizeof *leaves && !bytes; l++)
        for (unsigned i = 0, a, b, c, d; i < MAX_CACHES && __get_cpuid_count(leaves[l], i, &a, &b, &c, &d) && (a & 31);
             i++)
            if ((a & 31) != INSTRUCTION_CACHE && (a >> 5 & 7) <= level)
                bytes = (uint64_t)((b >> 22) + 1) * ((b >> 12 & 1023) + 1) * ((b & 4095) + 1) * (c + 1);
    return bytes ? bytes : USUAL_FIRST_LEVEL_BYTES;
}
