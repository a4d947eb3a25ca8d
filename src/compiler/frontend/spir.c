#include "compiler/frontend/spir.h"

#include "compiler/frontend/program.h"

LLVMModuleRef read_spir(Job *job) {
    LLVMModuleRef module = read_bitcode(job, job->request->input, false);
    return module && verify_module(job, module) ? module : NULL;
}
