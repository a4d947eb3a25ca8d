// What the parts of the SPIR-V reader share.
//
// Each instruction has a row in a table of operations. Its handler takes the operands from a cursor, and checks every
// type before it calls LLVM, which assumes well-typed input. Any failure leaves through spv_fail.
#pragma once

#include "compiler/library/signature.h"
#include "compiler/portable/portable.h"
#include "compiler/spirv/spirv.h"
#include "util/map.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <setjmp.h>
#include <spirv/unified1/spirv.h>

enum { MAX_LANES = 16 };

// Aggregates have no identity in the IR: two types are the same if their LLVM types are.
typedef struct SpvType {
    SpvOp op; // the instruction that declares such a type
    LLVMTypeRef llvm;
    const struct SpvType *element;  // of a vector or array; a pointee, a return type, or the image of a sampled image
    const struct SpvType **members; // of a struct; the parameters of a function
    uint64_t length;                // of a vector, an array or `members`
    uint32_t bits;                  // of a scalar
    TypeKind image;
    SpvAccessQualifier access; // of an image or a pipe
    uint32_t depth;            // of its nesting
    uint64_t nodes, scalars;   // how many types it is spelled with, and how many scalars it holds
} SpvType;

typedef struct {
    const SpvType *type;
    LLVMValueRef llvm;
    bool packed; // a pointer into a packed struct
} SpvValue;

typedef enum {
    DECORATED_SPEC_ID = 1 << 0,
    DECORATED_BUILT_IN = 1 << 1,
    DECORATED_ROUNDING = 1 << 2,
    DECORATED_PACKED = 1 << 3,
    DECORATED_CONSTANT = 1 << 4,
    DECORATED_VOLATILE = 1 << 5,
    DECORATED_RESTRICT = 1 << 6,
    DECORATED_BY_VALUE = 1 << 7,
    DECORATED_NO_WRITE = 1 << 8,
    DECORATED_SATURATED = 1 << 9,
    DECORATED_NO_SIGNED_WRAP = 1 << 10,
    DECORATED_NO_UNSIGNED_WRAP = 1 << 11,
} DecorationFlag;

typedef struct {
    uint32_t flags, spec_id, built_in, rounding, alignment, fast_math, linkage;
    const char *link_name;
} Decorations;

typedef enum {
    ID_UNDEFINED,
    ID_TYPE,
    ID_VALUE,
    ID_BUILT_IN, // a built-in variable
    ID_FUNCTION,
    ID_BLOCK,
    ID_STRING,
    ID_INSTRUCTION_SET,
    ID_OTHER, // one that produces no code
} IdKind;

typedef struct Block Block;

typedef struct Function {
    const SpvType *type;
    LLVMValueRef llvm;
    size_t start, first_line; // the offsets of its OpFunction, and of its first OpLine or 0
    struct Id *id;
    struct Id **params;
    LIST(Block *) blocks;
    LLVMValueRef block_kernel; // if a kernel enqueues it
    LLVMValueRef prologue_end; // the branch that follows its private variables
    Map built_ins;             // its copies of built-in variables
} Function;

typedef struct Id {
    IdKind kind;
    uint32_t constant_depth;
    SpvValue value;     // a type has only `value.type`
    Function *function; // the function itself, or the one that defines a value or a block
    Block *block;
    const char *name, *text; // from OpName; of a string or an instruction set
    Decorations decorations;
    LIST(size_t) modes; // the offsets of an entry point's execution modes
} Id;

typedef struct {
    Arena arena;
    jmp_buf failure;
    Bytes *log;
    const SpirvOptions *options;
    Map ids, grammar, given_constants;

    const uint32_t *words;
    size_t word_count;

    // The current instruction, as offsets of words.
    size_t start, cursor, end;
    SpvOp opcode;
    Id *result;
    const SpvType *type; // of the result
    uint32_t operand_depth;

    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder, prologue;
    const SpvType *boolean, *int32, *int64;

    bool has_memory_model;
    LIST(size_t) entry_points;
    Map argument_notes; // from "KIND.KERNEL" to the rest of the string
    LIST(Function *) functions;
    LIST(Id *) private_symbols;

    Function *function;
    Block *block;
    LIST(Block *) reached;
    LIST(struct Phi *) phis;
    struct Lines *lines;
} Reader;

