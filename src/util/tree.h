// A search tree whose nodes lie within their records, so adding one cannot fail. NULL is the empty tree.
#pragma once

typedef struct TreeNode {
    struct TreeNode *children[2];
} TreeNode;

// Negative, zero or positive, as `key` comes before the node, matches it, or comes after it.
typedef int TreeCompare(const void *key, const TreeNode *node);

// `key` is that of `node`. Several nodes may have one key, and then the other calls take any of them.
void tree_add(TreeNode **root, TreeNode *node, const void *key, TreeCompare *compare);

// Both give NULL if no node matches.
TreeNode *tree_find(TreeNode *root, const void *key, TreeCompare *compare);
TreeNode *tree_take(TreeNode **root, const void *key, TreeCompare *compare);

// Removes some node. NULL if there is none.
TreeNode *tree_take_any(TreeNode **root);
