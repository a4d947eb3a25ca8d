#include "compiler/driver/alone.h"

#include "compiler/ir/item.h"

#include <string.h>

static const char *const standard_names[PARAM_ROOTS] = {
    "launch", "args", "local", "scratch", "private", "group0", "group1", "group2", "x", "y", "z", "lane", "gang_size",
};

static unsigned standard_index(Value param) {
    unsigned index = 0;
    while (index < PARAM_ROOTS && strcmp(name_of(param), standard_names[index]) != 0) index++;
    return index;
}

static Root root_for(const Unit *unit, Value function, unsigned param) {
    unsigned argument = unit->roots.count;
    bool is_local = has_prefix(name_of(LLVMGetParam(function, param)), "local");
    return (Root){.kind = is_local ? ROOT_LOCAL_VARIABLE : ROOT_BUFFER,
                  .bytes = argument < SIZED_ARGUMENTS ? unit->key->buffer_bytes[argument] : 0,
                  .distinct = is_local || has_attribute(function, param + 1, "noalias"),
                  .argument = argument};
}

bool adopt_item(Unit *unit) {
    Value function = LLVMGetNamedFunction(unit->ir.module, unit->request->kernel->name);
    if (!function || LLVMIsDeclaration(function)) return refuse(unit, "the file does not define it");
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (standard_index(LLVMGetParam(function, i)) == PARAM_ROOTS)
            PUSH(unit->ir.arena, unit->roots, root_for(unit, function, i));
    retarget_module(unit);
    declare_item(unit);
    for (unsigned i = 0, root = PARAM_ROOTS; i < LLVMCountParams(function); i++) {
        Value param = LLVMGetParam(function, i);
        Value standard = item_param(unit, standard_index(param) < PARAM_ROOTS ? standard_index(param) : root++);
        if (LLVMTypeOf(standard) != LLVMTypeOf(param)) return refuse(unit, "%%%s has the wrong type", name_of(param));
        LLVMReplaceAllUsesWith(param, standard);
        LLVMSetValueName2(standard, name_of(param), strlen(name_of(param)));
    }
    move_blocks(function, unit->item);
    LLVMDeleteFunction(function);
    for (unsigned d = 0; d < 3; d++) unit->extent[d] = unit->key->local_size[d];
    return true;
}
