#include "os/linux/affinity.h"

#include "util/bytes.h"
#include "util/log.h"
#include "util/numbers.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool next_range(const char **list, unsigned long *first, unsigned long *last) {
    const char *start = *list + (**list == ',');
    char *end;
    *first = *last = strtoul(start, &end, 10);
    if (end == start) return false;
    if (*end == '-') *last = strtoul(end + 1, &end, 10);
    *last = MIN(*last, MAX_CPUS - 1);
    *list = end;
    return true;
}

// A `thread` of 0 is the caller.
static CpuSet mask_of(pid_t thread) {
    CpuSet mask = {0};
    sched_getaffinity(thread, sizeof mask, mask.words);
    return mask;
}

static bool move_to(const CpuSet *set) { return !sched_setaffinity(0, sizeof *set, set->words); }

static void add_cpus(CpuSet *set, CpuSet more) { CPU_OR_S(sizeof *set, set->words, set->words, more.words); }

CpuSet os_present_cpus(void) {
    CpuSet set = mask_of(0);
    add_cpus(&set, mask_of(getpid()));
    return set;
}

// The system leaves out those that are offline or outside the control group's cpuset.
static bool read_named_cpus(const char *list, CpuSet *set) {
    CpuSet own = mask_of(0), named = {0};
    if (!strcasecmp(list, "all")) {
        memset(&named, 0xff, sizeof named);
    } else {
        for (unsigned long cpu, last; next_range(&list, &cpu, &last);)
            for (; cpu <= last; cpu++) add_cpu(&named, cpu);
        if (*list) return false;
    }
    if (!move_to(&named)) return false;
    *set = mask_of(0);
    move_to(&own);
    return true;
}

static CpuSet place_cpus(void *runtime, int place) {
    int (*count_in)(int) = (int (*)(int))dlsym(runtime, "omp_get_place_num_procs"), cpus[MAX_CPUS];
    void (*list)(int, int *) = (void (*)(int, int *))dlsym(runtime, "omp_get_place_proc_ids");
    int count = count_in && list ? count_in(place) : 0;
    CpuSet set = {0};
    if (count > MAX_CPUS) return set;
    if (count) list(place, cpus);
    for (int i = 0; i < count; i++) add_cpu(&set, cpus[i]);
    return set;
}

// GCC's runtime cuts the mask into places as it is loaded, and binds that thread to the first. A thread that is
// elsewhere now has been moved by the application, which is to be followed.
static void add_places(CpuSet *set, void *runtime) {
    int (*count_places)(void) = (int (*)(void))dlsym(runtime, "omp_get_num_places");
    int count = count_places ? count_places() : 0;
    CpuSet first = count ? place_cpus(runtime, 0) : (CpuSet){0}, present = os_present_cpus();
    if (!same_cpus(&first, &present)) return;
    for (int place = 1; place < count; place++) add_cpus(set, place_cpus(runtime, place));
}

// The runtimes of LLVM and Intel would start, and bind the caller, if they were asked for their places. They have
// another call for this purpose, which serves only their own threads.
static void add_cpus_of_runtime(CpuSet *set, void *runtime) {
    int (*unbind)(void) = (int (*)(void))dlsym(runtime, "kmp_set_thread_affinity_mask_initial");
    CpuSet own = mask_of(0);
    if (!unbind) {
        add_places(set, runtime);
    } else if (!unbind()) {
        add_cpus(set, mask_of(0));
        move_to(&own);
    }
}

// Python's wheels load private copies, under names such as libgomp-a34b3233.so.1.
static int note_runtime(struct dl_phdr_info *object, size_t size, void *paths) {
    (void)size;
    const char *path = object->dlpi_name;
    if (strstr(path, "libgomp") || strstr(path, "libomp") || strstr(path, "libiomp"))
        bytes_append(paths, path, strlen(path) + 1);
    return 0;
}

static void add_cpus_of_runtimes(CpuSet *set) {
    Bytes paths = {0};
    dl_iterate_phdr(note_runtime, &paths);
    for (size_t at = 0; at < paths.size; at += strlen(paths.data + at) + 1) {
        void *runtime = dlopen(paths.data + at, RTLD_LAZY | RTLD_NOLOAD);
        if (!runtime) continue;
        add_cpus_of_runtime(set, runtime);
        dlclose(runtime);
    }
    bytes_free(&paths);
}

// This serves for a runtime that cannot be asked, once its threads are spread out.
static void add_cpus_of_threads(CpuSet *set) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return;
    for (const struct dirent *entry; (entry = readdir(threads));)
        add_cpus(set, mask_of((pid_t)strtol(entry->d_name, NULL, 10)));
    closedir(threads);
}

static bool openmp_may_bind(void) {
    const char *policy = getenv("OMP_PROC_BIND");
    if (getenv("KMP_AFFINITY")) return true;
    return policy ? strcasecmp(policy, "false") != 0 : getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY");
}

CpuSet os_usable_cpus(void) {
    CpuSet set = os_present_cpus();
    const char *list = getenv("WEFT_CPUS");
    if (list && *list) {
        if (read_named_cpus(list, &set)) return set;
        log_warning("WEFT_CPUS is \"%s\", not all or a list of usable CPUs such as 0-3,8, so it is ignored", list);
    }
    if (openmp_may_bind()) {
        add_cpus_of_runtimes(&set);
        add_cpus_of_threads(&set);
    }
    return set;
}
