// A treap: a node's priority, a hash of its address, is at least that of its children.
#include "util/tree.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static uint64_t priority(const TreeNode *node) {
    uint64_t hash = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

// Addresses order equal keys, or those would form a list.
static bool comes_after(const TreeNode *node, const void *key, const TreeNode *other, TreeCompare *compare) {
    int order = compare(key, other);
    return order ? order > 0 : (uintptr_t)node > (uintptr_t)other;
}

void tree_add(TreeNode **root, TreeNode *node, const void *key, TreeCompare *compare) {
    while (*root && priority(*root) > priority(node)) root = &(*root)->children[comes_after(node, key, *root, compare)];
    TreeNode **ends[2] = {&node->children[0], &node->children[1]};
    for (TreeNode *rest = *root; rest;) {
        bool is_after = comes_after(node, key, rest, compare);
        *ends[!is_after] = rest;
        ends[!is_after] = &rest->children[is_after];
        rest = rest->children[is_after];
    }
    *ends[0] = *ends[1] = NULL;
    *root = node;
}

static TreeNode **link_to(TreeNode **root, const void *key, TreeCompare *compare) {
    for (int order; *root && (order = compare(key, *root));) root = &(*root)->children[order > 0];
    return root;
}

TreeNode *tree_find(TreeNode *root, const void *key, TreeCompare *compare) { return *link_to(&root, key, compare); }

TreeNode *tree_take(TreeNode **root, const void *key, TreeCompare *compare) {
    return tree_take_any(link_to(root, key, compare));
}

TreeNode *tree_take_any(TreeNode **root) {
    TreeNode *node = *root;
    if (!node) return NULL;
    TreeNode *sides[2] = {node->children[0], node->children[1]};
    while (sides[0] && sides[1]) {
        bool side = priority(sides[1]) > priority(sides[0]);
        *root = sides[side];
        root = &sides[side]->children[!side];
        sides[side] = *root;
    }
    *root = sides[0] ? sides[0] : sides[1];
    return node;
}
