#include "runtime/range.h"

#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static const KernelInfo kernel = {.name = "k"};

static uint64_t random_up_to(uint64_t most) { return 1 + random() % most; }

static void chosen_groups_are_uniform_and_wide(void **state) {
    (void)state;
    static const struct {
        uint64_t global[3], local[3];
    } cases[] = {
        {{1 << 20, 1, 1}, {256, 1, 1}}, {{1920, 1080, 1}, {192, 1, 1}}, {{112, 112, 32}, {112, 1, 1}},
        {{256, 1, 1}, {64, 1, 1}},      {{100003, 1, 1}, {1, 1, 1}},    {{4, 4096, 1}, {4, 16, 1}},
        {{60, 1, 1}, {15, 1, 1}},       {{48000, 1, 1}, {192, 1, 1}},   {{16 * 1009, 1, 1}, {16, 1, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Launch launch;
        DeviceRange range = {.work_dim = 3};
        memcpy(range.global_size, cases[i].global, sizeof range.global_size);
        assert_ok(range_resolve(&range, &kernel, 2, &launch));
        assert_memory_equal(launch.local_size, cases[i].local, sizeof launch.local_size);
    }
}

static void check_cut(uint64_t cut, const WorkBox *part, int d, const Launch *launch, const CodeInfo *code) {
    assert_in_range(cut, part->begin[d], part->end[d]);
    assert_true((cut - part->begin[d]) % launch->local_size[d] == 0 ||
                (code->merges_groups && cut % code->tile[d] == 0));
}

static void visit_part(const WorkBox *part, const Launch *launch, const CodeInfo *code, uint8_t *visits) {
    Grid grid = grid_over(part, launch, code, random_up_to(4));
    const uint64_t *size = launch->global_size;
    for (uint64_t cell = 0, cells = volume(grid.count); cell < cells;) {
        unsigned boxes = 0;
        for (uint64_t end = cell + random_up_to(cells - cell); cell < end; boxes++) {
            WorkBox box = grid_take_box(&grid, &cell, end);
            assert_true(cell <= end);
            for (int d = 0; d < 3; d++) {
                assert_true(box.begin[d] < box.end[d]);
                check_cut(box.begin[d], part, d, launch, code);
                check_cut(box.end[d], part, d, launch, code);
            }
            for (uint64_t z = box.begin[2]; z < box.end[2]; z++)
                for (uint64_t y = box.begin[1]; y < box.end[1]; y++)
                    for (uint64_t x = box.begin[0]; x < box.end[0]; x++) visits[(z * size[1] + y) * size[0] + x]++;
        }
        assert_true(boxes <= 5);
    }
}

static void boxes_cover_a_range_once(void **state) {
    (void)state;
    srandom(1); // NOLINT(bugprone-random-generator-seed): failures must repeat
    for (int round = 0; round < 3000; round++) {
        DeviceRange range = {.work_dim = random_up_to(3)};
        CodeInfo code = {.merges_groups = round % 3 == 0, .linear = round % 3 == 1};
        Launch launch;
        for (int d = 0; d < 3; d++) {
            range.global_size[d] = random_up_to(d ? 12 : 200);
            range.local_size[d] = random_up_to(d ? 4 : 20);
            code.tile[d] = 1 << random_up_to(d ? 2 : 6) >> 1;
        }
        assert_ok(range_resolve(&range, &kernel, 2, &launch));
        uint8_t *visits = calloc(volume(launch.global_size), 1);
        WorkBox part;
        for (unsigned i = 0; i < RANGE_PARTS; i++)
            if (range_part(&launch, i, &part)) visit_part(&part, &launch, &code, visits);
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
