// What the parts of the linker share: archive.c loads functions, derive.c builds the others, library.c binds calls.
#pragma once

#include "compiler/library/signature.h"

#include <llvm-c/Core.h>

// The function that is being built, with a builder in its only block.
typedef struct {
    LLVMModuleRef library;
    LLVMBuilderRef builder;
    Signature signature;
    LLVMValueRef args[MAX_BUILTIN_PARAMS];
    unsigned arg_count;
    LLVMTypeRef result;
} Derivation;

// Builds the function's work and returns its result: any value if that is void, and NULL if the types do not fit.
typedef LLVMValueRef Rule(Derivation *derivation);

// The rule that builds a built-in which is not in the archive, or NULL.
Rule *find_rule(const Signature *signature);

// A function of `type` that does the built-in's work, by `rule`.
LLVMValueRef derive_function(LLVMModuleRef library, const Signature *signature, LLVMTypeRef type, Rule *rule);

// The rule that only converts arguments and the result, for a built-in that is in the archive.
LLVMValueRef forward_to_archive(Derivation *derivation);

// Whether the archive has the built-in, under this name or a synonym.
bool in_archive(const Signature *signature);

// The archive's function, which is loaded into `library` on first use; or NULL.
LLVMValueRef load_function(LLVMModuleRef library, const Signature *signature);
