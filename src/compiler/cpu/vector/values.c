// The forms in which the emitter holds a value, and the conversions between them.
#include "compiler/cpu/vector/emitter.h"

static Type offset_type(const Emitter *e, Type type) { return is_pointer(type) ? e->ir->i64 : type; }

static Value add_offset(const Emitter *e, Value base, Value offset) {
    if (LLVMIsNull(offset)) return base;
    return is_pointer(element_type(LLVMTypeOf(base))) ? build_offset(e->ir, base, offset)
                                                      : LLVMBuildAdd(e->builder, base, offset, "");
}

Value lane_value(Emitter *e, Value value, unsigned lane) {
    Type type = LLVMTypeOf(value);
    if (LLVMIsAConstant(value)) return LLVMIsUndef(value) && is_element(type) ? LLVMConstNull(type) : value;
    const Facts *facts = facts_of(e->plan, value);
    const Layout *layout = facts->shape.layout;
    if (is_constant_shape(facts->shape)) return constant_int(type, known_part(facts->shape, lane));
    if (!facts->leaders)
        return LLVMBuildExtractElement(e->builder, vector_value(e, value, lane / e->gang->lanes),
                                       constant_int(e->ir->i32, lane % e->gang->lanes), "");
    Value leader = facts->leaders[layout->class_of[lane]];
    return layout->flat ? leader
                        : add_offset(e, leader, constant_int(offset_type(e, type), offset_from_leader(layout, lane)));
}

Value lane_address(Emitter *e, Value pointer, unsigned lane) {
    if (!LLVMIsAGetElementPtrInst(pointer) || is_held_as_scalars(e->plan, pointer)) return lane_value(e, pointer, lane);
    Value base = lane_address(e, operand(pointer, 0), lane);
    return build_offset(e->ir, base, lane_value(e, operand(pointer, 1), lane));
}

static Value compose(Emitter *e, const Facts *facts, Type type, unsigned part) {
    const Layout *layout = facts->shape.layout;
    unsigned lanes = e->gang->lanes, first = part * lanes;
    Value offsets[MAX_GANG_SIZE], vector = NULL;
    bool constant = is_constant_shape(facts->shape);
    uint64_t done = 0;
    for (unsigned i = 0; i < lanes && !constant; i++) {
        if (done >> i & 1) continue;
        int picks[MAX_GANG_SIZE];
        for (unsigned j = 0; j < lanes; j++) {
            bool same = layout->class_of[first + j] == layout->class_of[first + i];
            done |= (uint64_t)same << j;
            picks[j] = (int)(same ? lanes + j : j);
        }
        Value leader = splat(e->ir, facts->leaders[layout->class_of[first + i]], lanes);
        vector = vector ? shuffle(e->ir, vector, leader, picks, lanes) : leader;
    }
    if (layout->flat && !constant) return vector;
    for (unsigned i = 0; i < lanes; i++)
        offsets[i] = constant_int(offset_type(e, type), constant ? known_part(facts->shape, first + i)
                                                                 : offset_from_leader(layout, first + i));
    return constant ? LLVMConstVector(offsets, lanes) : add_offset(e, vector, LLVMConstVector(offsets, lanes));
}

Value vector_value(Emitter *e, Value value, unsigned part) {
    if (LLVMIsAConstant(value)) return splat(e->ir, lane_value(e, value, 0), e->gang->lanes);
    Facts *facts = facts_of(e->plan, value);
    part = facts->shape.layout->twin[part];
    if (!is_held_as_scalars(e->plan, value)) return facts->vectors[part];
    // What was composed in another block need not dominate this one.
    if (facts->vectors_made_in != LLVMGetInsertBlock(e->builder)) {
        facts->vectors = NEW(e->ir->arena, Value, e->gang->parts);
        facts->vectors_made_in = LLVMGetInsertBlock(e->builder);
    }
    if (!facts->vectors[part]) facts->vectors[part] = compose(e, facts, LLVMTypeOf(value), part);
    return facts->vectors[part];
}

unsigned held_count(const Gang *gang, Shape shape, Type type) {
    if (is_constant_shape(shape)) return 0;
    return is_scalar(gang, shape.layout, type) ? shape.layout->class_count : gang->parts;
}

Type held_type(const Gang *gang, Shape shape, Type type, unsigned index) {
    if (is_scalar(gang, shape.layout, type)) return type;
    return shape.layout->twin[index] == index ? LLVMVectorType(type, gang->lanes) : NULL;
}

Value *define(Emitter *e, Value inst) {
    Facts *facts = facts_of(e->plan, inst);
    Value **held = is_held_as_scalars(e->plan, inst) ? &facts->leaders : &facts->vectors;
    if (!*held) *held = NEW(e->ir->arena, Value, held_count(e->gang, facts->shape, LLVMTypeOf(inst)));
    return *held;
}

void define_from_vectors(Emitter *e, Value inst, const Value *vectors) {
    Shape shape = shape_of(e->plan, inst);
    Value *held = define(e, inst);
    bool scalar = is_held_as_scalars(e->plan, inst);
    for (unsigned i = 0; i < held_count(e->gang, shape, LLVMTypeOf(inst)); i++) {
        unsigned lanes = e->gang->lanes, lane = scalar ? shape.layout->leader[i] : i * lanes;
        if (!in_batch(e, lane / lanes)) continue;
        held[i] = scalar ? LLVMBuildExtractElement(e->builder, vectors[lane / lanes],
                                                   constant_int(e->ir->i32, lane % lanes), "")
                         : vectors[i];
    }
}

void assign(Emitter *e, const Value *variables, Shape shape, Value value, const Mask *blend) {
    Type type = LLVMTypeOf(value);
    bool scalar = is_scalar(e->gang, shape.layout, type);
    for (unsigned i = 0; i < held_count(e->gang, shape, type); i++) {
        if (!variables[i]) continue;
        unsigned lane = scalar ? shape.layout->leader[i] : i * e->gang->lanes;
        Value mask = blend ? blend->part[lane / e->gang->lanes] : NULL;
        if (mask && LLVMIsNull(mask)) continue;
        Value new = scalar ? lane_value(e, value, lane) : vector_value(e, value, i);
        if (mask && !is_full(mask)) {
            if (scalar)
                mask = LLVMBuildExtractElement(e->builder, mask, constant_int(e->ir->i32, lane % e->gang->lanes), "");
            new = LLVMBuildSelect(e->builder, mask, new, LLVMBuildLoad2(e->builder, LLVMTypeOf(new), variables[i], ""),
                                  "");
        }
        LLVMBuildStore(e->builder, new, variables[i]);
    }
}

void define_from_variables(Emitter *e, Value inst, const Value *variables) {
    Shape shape = shape_of(e->plan, inst);
    Value *held = define(e, inst);
    for (unsigned i = 0; i < held_count(e->gang, shape, LLVMTypeOf(inst)); i++)
        if (variables[i])
            held[i] = LLVMBuildLoad2(e->builder, held_type(e->gang, shape, LLVMTypeOf(inst), i), variables[i], "");
}
