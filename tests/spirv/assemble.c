#include "assemble.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static const char types[] =
    "%void = OpTypeVoid %bool = OpTypeBool %char = OpTypeInt 8 0 %short = OpTypeInt 16 0 %int = OpTypeInt 32 0\n"
    "%long = OpTypeInt 64 0 %float = OpTypeFloat 32 %int2 = OpTypeVector %int 2 %int4 = OpTypeVector %int 4\n"
    "%long3 = OpTypeVector %long 3 %float4 = OpTypeVector %float 4 %pair = OpTypeStruct %int %int\n"
    "%global = OpTypePointer CrossWorkgroup %int %private = OpTypePointer Function %int\n"
    "%local = OpTypePointer Workgroup %int %generic = OpTypePointer Generic %int\n"
    "%true = OpConstantTrue %bool %false = OpConstantFalse %bool\n";

static void declare_constants(Bytes *constants, const char *text) {
    for (const char *at = text; (at = strchr(at, '%')); at++) {
        char type[8], value[24], name[48];
        if (sscanf(at, "%%%7[a-z]_%23[0-9a-fnpx]", type, value) != 2 || !strstr("char short int long float", type))
            continue;
        snprintf(name, sizeof name, "%%%s_%s =", type, value);
        if (constants->size && strstr(constants->data, name)) continue;
        char *point = strchr(value, 'p');
        if (point) *point = '.';
        if (value[0] == 'n') value[0] = '-';
        if (strcmp(type, "float") != 0 && value[0] == '-') {
            unsigned long long bits = strtoull(value, NULL, 0);
            snprintf(value, sizeof value, "%llu", strcmp(type, "long") ? bits & UINT32_MAX : bits);
        }
        bytes_printf(constants, "%s OpConstant %%%s %s\n", name, type, value);
    }
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static void keep_as_seed(Bytes module) {
    char path[sizeof MODULES_DIR + 32];
    snprintf(path, sizeof path, MODULES_DIR "/%016llx.spv", (unsigned long long)XXH3_64bits(module.data, module.size));
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(module.data, 1, module.size, file), module.size);
    assert_int_equal(fclose(file), 0);
}

Bytes assemble(Parts parts) {
    Bytes rest = {0}, constants = {0}, text = {0}, module = {0};
    bytes_printf(&rest,
                 "%s\n%%signature = OpTypeFunction %%void %%global %s\n%%k = OpFunction %%void None %%signature\n"
                 "%%out = OpFunctionParameter %%global %s\n%%entry = OpLabel %s\n%s OpReturn OpFunctionEnd %s",
                 or_empty(parts.declarations), or_empty(parts.parameter_types), or_empty(parts.parameters),
                 or_empty(parts.body), strstr(or_empty(parts.body), "%r =") ? "OpStore %out %r" : "",
                 or_empty(parts.functions));
    declare_constants(&constants, or_empty(parts.annotations));
    declare_constants(&constants, rest.data);
    bytes_printf(
        &text,
        "OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int8 OpCapability Int16\n"
        "OpCapability Int64 OpCapability GenericPointer %s\n%%std = OpExtInstImport \"OpenCL.std\"\n"
        "OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %%k \"k\"\n%s\n%s%s%s",
        or_empty(parts.capabilities), or_empty(parts.annotations), types, or_empty(constants.data), rest.data);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_4);
    spv_binary binary = NULL;
    spv_diagnostic diagnostic = NULL;
    if (spvTextToBinary(context, text.data, text.size, &binary, &diagnostic)) fail_msg("%s", diagnostic->error);
    bytes_append(&module, binary->code, binary->wordCount * sizeof(uint32_t));
    spvBinaryDestroy(binary);
    spvContextDestroy(context);
    bytes_free(&rest);
    bytes_free(&constants);
    bytes_free(&text);
    keep_as_seed(module);
    return module;
}

Bytes read_module(const char *name) {
    char path[sizeof MODULES_DIR + 64], block[4096];
    snprintf(path, sizeof path, MODULES_DIR "/%s.spv", name);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    Bytes module = {0};
    for (size_t size; (size = fread(block, 1, sizeof block, file));) bytes_append(&module, block, size);
    assert_int_equal(fclose(file), 0);
    return module;
}

cl_program create_program(Bytes module) {
    cl_int status;
    cl_program program = clCreateProgramWithIL(cl.context, module.data, module.size, &status);
    assert_ok(status);
    bytes_free(&module);
    return program;
}

cl_kernel kernel_of(cl_program program, const char *options) {
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) {
        char log[2000] = "";
        clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fail_msg("%s", log);
    }
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    assert_ok(status);
    assert_ok(clReleaseProgram(program));
    return kernel;
}

cl_uint result_of(cl_kernel kernel, size_t count) {
    cl_uint result;
    cl_mem out = new_buffer(256, NULL);
    SET_ARG(kernel, 0, out);
    launch(kernel, count, count);
    read_buffer(out, sizeof result, &result);
    assert_ok(clReleaseMemObject(out));
    assert_ok(clReleaseKernel(kernel));
    return result;
}
