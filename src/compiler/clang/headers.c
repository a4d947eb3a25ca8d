#include "compiler/clang/headers.h"

// clang-format off
static const char base_text[] = {
#embed <opencl-c-base.h>
    , 0};
// clang-format on

Span base_header(void) { return (Span){base_text, sizeof base_text - 1}; }

#define DECLARE "__attribute__((overloadable, convergent)) "

#define WIDTHS_TO_8(X, T, suffix) X(T, suffix) X(T "2", suffix "2") X(T "4", suffix "4") X(T "8", suffix "8")
#define WIDTHS_TO_16(X, T, suffix) WIDTHS_TO_8(X, T, suffix) X(T "16", suffix "16")
#define ALL_WIDTHS(X, T) WIDTHS_TO_16(X, T, "") X(T "3", "")

#define SHUFFLES(T, suffix)                                                                                            \
    DECLARE T " intel_sub_group_shuffle(" T ", uint);\n" DECLARE T " intel_sub_group_shuffle_xor(" T                   \
              ", uint);\n" DECLARE T " intel_sub_group_shuffle_up(" T ", " T ", uint);\n" DECLARE T                    \
              " intel_sub_group_shuffle_down(" T ", " T ", uint);\n"

#define BROADCAST(T, suffix) DECLARE T " intel_sub_group_broadcast(" T ", uint);\n"

#define COLLECTIVE(T, operation)                                                                                       \
    DECLARE T " intel_sub_group_reduce_" operation "(" T ");\n" DECLARE T " intel_sub_group_scan_inclusive_" operation \
              "(" T ");\n" DECLARE T " intel_sub_group_scan_exclusive_" operation "(" T ");\n"

#define NARROW(T)                                                                                                      \
    ALL_WIDTHS(SHUFFLES, T) ALL_WIDTHS(BROADCAST, T) COLLECTIVE(T, "add") COLLECTIVE(T, "min") COLLECTIVE(T, "max")

#define IMAGE_READ(T, suffix, access) DECLARE T " intel_sub_group_block_read" suffix "(" access " image2d_t, int2);\n"
#define IMAGE_WRITE(T, suffix, access)                                                                                 \
    DECLARE "void intel_sub_group_block_write" suffix "(" access " image2d_t, int2, " T ");\n"

#define BLOCKS(Element, T, suffix)                                                                                     \
    DECLARE T " intel_sub_group_block_read" suffix "(const __global " Element " *);\n" DECLARE                         \
              "void intel_sub_group_block_write" suffix "(__global " Element " *, " T                                  \
              ");\n" IMAGE_READ(T, suffix, "__read_only") IMAGE_WRITE(                                                 \
                  T, suffix, "__write_only") "#if __OPENCL_C_VERSION__ >= 200\n" IMAGE_READ(T, suffix, "__read_write") \
                  IMAGE_WRITE(T, suffix, "__read_write") "#endif\n"
#define UCHAR_BLOCKS(T, suffix) BLOCKS("uchar", T, suffix)
#define USHORT_BLOCKS(T, suffix) BLOCKS("ushort", T, suffix)
#define UINT_BLOCKS(T, suffix) BLOCKS("uint", T, suffix)
#define ULONG_BLOCKS(T, suffix) BLOCKS("ulong", T, suffix)

#define CLOCK(scope) DECLARE "ulong clock_read_" scope "(void);\n" DECLARE "uint2 clock_read_hilo_" scope "(void);\n"

// clang-format off
const ExtraHeader extra_headers[] = {
    {"<cl_intel_subgroups>", "intel_sub_group_",
     SHUFFLES("half", "")
     ALL_WIDTHS(SHUFFLES, "int") ALL_WIDTHS(SHUFFLES, "uint") ALL_WIDTHS(SHUFFLES, "float")
     SHUFFLES("long", "") SHUFFLES("ulong", "") SHUFFLES("double", "")
     NARROW("char") NARROW("uchar") NARROW("short") NARROW("ushort")
     WIDTHS_TO_16(UCHAR_BLOCKS, "uchar", "_uc") WIDTHS_TO_16(USHORT_BLOCKS, "ushort", "_us")
     WIDTHS_TO_8(UINT_BLOCKS, "uint", "") WIDTHS_TO_8(UINT_BLOCKS, "uint", "_ui")
     WIDTHS_TO_8(ULONG_BLOCKS, "ulong", "_ul")},
    {"<cl_khr_kernel_clock>", "clock_read_", CLOCK("device") CLOCK("work_group") CLOCK("sub_group")},
    // OpenCL C leaves this word to the program.
    {"<asm>", "undeclared identifier 'asm'", "#define asm __asm__\n"},
};
// clang-format on
