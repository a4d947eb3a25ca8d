// Which functions and variables each one refers to.
#pragma once

#include "compiler/portable/portable.h"
#include "util/map.h"

typedef struct GraphNode GraphNode;
typedef LIST(GraphNode *) NodeList;

struct GraphNode {
    LLVMValueRef global;
    NodeList calls;      // the functions that it calls
    NodeList references; // those, and the variables that it names; a function's address does not count
    uint64_t stack_bytes;
    bool calls_indirectly, has_assembly, unreadable;
    bool scanned;
    uint32_t visit; // the last search that reached it
    uint32_t mark;  // for the graph's user
};

typedef struct {
    Arena *arena;
    Map nodes;
    uint32_t visit;
} Graph;

// `root` and all that it refers to, at any depth. The bodies of lazily loaded functions are read on the way.
NodeList reachable_from(Graph *graph, LLVMValueRef root);

// Whether a search has reached it.
bool was_reached(const Graph *graph, LLVMValueRef global);
