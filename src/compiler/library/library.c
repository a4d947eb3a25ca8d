// Each link into a module costs a walk over it. So the built-ins gather in a small module of their own, and that is
// linked into the program once.
#include "compiler/library/library.h"

#include "compiler/library/linker.h"

#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <stdio.h>
#include <string.h>

static const char *name_of(LLVMValueRef value) { return LLVMGetValueName2(value, &(size_t){0}); }

static bool has_prefix(LLVMValueRef value, const char *prefix) {
    return !strncmp(name_of(value), prefix, strlen(prefix));
}

static bool is_unresolved(LLVMValueRef function) {
    return LLVMIsDeclaration(function) && LLVMGetFirstUse(function) && !has_prefix(function, "llvm.") &&
           !has_prefix(function, "__weft_") && !has_prefix(function, LIBRARY_PREFIX);
}

static bool exists(const Signature *signature) { return in_archive(signature) || find_rule(signature); }

bool is_builtin(const char *symbol) {
    Signature signature;
    return demangle_builtin(symbol, &signature) && exists(&signature);
}

// The function of the library that does the work of `declaration`, and has its type.
static LLVMValueRef define(LLVMModuleRef library, LLVMValueRef declaration, bool relaxed) {
    Signature signature;
    if (!demangle_builtin(name_of(declaration), &signature)) return NULL;
    Signature quick = signature;
    if (relaxed && snprintf(quick.name, sizeof quick.name, "relaxed_%s", signature.name) < MAX_BUILTIN_NAME &&
        exists(&quick))
        signature = quick;

    LLVMTypeRef type = LLVMGlobalGetValueType(declaration);
    LLVMValueRef function = load_function(library, &signature);
    if (function && LLVMGlobalGetValueType(function) == type) return function;
    Rule *rule = function ? forward_to_archive : find_rule(&signature);
    return rule ? derive_function(library, &signature, type, rule) : NULL;
}

static LLVMValueRef declare_like(LLVMModuleRef module, LLVMValueRef function) {
    LLVMValueRef existing = LLVMGetNamedFunction(module, name_of(function));
    return existing ? existing : LLVMAddFunction(module, name_of(function), LLVMGlobalGetValueType(function));
}

static bool allows_approximation(LLVMValueRef call) {
    return LLVMCanValueUseFastMathFlags(call) && LLVMGetFastMathFlags(call) & LLVMFastMathApproxFunc;
}

static bool bind_calls(LLVMModuleRef library, LLVMValueRef declaration) {
    LLVMValueRef callees[2] = {0};
    for (LLVMUseRef use; (use = LLVMGetFirstUse(declaration));) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!LLVMIsACallInst(call) || LLVMGetCalledValue(call) != declaration) return false;
        bool relaxed = allows_approximation(call);
        if (!callees[relaxed]) {
            LLVMValueRef function = define(library, declaration, relaxed);
            if (!function) return false;
            callees[relaxed] = declare_like(LLVMGetGlobalParent(declaration), function);
        }
        LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, callees[relaxed]);
        LLVMSetInstructionCallConv(call, LLVMCCallConv);
    }
    return true;
}

// When `module` is the library itself, the walk reaches the declarations that loading appends.
static bool bind_module(LLVMModuleRef library, LLVMModuleRef module, Bytes *log) {
    for (LLVMValueRef function = LLVMGetFirstFunction(module), next; function; function = next) {
        bool unresolved = is_unresolved(function);
        if (unresolved && !bind_calls(library, function)) {
            bytes_printf(log, "error: function '%s' is not defined, and is no built-in\n", name_of(function));
            return false;
        }
        next = LLVMGetNextFunction(function);
        if (unresolved) LLVMDeleteFunction(function);
    }
    return true;
}

static void internalise(LLVMValueRef first, LLVMValueRef (*next)(LLVMValueRef)) {
    for (LLVMValueRef value = first; value; value = next(value))
        if (has_prefix(value, LIBRARY_PREFIX)) LLVMSetLinkage(value, LLVMInternalLinkage);
}

bool link_builtins(LLVMModuleRef module, Bytes *log) {
    LLVMModuleRef library = LLVMModuleCreateWithNameInContext("library", LLVMGetModuleContext(module));
    LLVMSetTarget(library, LLVMGetTarget(module));
    LLVMSetModuleDataLayout(library, LLVMGetModuleDataLayout(module));
    if (!bind_module(library, module, log) || !bind_module(library, library, log)) {
        LLVMDisposeModule(library);
        return false;
    }
    if (LLVMLinkModules2(module, library)) {
        bytes_printf(log, "error: the built-in library does not link with this program\n");
        return false;
    }
    internalise(LLVMGetFirstFunction(module), LLVMGetNextFunction);
    internalise(LLVMGetFirstGlobal(module), LLVMGetNextGlobal);
    return true;
}
