// For the System V calling convention.
#include "arch/arch.h"

// The frame pointer links the two stacks, so debuggers see through it.
__asm__(".pushsection .text\n"
        ".globl arch_call_on_stack\n"
        ".hidden arch_call_on_stack\n"
        ".type arch_call_on_stack, @function\n"
        "arch_call_on_stack:\n"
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
        ".size arch_call_on_stack, . - arch_call_on_stack\n"
        ".popsection");

// A jump, where a return would be mispredicted.
__asm__(".pushsection .text\n"
        ".globl arch_switch_stack\n"
        ".hidden arch_switch_stack\n"
        ".type arch_switch_stack, @function\n"
        "arch_switch_stack:\n"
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
        ".size arch_switch_stack, . - arch_switch_stack\n"
        ".popsection");

// A return address of zero ends a debugger's backtrace.
void *arch_prepare_stack(void *top, void (*function)(void)) {
    struct Frame {
        void *registers[6];
        void (*resume)(void), (*caller)(void);
    } *frame = (struct Frame *)top - 1;
    *frame = (struct Frame){.resume = function};
    return frame;
}
