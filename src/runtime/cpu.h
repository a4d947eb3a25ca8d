// What depends on the instruction set of the host.
#pragma once

#include "abi/cpu_level.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <xmmintrin.h>

enum { CACHE_LINE_BYTES = 64, CPU_NAME_BYTES = 49 };

// False if the CPU is below every level.
bool cpu_best_level(CpuLevel *level);
void cpu_name(char name[CPU_NAME_BYTES]);

// The size of one data cache of level 1 to 3; for a level that the CPU lacks, of the one below.
uint64_t cpu_cache_bytes(unsigned level);

// A counter that runs at a steady rate.
static inline uint64_t cpu_ticks(void) { return __builtin_ia32_rdtsc(); }

static inline void cpu_relax(void) { _mm_pause(); }

// A call of Linux that touches no thread-local storage, not even errno. Its fourth argument is zero.
__attribute__((always_inline)) static inline long cpu_system_call(long number, long first, long second, long third) {
    register long fourth __asm__("r10") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
}

// The floating-point mode, with the exception flags.
typedef unsigned FloatMode;

// Sets round to nearest, denormals kept and exceptions masked, and returns what to restore.
static inline FloatMode cpu_enter_default_float_mode(void) {
    FloatMode before = _mm_getcsr();
    if ((before & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
    return before;
}

static inline void cpu_restore_float_mode(FloatMode mode) {
    if (_mm_getcsr() != mode) _mm_setcsr(mode);
}

// Calls `function` on another stack, whose `top` is aligned to 16 bytes.
void cpu_call_on_stack(void *argument, void (*function)(void *), void *top);

// Leaves the running stack, noting in `from` where it stopped, and goes on where another one did.
void cpu_switch_stack(void **from, void *to);
// Where a new stack has stopped, if it is to go on by calling `function`. That must never return.
void *cpu_prepare_stack(void *top, void (*function)(void));
