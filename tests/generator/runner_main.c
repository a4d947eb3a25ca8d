// Runs generated kernels on Weft and as plain host code, and compares all that they write.
//
//   runner SOURCE.cl REFERENCE.so < LAUNCHES
//
// It prints "NAME same" or "NAME differs: ..." for each launch. Buffers lie between inaccessible pages.
#include "support/support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    IN_WORDS = 4096,
    COUNTS = 64,
    MAX_GROUP = 256,
    MAX_ITEMS = 4096,
    OWN_WORDS = 8,
    PAGE = 4096,
    STACK_BYTES = 64 << 10
};
enum { OUT, TWIN, IN, COUNTERS, BUFFER_COUNT };
enum { GLOBAL_ID, LOCAL_ID, GROUP_ID, GLOBAL_SIZE, LOCAL_SIZE, GLOBAL_OFFSET };

typedef void ReferenceKernel(uint32_t *, uint32_t *, uint32_t *, uint32_t *, uint32_t *, uint32_t, int32_t);

typedef struct {
    char name[32];
    size_t dimensions, global[3], local[3], offset[3], a, n, overlaps;
} Job;

static Job job;

// ---- The reference ----

static struct {
    ReferenceKernel *kernel;
    uint32_t *buffers[BUFFER_COUNT], shared[MAX_GROUP], exchanged[MAX_GROUP];
    size_t group[3], size[3], count, current;
    ucontext_t scheduler, items[MAX_GROUP];
    bool done[MAX_GROUP];
} reference;

__attribute__((visibility("default"))) size_t reference_query(int what, int d) {
    const size_t *size = reference.size;
    size_t local_id = reference.current / (d > 0 ? size[0] : 1) / (d > 1 ? size[1] : 1) % size[d];
    const size_t answers[] = {[GLOBAL_ID] = job.offset[d] + reference.group[d] * job.local[d] + local_id,
                              [LOCAL_ID] = local_id,
                              [GROUP_ID] = reference.group[d],
                              [GLOBAL_SIZE] = job.global[d],
                              [LOCAL_SIZE] = size[d],
                              [GLOBAL_OFFSET] = job.offset[d]};
    return answers[what];
}

__attribute__((visibility("default"))) void reference_barrier(void) {
    swapcontext(&reference.items[reference.current], &reference.scheduler);
}

__attribute__((visibility("default"))) uint32_t reference_exchange(uint32_t value, uint32_t lane, int sum_below) {
    reference.exchanged[reference.current] = value;
    reference_barrier();
    size_t first = reference.current / 16 * 16;
    uint32_t result = sum_below ? 0 : reference.exchanged[first + lane];
    for (size_t i = first; sum_below && i < first + lane && i < reference.count; i++) result += reference.exchanged[i];
    reference_barrier();
    return result;
}

static void run_item(void) {
    uint32_t **b = reference.buffers;
    reference.kernel(b[OUT], b[job.overlaps ? OUT : TWIN], b[IN], b[COUNTERS], reference.shared, (uint32_t)job.a,
                     (int32_t)job.n);
    reference.done[reference.current] = true;
}

static void run_group(void) {
    static char stacks[MAX_GROUP][STACK_BYTES];
    reference.count = 1;
    for (int d = 0; d < 3; d++) {
        size_t left = job.global[d] - reference.group[d] * job.local[d];
        reference.count *= reference.size[d] = left < job.local[d] ? left : job.local[d];
    }
    for (size_t i = 0; i < reference.count; i++) {
        ucontext_t *item = &reference.items[i];
        getcontext(item);
        item->uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_BYTES};
        item->uc_link = &reference.scheduler;
        makecontext(item, run_item, 0);
        reference.done[i] = false;
    }
    while (!reference.done[0])
        for (reference.current = 0; reference.current < reference.count; reference.current++)
            if (!reference.done[reference.current])
                swapcontext(&reference.scheduler, &reference.items[reference.current]);
}

static void run_reference(void) {
    size_t *g = reference.group;
    for (g[2] = 0; g[2] * job.local[2] < job.global[2]; g[2]++)
        for (g[1] = 0; g[1] * job.local[1] < job.global[1]; g[1]++)
            for (g[0] = 0; g[0] * job.local[0] < job.global[0]; g[0]++) run_group();
}

// ---- Weft ----