// A handler returns its result, or NULL if it has none or has defined the result's id itself.
typedef struct Operation {
    uint32_t opcode;
    LLVMValueRef (*read)(Reader *r, const struct Operation *operation);
    int variant;
    const char *name, *pattern; // of a built-in, as spv_call_pattern takes them
} Operation;

typedef struct {
    const Operation *rows;
    size_t count;
} Operations;

#define ROW(op, handler) {.opcode = SpvOp##op, .read = handler}
#define VARIANT(op, handler, which) {.opcode = SpvOp##op, .read = handler, .variant = which}
#define CALL(op, handler, builtin, letters) {.opcode = SpvOp##op, .read = handler, .name = builtin, .pattern = letters}

#define HANDLER(name) LLVMValueRef name(Reader *r, __attribute__((unused)) const Operation *operation)

extern const Operations spv_annotations, spv_types, spv_constants, spv_anywhere, spv_arithmetic, spv_conversions,
    spv_composites, spv_addresses, spv_memory, spv_atomics, spv_control, spv_groups, spv_images, spv_pipes, spv_enqueue;

// ---- reader.c ----
_Noreturn void spv_fail(Reader *r, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define REQUIRE(r, condition, ...) ((condition) ? (void)0 : spv_fail(r, __VA_ARGS__))

static inline const void *spv_key(uint32_t number) { return (const void *)((uintptr_t)number + 1); } // for a Map
const void *spv_text_key(Reader *r, const char *text);
void spv_seek(Reader *r, size_t offset);
void spv_read_results(Reader *r);
void spv_read_instruction(Reader *r);
LLVMValueRef spv_read_constant_operation(Reader *r);
const char *spv_capability_name(Reader *r, uint32_t capability);
HANDLER(spv_ignore);

// ---- operands.c: most of these take the next operand ----
static inline bool spv_more(const Reader *r) { return r->cursor < r->end; }
uint32_t spv_word(Reader *r);
uint64_t spv_literal(Reader *r, const SpvType *type);
const char *spv_string(Reader *r);
Id *spv_id(Reader *r);
Id *spv_defined(Reader *r, IdKind kind);
Id *spv_peek(Reader *r);
const SpvType *spv_type(Reader *r);
SpvValue spv_value(Reader *r);
SpvValue spv_value_of(Reader *r, SpvOp op); // one whose type is declared by `op`
SpvValue spv_lanes_of(Reader *r, SpvOp op); // the same, or a vector of such
LLVMValueRef spv_typed(Reader *r, const SpvType *type);
LLVMValueRef spv_resized(Reader *r, const SpvType *type); // any scalar integer, converted as unsigned
uint64_t spv_constant(Reader *r);
uint32_t spv_alignment(Reader *r); // 0 if it is unknown
void spv_define(Reader *r, IdKind kind);
void spv_define_value(Reader *r, LLVMValueRef value);

// ---- types.c ----
const SpvType *spv_integer_type(Reader *r, unsigned bits);
const SpvType *spv_float_type(Reader *r, unsigned bits);
const SpvType *spv_vector_type(Reader *r, const SpvType *scalar, uint64_t lanes); // the scalar itself for one lane
const SpvType *spv_sized(Reader *r, const SpvType *type);
const SpvType *spv_pointee(Reader *r, const SpvType *pointer);
const SpvType *spv_member(Reader *r, const SpvType *composite, uint64_t index);
void spv_require_result(Reader *r, SpvOp op); // a scalar or a vector of these
uint32_t spv_aligned(Reader *r, const SpvType *type, uint32_t at_least);
static inline SpvValue spv_pair(const SpvType *type, LLVMValueRef llvm) { return (SpvValue){type, llvm, false}; }
static inline const SpvType *spv_scalar(const SpvType *type) {
    return type->op == SpvOpTypeVector ? type->element : type;
}
// Whether OpenCL C has this scalar type. Optimisers also make integers of other widths.
static inline bool spv_is_number(const SpvType *type) { return type->bits >= 8 && !(type->bits & (type->bits - 1)); }
static inline unsigned spv_lanes(const SpvType *type) { return type->op == SpvOpTypeVector ? type->length : 1; }
static inline unsigned spv_space(const SpvType *pointer) { return LLVMGetPointerAddressSpace(pointer->llvm); }
static inline LLVMValueRef spv_int32(Reader *r, uint32_t n) { return LLVMConstInt(r->int32->llvm, n, false); }

// ---- calls.c ----
typedef struct {
    Signature signature;
    LLVMValueRef arguments[MAX_BUILTIN_PARAMS];
} Call;

Call spv_begin_call(Reader *r, const char *name);
ParamType spv_param_type(Reader *r, const SpvType *type, bool is_signed);
void spv_pass(Reader *r, Call *call, SpvValue value, bool is_signed);
void spv_pass_pointer(Call *call, LLVMValueRef pointer, ParamType pointee);
LLVMValueRef spv_finish_call(Reader *r, Call *call, LLVMTypeRef result);
LLVMValueRef spv_call_symbol(Reader *r, const char *symbol, LLVMTypeRef type, LLVMValueRef *arguments, unsigned count);
LLVMValueRef spv_call_plain(Reader *r, const char *symbol, LLVMTypeRef result, LLVMValueRef *arguments, unsigned count);
LLVMValueRef spv_call_pattern(Reader *r, const char *name, const char *pattern);
HANDLER(spv_read_call); // of the row's name and pattern
LLVMValueRef spv_generic_pointer(Reader *r);
const char *spv_type_name(Reader *r, const SpvType *type, bool is_signed); // of a scalar or a vector, in OpenCL C
const char *spv_width_suffix(Reader *r, const SpvType *type);              // the end of that name

// ---- functions.c ----
void spv_read_functions(Reader *r);
LLVMValueRef spv_add_function(Reader *r, const char *name, LLVMTypeRef type);
LLVMAttributeRef spv_attribute(Reader *r, const char *name, uint64_t value);
void spv_mark_by_value(Reader *r, LLVMValueRef function, unsigned index, const SpvType *type, uint32_t alignment);
LLVMValueRef spv_private_variable(Reader *r, LLVMTypeRef type);
LLVMValueRef spv_call_function(Reader *r, LLVMValueRef function, LLVMValueRef *arguments, unsigned count);

// ---- Others ----
void spv_read_body(Reader *r);
void spv_add_block(Reader *r, Function *function);
void spv_add_kernels(Reader *r);
void spv_define_block_kernel(Reader *r, const Function *function);
void spv_link_symbol(Reader *r, Id *id, LLVMValueRef global, bool is_defined);
void spv_name_private_symbols(Reader *r);
void spv_require_free_symbol(Reader *r, const char *name);
LLVMValueRef spv_load_built_in(Reader *r, const Id *variable);
SpvValue spv_built_in_address(Reader *r, const Id *variable);
LLVMValueRef spv_splat(Reader *r, LLVMValueRef scalar, unsigned lanes);
LLVMValueRef spv_gather(Reader *r, const LLVMValueRef *scalars, unsigned lanes);
LLVMValueRef spv_lane(Reader *r, SpvValue value, unsigned lane);
LLVMValueRef spv_relax(Reader *r, LLVMValueRef result);
const char *spv_rounding_suffix(Reader *r, uint32_t mode);
const char *spv_scope_name(Reader *r); // takes an execution scope: "work_group" or "sub_group"
HANDLER(spv_read_extended);
HANDLER(spv_read_variable);

// ---- lines.c ----
HANDLER(spv_read_line);
void spv_begin_lines(Reader *r, const Function *function, LLVMValueRef target);
void spv_clear_line(Reader *r);
void spv_finish_lines(Reader *r);
