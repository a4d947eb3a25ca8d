// Answers `to_local` and its kin from the pointer's type, where a cast shows it. Otherwise they test the address
// against the memory of the running group and gang, to which a pointer that another work-item stored may not belong.
//
// Needs: the built-ins are inlined, and no pass has yet merged casts between address spaces.
// Guarantees: if a test of an address is left, the end of the last local variable is not the start of private memory.
#include "compiler/ir/unit.h"

#include <string.h>

// SPACE_GENERIC if it is not known.
static unsigned typed_space(Value address) {
    if (opcode_of(address) != LLVMPtrToInt) return SPACE_GENERIC;
    for (Value pointer = operand(address, 0);; pointer = operand(pointer, 0)) {
        unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
        LLVMOpcode opcode = opcode_of(pointer);
        if (space != SPACE_GENERIC || (opcode != LLVMAddrSpaceCast && opcode != LLVMGetElementPtr)) return space;
    }
}

bool settle_address_spaces(Unit *unit) {
    bool tests_addresses = false;
    EACH_FUNCTION(function, unit->ir.module) {
        EACH_INSTRUCTION(inst, function) {
            if (!is_primitive(inst, PRIMITIVE_ADDRESS_SPACE)) continue;
            unsigned space = typed_space(operand(inst, 0));
            if (space == SPACE_PRIVATE || space == SPACE_GLOBAL || space == SPACE_LOCAL)
                replace(inst, constant_int(unit->ir.i32, space));
            else
                tests_addresses = true;
        }
    }
    if (tests_addresses) reserve_local(unit, 1, 0);
    return true;
}
