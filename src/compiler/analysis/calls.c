// A function stays if its copies would add more than a threshold, which falls until the budget is met. Sizes are found
// from the leaves up, so each function adds at most the threshold, and the total is linear in the source.
#include "compiler/analysis/calls.h"

#include <math.h>

// A call costs about as much as a small function.
enum { CALL_SIZE = 8, SMALL_SIZE = 40, LARGE_SWITCH_SIZE = 300, MAX_SELECTOR_DEPTH = 3 };

static bool is_visible(Value function) {
    return LLVMIsAFunction(function) && !LLVMIsDeclaration(function) &&
           !has_attribute(function, LLVMAttributeFunctionIndex, "cold");
}

static bool names_local_variable(Value value) {
    if (!LLVMIsAConstant(value) || LLVMIsAGlobalValue(value)) return is_local_variable(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (names_local_variable(operand(value, i))) return true;
    return false;
}

static void note_instruction(Callee *callee, Value inst) {
    callee->own_size++;
    callee->has_switch |= LLVMIsASwitchInst(inst) != NULL;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) callee->is_tied |= names_local_variable(operand(inst, i));
    if (!LLVMIsACallInst(inst)) return;
    Primitive primitive = primitive_of(inst);
    callee->is_tied |=
        primitive == PRIMITIVE_LIBRARY_BARRIER || primitive == PRIMITIVE_GROUP_MEMORY || is_sub_group_call(inst);
    callee->asks_literals |= primitive == PRIMITIVE_IS_LITERAL;
    // Only its caller shows the type of the pointer.
    callee->must_go |= primitive == PRIMITIVE_ADDRESS_SPACE;
}

static Callee *visit(Arena *arena, CallGraph *graph, Value function) {
    Callee *callee = map_get(&graph->by_function, function);
    if (callee && !callee->size) graph->recursive = function;
    if (callee) return callee;
    map_put(arena, &graph->by_function, function, callee = NEW(arena, Callee, 1));
    callee->function = function;
    callee->must_go = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    EACH_INSTRUCTION(inst, function) {
        note_instruction(callee, inst);
        if (!LLVMIsACallInst(inst) || !is_visible(LLVMGetCalledValue(inst))) continue;
        Callee *called = visit(arena, graph, LLVMGetCalledValue(inst));
        PUSH(arena, called->sites, inst);
        PUSH(arena, callee->calls, called);
        called->must_go |= LLVMGetCalledFunctionType(inst) != LLVMGlobalGetValueType(called->function);
        callee->is_tied |= called->is_tied;
        callee->asks_literals |= called->asks_literals && !has_prefix(name_of(function), PROGRAM_PREFIX);
    }
    callee->size = callee->own_size;
    PUSH(arena, graph->functions, callee);
    return callee;
}

CallGraph analyse_calls(const Unit *unit) {
    CallGraph graph = {0};
    visit(unit->ir.arena, &graph, unit->item)->must_go = true;
    return graph;
}

static bool is_large_switch(const Callee *callee) { return callee->has_switch && callee->own_size > LARGE_SWITCH_SIZE; }

// Returns the size of all the code.
static double apply_threshold(const CallGraph *graph, double threshold, double largest, bool keeps_switches) {
    double total = 0;
    for (unsigned f = 0; f < graph->functions.count; f++) {
        Callee *callee = graph->functions.items[f];
        callee->size = callee->own_size;
        for (unsigned c = 0; c < callee->calls.count; c++)
            callee->size += callee->calls.items[c]->stays ? CALL_SIZE : callee->calls.items[c]->size;
        bool is_costly =
            callee->size > SMALL_SIZE && callee->size * (callee->sites.count + callee->more_sites - 1) > threshold;
        callee->stays =
            !callee->must_go && !callee->is_tied &&
            (callee->must_stay || is_costly || callee->size > largest || (keeps_switches && is_large_switch(callee)));
        if (callee->stays || !callee->sites.count) total += callee->size;
        if (callee->stays) total += callee->size * callee->copies;
    }
    return total;
}

void choose_inlining(CallGraph *graph, double budget, bool waits_for_selectors) {
    double limit = budget;
    for (unsigned f = 0; f < graph->functions.count; f++) limit += graph->functions.items[f]->own_size;
    if (apply_threshold(graph, INFINITY, INFINITY, false) <= limit) return;
    // LLVM's passes take more than linear time in a function, so a large one stays even if it has one caller.
    double threshold = budget;
    while (apply_threshold(graph, threshold, budget, waits_for_selectors) > limit && threshold >= 1) threshold /= 2;
}

static bool decides_switch(Value value, unsigned depth) {
    EACH_USE(use, value) {
        Value user = LLVMGetUser(use);
        bool follows = LLVMIsACastInst(user) || (LLVMIsABinaryOperator(user) && LLVMIsAConstant(operand(user, 1)));
        if (LLVMIsASwitchInst(user) || (follows && depth < MAX_SELECTOR_DEPTH && decides_switch(user, depth + 1)))
            return true;
    }
    return false;
}

bool selects_case(const Callee *callee, Value site) {
    for (unsigned i = 0; is_large_switch(callee) && i < LLVMGetNumArgOperands(site); i++)
        if (LLVMIsAConstantInt(operand(site, i)) && decides_switch(LLVMGetParam(callee->function, i), 0)) return true;
    return false;
}