static uint32_t *guarded_end(size_t words) {
    char *pages = mmap(NULL, words * sizeof(uint32_t) + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + PAGE, words * sizeof(uint32_t), PROT_READ | PROT_WRITE), 0);
    return (uint32_t *)(pages + PAGE) + words;
}

static void run_on_weft(cl_program program, uint32_t **memory, const size_t *words) {
    cl_int status;
    cl_mem buffers[BUFFER_COUNT];
    cl_kernel kernel = clCreateKernel(program, job.name, &status);
    assert_ok(status);
    for (cl_uint b = 0; b < BUFFER_COUNT; b++) {
        buffers[b] = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, words[b] * sizeof(uint32_t), memory[b], &status);
        assert_ok(status);
        SET_ARG(kernel, b, buffers[b == TWIN && job.overlaps ? OUT : b]);
    }
    cl_uint a = (cl_uint)job.a, n = (cl_uint)job.n;
    assert_ok(clSetKernelArg(kernel, BUFFER_COUNT, MAX_GROUP * sizeof(uint32_t), NULL));
    SET_ARG(kernel, BUFFER_COUNT + 1, a);
    SET_ARG(kernel, BUFFER_COUNT + 2, n);
    assert_ok(clEnqueueNDRangeKernel(cl.queue, kernel, (cl_uint)job.dimensions, job.offset, job.global, job.local, 0,
                                     NULL, NULL));
    assert_ok(clFinish(cl.queue));
    for (int b = 0; b < BUFFER_COUNT; b++) assert_ok(clReleaseMemObject(buffers[b]));
    assert_ok(clReleaseKernel(kernel));
}

static void compare(cl_program program, uint32_t *const *ends) {
    static uint32_t wanted[BUFFER_COUNT][MAX_ITEMS * OWN_WORDS] __attribute__((aligned(16)));
    size_t own = job.global[0] * job.global[1] * job.global[2] * OWN_WORDS;
    const size_t words[BUFFER_COUNT] = {own, own, IN_WORDS, COUNTS};
    uint32_t *memory[BUFFER_COUNT], state = 1;
    for (int b = 0; b < BUFFER_COUNT; b++) {
        memory[b] = ends[b] - words[b];
        reference.buffers[b] = wanted[b];
        for (size_t i = 0; i < words[b]; i++) {
            state = state * 1664525 + 1013904223;
            memory[b][i] = wanted[b][i] = state ^ state >> 15;
        }
    }
    run_reference();
    run_on_weft(program, memory, words);
    for (int b = 0; b < BUFFER_COUNT; b++)
        for (size_t i = 0; i < words[b]; i++)
            if (memory[b][i] != wanted[b][i]) {
                printf("%s differs: word %zu of buffer %d is %#x, not %#x\n", job.name, i, b, memory[b][i],
                       wanted[b][i]);
                return;
            }
    printf("%s same\n", job.name);
}

static bool read_job(void) {
    char line[512], *rest;
    if (!fgets(line, sizeof line, stdin)) return false;
    snprintf(job.name, sizeof job.name, "%s", strtok_r(line, " ", &rest));
    size_t *fields[] = {&job.dimensions, job.global, job.local, job.offset, &job.a, &job.n, &job.overlaps};
    for (size_t f = 0; f < COUNT_OF(fields); f++)
        for (size_t d = 0; d < (f >= 1 && f <= 3 ? 3 : 1); d++) fields[f][d] = strtoull(rest, &rest, 10);
    return true;
}

int main(int argc, char **argv) {
    char *source = NULL;
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    void *library = file ? dlopen(argv[2], RTLD_NOW) : NULL;
    if (!library || getdelim(&source, &(size_t){0}, 0, file) < 0) {
        fprintf(stderr, "usage: runner SOURCE.cl REFERENCE.so < LAUNCHES\n");
        return EXIT_FAILURE;
    }
    fclose(file);
    setlinebuf(stdout);
    open_host(NULL);
    cl_program program = build_program(source, "-cl-std=CL3.0 -w");
    uint32_t *ends[BUFFER_COUNT];
    for (int b = 0; b < BUFFER_COUNT; b++) ends[b] = guarded_end(b == IN ? IN_WORDS : MAX_ITEMS * OWN_WORDS);
    while (read_job()) {
        reference.kernel = (ReferenceKernel *)dlsym(library, job.name);
        compare(program, ends);
    }
    free(source);
    assert_ok(clReleaseProgram(program));
    return close_host(NULL);
}
