#include "runtime/cpu.h"

#include <cpuid.h>
#include <string.h>
#include <unistd.h>

// The words that say what a CPU has, and which registers the system saves.
enum { LEAF_1_ECX, LEAF_7_EBX, EXTENDED_ECX, XCR0, FEATURE_WORDS };
enum { XCR0_XMM = 1 << 1, XCR0_YMM = 1 << 2, XCR0_MASKS_AND_ZMM = 7 << 5 };

// What each level of the x86-64 psABI adds to the one below.
static const unsigned level_features[CPU_LEVEL_COUNT][FEATURE_WORDS] = {
    [CPU_SSE42] = {[LEAF_1_ECX] = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_CMPXCHG16B,
                   [EXTENDED_ECX] = bit_LAHF_LM},
    [CPU_AVX2] = {[LEAF_1_ECX] = bit_AVX | bit_FMA | bit_F16C | bit_MOVBE,
                  [LEAF_7_EBX] = bit_AVX2 | bit_BMI | bit_BMI2,
                  [EXTENDED_ECX] = bit_LZCNT,
                  [XCR0] = XCR0_XMM | XCR0_YMM},
    [CPU_AVX512] = {[LEAF_7_EBX] = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL,
                    [XCR0] = XCR0_MASKS_AND_ZMM},
};

static bool has_features(const unsigned *present, const unsigned *wanted) {
    for (unsigned word = 0; word < FEATURE_WORDS; word++)
        if (wanted[word] & ~present[word]) return false;
    return true;
}

// __builtin_cpu_supports finds no features in a CPU whose vendor the C compiler's library does not know.
bool cpu_best_level(CpuLevel *level) {
    unsigned present[FEATURE_WORDS] = {0}, a, b, c, d, count = 0;
    __get_cpuid(1, &a, &b, &present[LEAF_1_ECX], &d);
    __get_cpuid_count(7, 0, &a, &present[LEAF_7_EBX], &c, &d);
    __get_cpuid(0x80000001, &a, &b, &present[EXTENDED_ECX], &d);
    if (present[LEAF_1_ECX] & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(present[XCR0]), "=d"(d) : "c"(0));
    while (count < CPU_LEVEL_COUNT && has_features(present, level_features[count])) count++;
    if (count) *level = count - 1;
    return count;
}

void cpu_name(char name[CPU_NAME_BYTES]) {
    unsigned words[13] = {0};
    for (unsigned i = 0, *at = words; i < 3; i++, at += 4) __get_cpuid(0x80000002 + i, at, at + 1, at + 2, at + 3);
    const char *text = (const char *)words + strspn((const char *)words, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') length--;
    memcpy(name, text, length);
    name[length] = '\0';
}

// sysconf gives the sum over a package, where cores share only a slice of it.
uint64_t cpu_cache_bytes(unsigned level) {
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

// The frame pointer links the two stacks, so debuggers see through it.
__asm__(".pushsection .text\n"
        ".globl cpu_call_on_stack\n"
        ".hidden cpu_call_on_stack\n"
        ".type cpu_call_on_stack, @function\n"
        "cpu_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".popsection");

// A jump, where a return would be mispredicted.
__asm__(".pushsection .text\n"
        ".globl cpu_switch_stack\n"
        ".hidden cpu_switch_stack\n"
        ".type cpu_switch_stack, @function\n"
        "cpu_switch_stack:\n"
        ".irp register, rbp, rbx, r12, r13, r14, r15\n"
        "push %\\register\n"
        ".endr\n"
        "mov %rsp, (%rdi)\n"
        "mov %rsi, %rsp\n"
        ".irp register, r15, r14, r13, r12, rbx, rbp\n"
        "pop %\\register\n"
        ".endr\n"
        "pop %rax\n"
        "jmp *%rax\n"
        ".size cpu_switch_stack, . - cpu_switch_stack\n"
        ".popsection");

// A return address of zero ends a debugger's backtrace.
void *cpu_prepare_stack(void *top, void (*function)(void)) {
    struct Frame {
        void *registers[6];
        void (*resume)(void), (*caller)(void);
    } *frame = (struct Frame *)top - 1;
    *frame = (struct Frame){.resume = function};
    return frame;
}
