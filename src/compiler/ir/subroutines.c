#include "compiler/ir/subroutines.h"

#include <string.h>

#define FACTS "weft.facts"

bool is_own_parameter(Value value) {
    return LLVMIsAArgument(value) && is_subroutine(LLVMGetParamParent(value)) && position_of(value) >= PARAM_ROOTS;
}

unsigned parameter_facts(Value value) {
    unsigned length;
    if (!is_own_parameter(value)) return 0;
    LLVMAttributeRef facts =
        LLVMGetStringAttributeAtIndex(LLVMGetParamParent(value), position_of(value) + 1, FACTS, strlen(FACTS));
    return facts ? (unsigned)(*LLVMGetStringAttributeValue(facts, &length) - '@') : 0;
}

void add_parameter_facts(const Ir *ir, Value param, unsigned facts) {
    char letter = (char)('@' + (facts | parameter_facts(param)));
    if (facts & ~parameter_facts(param))
        LLVMAddAttributeAtIndex(LLVMGetParamParent(param), position_of(param) + 1,
                                LLVMCreateStringAttribute(ir->context, FACTS, strlen(FACTS), &letter, 1));
}

static void add_after_callers(Arena *arena, ValueList *bodies, Map *seen, Value function) {
    if (map_get(seen, function) || !is_subroutine(function)) return;
    map_put(arena, seen, function, function);
    EACH_USE(use, function) add_after_callers(arena, bodies, seen, function_of(LLVMGetUser(use)));
    PUSH(arena, *bodies, function);
}

ValueList list_bodies(const Unit *unit) {
    ValueList bodies = {0};
    Map seen = {0};
    PUSH(unit->ir.arena, bodies, unit->item);
    EACH_FUNCTION(function, unit->ir.module) add_after_callers(unit->ir.arena, &bodies, &seen, function);
    return bodies;
}
