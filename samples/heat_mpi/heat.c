// The heat equation on a square plate. Each MPI rank has a slab of rows, and trades edge rows with its neighbours.
// usage: mpirun heat_mpi [SIZE [STEPS [PROGRAM_BINARY]]]
#include "sample.h"

#include <dirent.h>
#include <inttypes.h>
#include <mpi.h>
#include <sched.h>
#include <string.h>

enum { MAX_SIZE = 32768, MAX_STEPS = 1000000000, MAX_CHECKED_UPDATES = 1 << 28 };

typedef struct {
    int size, steps, rank, ranks;
} Job;

// The plate and each slab have a border of one cell: the fixed edge, or a neighbour's row.
static size_t pitch(Job job) { return (size_t)job.size + 2; }
static int first_row(Job job, int rank) { return (int)((int64_t)job.size * rank / job.ranks); }
static int row_count(Job job, int rank) { return first_row(job, rank + 1) - first_row(job, rank); }

// Hot squares on a cool plate.
static float *start_rows(Job job, int first, int count) {
    float *cells = calloc(pitch(job) * (count + 2), sizeof *cells);
    CHECK(!cells);
    for (int y = 0; y < count + 2; y++)
        for (int x = 0; x < job.size + 2; x++)
            cells[y * pitch(job) + x] = ((first + y) / 13 + x / 17) % 3 ? 20.0f : 100.0f;
    return cells;
}

static cl_kernel load_kernel(const Sample *sample, const char *binary_file) {
    if (!binary_file) return sample_kernel(sample, "heat_mpi/heat.cl", "advance");
    size_t size;
    cl_int status;
    char *binary = sample_read(binary_file, &size);
    cl_program program = clCreateProgramWithBinary(sample->context, 1, &sample->device, &size,
                                                   (const unsigned char **)&binary, NULL, &status);
    CHECK(status);
    free(binary);
    return sample_build(sample, program, "advance");
}

// On a CPU, mapping a buffer copies nothing, so MPI works on the kernel's own memory.
static void exchange_halos(Job job, const Sample *sample, cl_mem slab) {
    int rows = row_count(job, job.rank), width = (int)pitch(job);
    int above = job.rank ? job.rank - 1 : MPI_PROC_NULL,
        below = job.rank + 1 < job.ranks ? job.rank + 1 : MPI_PROC_NULL;
    cl_int status;
    float *cells = clEnqueueMapBuffer(sample->queue, slab, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      pitch(job) * (rows + 2) * sizeof *cells, 0, NULL, NULL, &status);
    CHECK(status);
    float *top = cells + width, *bottom = cells + pitch(job) * rows;
    MPI_Sendrecv(top, width, MPI_FLOAT, above, 0, bottom + width, width, MPI_FLOAT, below, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(bottom, width, MPI_FLOAT, below, 0, top - width, width, MPI_FLOAT, above, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(clEnqueueUnmapMemObject(sample->queue, slab, cells, 0, NULL, NULL));
}

static float *simulate(Job job, const Sample *sample, cl_kernel kernel) {
    int rows = row_count(job, job.rank);
    size_t bytes = pitch(job) * (rows + 2) * sizeof(float), range[] = {job.size, rows};
    float *cells = start_rows(job, first_row(job, job.rank), rows);
    cl_mem slabs[] = {sample_buffer(sample, CL_MEM_COPY_HOST_PTR, bytes, cells),
                      sample_buffer(sample, CL_MEM_COPY_HOST_PTR, bytes, cells)};
    for (int step = 0; step < job.steps; step++) {
        cl_mem now = slabs[step % 2], next = slabs[1 - step % 2];
        SET_ARG(kernel, 0, now);
        SET_ARG(kernel, 1, next);
        CHECK(clEnqueueNDRangeKernel(sample->queue, kernel, 2, NULL, range, NULL, 0, NULL, NULL));
        exchange_halos(job, sample, next);
    }
    CHECK(clEnqueueReadBuffer(sample->queue, slabs[job.steps % 2], CL_TRUE, 0, bytes, cells, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) CHECK(clReleaseMemObject(slabs[i]));
    return cells;
}

// Prints the CPUs that any thread of this process may run on.
static void print_placement(Job job, cl_device_id device) {
    cpu_set_t all = {0}, one;
    DIR *threads = opendir("/proc/self/task");
    CHECK(!threads);
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread && !sched_getaffinity(thread, sizeof one, &one)) CPU_OR(&all, &all, &one);
    }
    if (threads) closedir(threads);
    cl_uint units;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    printf("Rank %d: %u compute units, threads on CPUs", job.rank, units);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &all)) printf(" %d", cpu);
    putchar('\n');
}

