#include "compiler/portable/graph.h"

#include "compiler/clang/clang.h"

#include <llvm-c/Target.h>

typedef struct {
    Graph *graph;
    GraphNode *node;
    Map seen;
} Scan;

static GraphNode *node_for(Graph *graph, LLVMValueRef global) {
    GraphNode *node = map_get(&graph->nodes, global);
    if (node) return node;
    node = NEW(graph->arena, GraphNode, 1);
    node->global = global;
    map_put(graph->arena, &graph->nodes, global, node);
    return node;
}

static bool first_sight(Scan *scan, LLVMValueRef value) {
    if (map_get(&scan->seen, value)) return false;
    map_put(scan->graph->arena, &scan->seen, value, value);
    return true;
}

static void scan_constant(Scan *scan, LLVMValueRef value) {
    if (!value || !LLVMIsAConstant(value) || LLVMIsAFunction(value)) return;
    bool variable = LLVMIsAGlobalVariable(value);
    if ((!variable && !LLVMGetNumOperands(value)) || !first_sight(scan, value)) return;
    if (variable) PUSH(scan->graph->arena, scan->node->references, node_for(scan->graph, value));
    for (int i = 0; !variable && i < LLVMGetNumOperands(value); i++) scan_constant(scan, LLVMGetOperand(value, i));
}

static void scan_call(Scan *scan, LLVMValueRef call) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee)) {
        scan->node->has_assembly = true;
    } else if (!LLVMIsAFunction(callee)) {
        scan->node->calls_indirectly = true;
    } else if (first_sight(scan, callee)) {
        PUSH(scan->graph->arena, scan->node->calls, node_for(scan->graph, callee));
        PUSH(scan->graph->arena, scan->node->references, node_for(scan->graph, callee));
    }
}

static void scan_node(Graph *graph, GraphNode *node) {
    Scan scan = {.graph = graph, .node = node};
    node->scanned = true;
    if (LLVMIsAGlobalVariable(node->global)) {
        scan_constant(&scan, LLVMGetInitializer(node->global));
        return;
    }
    node->unreadable = !load_body(node->global);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(node->global));
    EACH_INSTRUCTION(instruction, node->global) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
        if (opcode == LLVMAlloca) node->stack_bytes += LLVMABISizeOfType(layout, LLVMGetAllocatedType(instruction));
        if (opcode == LLVMCall || opcode == LLVMCallBr) scan_call(&scan, instruction);
        for (int i = LLVMGetNumOperands(instruction); i--;) scan_constant(&scan, LLVMGetOperand(instruction, i));
    }
}

static void reach(Graph *graph, NodeList *reached, GraphNode *node) {
    if (node->visit != graph->visit) PUSH(graph->arena, *reached, node);
    node->visit = graph->visit;
}

NodeList reachable_from(Graph *graph, LLVMValueRef root) {
    NodeList reached = {0};
    graph->visit++;
    reach(graph, &reached, node_for(graph, root));
    for (uint32_t i = 0; i < reached.count; i++) {
        GraphNode *node = reached.items[i];
        if (!node->scanned) scan_node(graph, node);
        for (uint32_t j = 0; j < node->references.count; j++) reach(graph, &reached, node->references.items[j]);
    }
    return reached;
}

bool was_reached(const Graph *graph, LLVMValueRef global) { return map_get(&graph->nodes, global); }
