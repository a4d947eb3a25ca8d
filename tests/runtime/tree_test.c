// The search tree, against an array of counts.
#include "support/support.h"
#include "util/tree.h"

#include <stdlib.h>

enum { KEYS = 64, NODES = 20000 };

typedef struct {
    TreeNode node;
    int key;
} Record;

static Record records[NODES];

static int compare(const void *key, const TreeNode *node) { return *(const int *)key - ((const Record *)node)->key; }

static int depth_of(const TreeNode *node) {
    if (!node) return 0;
    int left = depth_of(node->children[0]), right = depth_of(node->children[1]);
    return 1 + (left > right ? left : right);
}

static void it_holds_what_was_added_and_not_taken(void **state) {
    (void)state;
    TreeNode *root = NULL;
    int counts[KEYS] = {0};
    unsigned seed = 1;
    for (Record *fresh = records; fresh < records + NODES;) {
        int key = rand_r(&seed) % KEYS;
        assert_int_equal(tree_find(root, &key, compare) != NULL, counts[key] > 0);
        if (rand_r(&seed) % 2) {
            fresh->key = key;
            tree_add(&root, &fresh++->node, &key, compare);
            counts[key]++;
        } else if (counts[key]) {
            assert_int_equal(((Record *)tree_take(&root, &key, compare))->key, key);
            counts[key]--;
        }
    }
    while (root) counts[((Record *)tree_take_any(&root))->key]--;
    for (int key = 0; key < KEYS; key++) assert_int_equal(counts[key], 0);
}

static void rising_and_equal_keys_leave_it_shallow(void **state) {
    (void)state;
    for (int step = 0; step < 2; step++) {
        TreeNode *root = NULL;
        for (int i = 0; i < NODES; i++) {
            records[i].key = i * step;
            tree_add(&root, &records[i].node, &records[i].key, compare);
        }
        assert_in_range(depth_of(root), 15, 80);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_what_was_added_and_not_taken),
        cmocka_unit_test(rising_and_equal_keys_leave_it_shallow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
