#include "devices/cpu/launch/grid.h"

#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static const KernelInfo kernel = {.name = "k"};

static struct _cl_device_id device = {.ops = &(DeviceOps){.choose_group = choose_group},
                                      .capabilities = &(DeviceCapabilities){.max_group_size = MAX_GROUP_SIZE},
                                      .unit_count = 2};

static uint64_t random_up_to(uint64_t most) { return 1 + random() % most; }

static void chosen_groups_are_uniform_and_wide(void **state) {
    (void)state;
    static const struct {
        uint64_t global[3], local[3];
    } cases[] = {
        {{1 << 20, 1, 1}, {256, 1, 1}},  {{1920, 1080, 1}, {192, 1, 1}},   {{112, 112, 32}, {112, 1, 1}},
        {{256, 1, 1}, {64, 1, 1}},       {{100003, 1, 1}, {1, 1, 1}},      {{4, 4096, 1}, {4, 16, 1}},
        {{60, 1, 1}, {15, 1, 1}},        {{3 * 1009, 5, 1}, {1009, 1, 1}}, {{48000, 1, 1}, {192, 1, 1}},
        {{16 * 1009, 1, 1}, {16, 1, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Launch launch;
        DeviceRange range = {.work_dim = 3};
        memcpy(range.global_size, cases[i].global, sizeof range.global_size);
        assert_ok(range_resolve(&range, &kernel, &device, &launch));
        assert_memory_equal(launch.local_size, cases[i].local, sizeof launch.local_size);
    }
}

static CodeInfo random_code(bool merges_groups) {
    return (CodeInfo){.merges_groups = merges_groups,
                      .linear = random() % 2,
                      .tile = {random_up_to(48), random_up_to(4), random_up_to(2)}};
}

static void visit_box(const WorkBox *box, const Launch *launch, const CodeInfo *code, uint8_t *visits) {
    const uint64_t *size = launch->global_size;
    for (int d = 0; d < 3; d++) {
        uint64_t step = code->merges_groups ? code->tile[d] : launch->enqueued_local_size[d];
        assert_true(box->begin[d] < box->end[d] && box->end[d] <= size[d]);
        assert_true(box->begin[d] % step == 0 && (box->end[d] % step == 0 || box->end[d] == size[d]));
        assert_true(code->merges_groups || (box->end[d] - box->begin[d]) % launch->local_size[d] == 0);
    }
    for (uint64_t z = box->begin[2]; z < box->end[2]; z++)
        for (uint64_t y = box->begin[1]; y < box->end[1]; y++)
            for (uint64_t x = box->begin[0]; x < box->end[0]; x++) visits[(z * size[1] + y) * size[0] + x]++;
}

static void visit_slab(const Grid *slab, const Launch *launch, const CodeInfo *code, uint8_t *visits) {
    for (uint64_t cell = 0, cells = volume(slab->count); cell < cells;) {
        uint64_t end = cell + random_up_to(cells - cell);
        for (unsigned boxes = 0; cell < end; boxes++) {
            WorkBox box = grid_take_box(slab, &cell, end);
            assert_true(cell <= end && boxes < 5);
            visit_box(&box, launch, code, visits);
        }
    }
}

// The code changes after every slab that lets it.
static void visit_part(const WorkBox *part, const Launch *launch, bool merges, bool is_uniform, uint8_t *visits) {
    CodeInfo code = random_code(merges), next = random_code(is_uniform ? random() % 2 : merges);
    Grid rest = grid_over(part, launch, &code, random_up_to(4));
    for (bool is_first = true; volume(rest.count); is_first = false) {
        if (!is_first && box_suits(&rest.items, launch, &next)) {
            code = next;
            next = random_code(is_uniform ? random() % 2 : merges);
            rest = grid_over(&rest.items, launch, &code, random_up_to(4));
        }
        Grid slab = grid_take_slab(&rest, random_up_to(volume(rest.count)), launch, is_first ? NULL : &next);
        visit_slab(&slab, launch, &code, visits);
    }
}

static void boxes_cover_a_range_once(void **state) {
    (void)state;
    srandom(1); // NOLINT(bugprone-random-generator-seed): failures must repeat
    for (int round = 0; round < 4000; round++) {
        bool merges = round % 2, is_uniform = round % 4 < 2;
        DeviceRange range = {.work_dim = random_up_to(3)};
        Launch launch;
        for (int d = 0; d < 3; d++) {
            range.local_size[d] = random_up_to(d ? 4 : 20);
            range.global_size[d] = range.local_size[d] * random_up_to(d ? 5 : 20) + (is_uniform ? 0 : random() % 9);
        }
        assert_ok(range_resolve(&range, &kernel, &device, &launch));
        uint8_t *visits = calloc(volume(launch.global_size), 1);
        WorkBox part = {.end = {launch.global_size[0], launch.global_size[1], launch.global_size[2]}};
        for (unsigned i = 0; i < (merges ? 1 : RANGE_PARTS); i++)
            if (merges || range_part(&launch, i, &part)) visit_part(&part, &launch, merges, is_uniform, visits);
        for (uint64_t i = 0; i < volume(launch.global_size); i++) assert_int_equal(visits[i], 1);
        free(visits);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chosen_groups_are_uniform_and_wide),
        cmocka_unit_test(boxes_cover_a_range_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
