// Stores a local array of vectors or structs as one array for each field. No one else sees local memory, so its layout
// is ours, and work-items that take neighbouring elements then access neighbouring addresses with no shuffle.
//
// Needs: the array is reached only by loads and stores of one size, at a constant place in an element.
// Guarantees: the new layout maps the array's bytes one to one onto bytes that the array owns.
#include "compiler/analysis/pointers.h"
#include "compiler/ir/unit.h"

#include <assert.h>

enum { MAX_FIELDS = 16 };

// Whether the loads and stores in the list are the only way to the root's memory.
static bool list_direct_accesses(const Ir *ir, Value pointer, ValueList *accesses) {
    EACH_USE(use, pointer) {
        Value user = LLVMGetUser(use);
        if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && operand(user, 0) != pointer))
            PUSH(ir->arena, *accesses, user);
        else if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user)
                     ? !list_direct_accesses(ir, user, accesses)
                     : !is_barrier(user))
            return false;
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : a < 0 ? -a : a; }

// The bytes of an element, if every access is to a field of `size` bytes at a constant place in one; else 0.
static int64_t find_element_size(const Ir *ir, const ValueList *accesses, int64_t size) {
    int64_t element = 0;
    for (unsigned i = 0; i < accesses->count; i++) {
        Value access = accesses->items[i];
        Address address = split_address(ir, operand(access, address_operand(access)));
        if ((int64_t)size_of(ir, accessed_type(access)) != size || address.constant % size) return 0;
        for (unsigned t = 0; t < address.terms.count; t++)
            element = common_divisor(element, address.terms.items[t].scale);
    }
    return element > size && element % size == 0 && element / size <= MAX_FIELDS ? element : 0;
}

static Value root_bytes(const Unit *unit, const Root *root) {
    const Ir *ir = &unit->ir;
    if (root->kind != ROOT_LOCAL_ARGUMENT) return constant_int(ir->i64, (int64_t)root->bytes);
    Value address = build_offset(ir, item_param(unit, PARAM_ARGS),
                                 constant_int(ir->i64, (int64_t)(root->offset + offsetof(LocalArgument, size))));
    Value size = LLVMBuildLoad2(ir->builder, ir->i32, address, ""), known = known_argument(unit, size);
    return LLVMBuildZExt(ir->builder, known ? known : size, ir->i64, "");
}

static void move_to_field_array(const Ir *ir, Value access, Value root, int64_t element, Value array_bytes) {
    LLVMBuilderRef b = ir->builder;
    int64_t size = (int64_t)size_of(ir, accessed_type(access));
    Address address = split_address(ir, operand(access, address_operand(access)));
    int64_t within = (address.constant % element + element) % element;
    assert(address.base == root && within % size == 0);
    build_before(ir, access);
    Value offset = LLVMBuildMul(b, array_bytes, constant_int(ir->i64, within / size), "");
    offset = LLVMBuildAdd(b, offset, constant_int(ir->i64, (address.constant - within) / element * size), "");
    for (unsigned t = 0; t < address.terms.count; t++) {
        Term term = address.terms.items[t];
        assert(term.scale % element == 0);
        Value index = LLVMBuildIntCast2(b, term.value, ir->i64, true, "");
        offset =
            LLVMBuildAdd(b, LLVMBuildMul(b, index, constant_int(ir->i64, term.scale / element * size), ""), offset, "");
    }
    LLVMSetOperand(access, address_operand(access), build_offset(ir, root, offset));
    LLVMSetAlignment(access, 1);
}

bool split_local_fields(Unit *unit) {
    const Ir *ir = &unit->ir;
    for (unsigned r = 0; r < unit->roots.count; r++) {
        const Root *root = &unit->roots.items[r];
        Value param = item_param(unit, PARAM_ROOTS + r);
        ValueList accesses = {0};
        if (root->kind != ROOT_LOCAL_ARGUMENT && root->kind != ROOT_LOCAL_VARIABLE) continue;
        if (!list_direct_accesses(ir, param, &accesses) || !accesses.count) continue;
        int64_t size = (int64_t)size_of(ir, accessed_type(accesses.items[0])),
                element = find_element_size(ir, &accesses, size);
        // The last element may be cut short, and an argument has room for the rest only up to its alignment.
        if (!element || (root->kind == ROOT_LOCAL_ARGUMENT ? MAX_ARGUMENT_ALIGNMENT : root->bytes) % element) continue;
        build_before(ir, first_instruction(unit->item));
        Value last = LLVMBuildAdd(ir->builder, root_bytes(unit, root), constant_int(ir->i64, element - 1), "");
        Value count = LLVMBuildUDiv(ir->builder, last, constant_int(ir->i64, element), "");
        Value array_bytes = LLVMBuildMul(ir->builder, count, constant_int(ir->i64, size), "");
        for (unsigned i = 0; i < accesses.count; i++)
            move_to_field_array(ir, accesses.items[i], param, element, array_bytes);
    }
    return true;
}