// A sum over cells of their bits and places, so it is the same however the plate is cut.
static uint64_t checksum(Job job, const float *cells, int first, int count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < pitch(job) * count; i++) {
        uint32_t bits;
        memcpy(&bits, &cells[pitch(job) + i], sizeof bits);
        sum += bits * (2 * (pitch(job) * first + i) + 1);
    }
    return sum;
}

static uint64_t checksum_on_host(Job job) {
    float *plates[] = {start_rows(job, 0, job.size), start_rows(job, 0, job.size)};
    size_t down = pitch(job);
    for (int step = 0; step < job.steps; step++) {
        float *now = plates[step % 2], *next = plates[1 - step % 2];
        for (int y = 1; y <= job.size; y++)
            for (size_t i = y * down + 1; i <= y * down + job.size; i++)
                next[i] = (4 * now[i] + now[i - 1] + now[i + 1] + now[i - down] + now[i + down]) * 0.125f;
    }
    uint64_t sum = checksum(job, plates[job.steps % 2], 0, job.size);
    free(plates[0]);
    free(plates[1]);
    return sum;
}

static int run(Job job, const char *binary_file) {
    Sample sample = sample_open(sample_device());
    cl_kernel kernel = load_kernel(&sample, binary_file);
    double start = MPI_Wtime();
    float *cells = simulate(job, &sample, kernel);
    double seconds = MPI_Wtime() - start;
    print_placement(job, sample.device);
    uint64_t mine = checksum(job, cells, first_row(job, job.rank), row_count(job, job.rank)), sum = 0;
    MPI_Reduce(&mine, &sum, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    free(cells);
    CHECK(clReleaseKernel(kernel));
    sample_close(&sample);
    if (job.rank) return EXIT_SUCCESS;
    printf("%d steps on %d x %d cells in %.3f s\nChecksum: %016" PRIx64 "\n", job.steps, job.size, job.size, seconds,
           sum);
    if ((int64_t)job.size * job.size * job.steps <= MAX_CHECKED_UPDATES)
        return sample_verdict(sum != checksum_on_host(job));
    puts("That is too much work to check on the host.");
    return EXIT_SUCCESS;
}

// Returns 0 unless the text is a number from 1 to `most`.
static int number(const char *text, int most) {
    char *end;
    long value = strtol(text, &end, 10);
    return !*end && value > 0 && value <= most ? (int)value : 0;
}

int main(int argc, char **argv) {
    int threading, status = EXIT_FAILURE;
    // The OpenCL driver has threads, but only this one calls MPI.
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    Job job = {.size = argc > 1 ? number(argv[1], MAX_SIZE) : 1024,
               .steps = argc > 2 ? number(argv[2], MAX_STEPS) : 200};
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    if (job.size >= job.ranks && job.steps && argc <= 4)
        status = run(job, argc > 3 ? argv[3] : NULL);
    else if (!job.rank)
        fprintf(stderr,
                "usage: heat_mpi [SIZE [STEPS [PROGRAM_BINARY]]]\nSIZE is from the number of ranks to %d, and STEPS at "
                "least 1.\n",
                MAX_SIZE);
    MPI_Finalize();
    return status;
}
