// Options, language versions, files and logs.
#include "abi/language.h"
#include "frontend/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL "kernel void k(global int *a) { a[0] = 1; }"

static void assert_holds(const char *condition, const char *options) {
    output_of(build_source(arena_printf(&test_arena, "#if !(%s)\n#error %s\n#endif\n", condition, options), options));
}

static void assert_quiet(const char *source, const char *options) {
    assert_string_equal(build_source(source, options).log.data, "");
}

static void versions_have_their_macros(void **state) {
    (void)state;
    assert_holds("__OPENCL_C_VERSION__ == 120 && __OPENCL_VERSION__ == 310 && __IMAGE_SUPPORT__", "");
    assert_holds("__OPENCL_C_VERSION__ == CL_VERSION_1_0", "-cl-std=CL1.0");
    assert_holds("__OPENCL_C_VERSION__ == CL_VERSION_1_1", "-cl-std=CL1.1");
    assert_holds("__OPENCL_C_VERSION__ == 200 && CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE >= 65536", "-cl-std=CL2.0");
    assert_holds("__OPENCL_C_VERSION__ == 300", "-cl-std=CL3.0");
    assert_holds("__OPENCL_C_VERSION__ == CL_VERSION_3_1 && CL_VERSION_3_1 == 310", "-cl-std=CL3.1");
    assert_holds("__FAST_RELAXED_MATH__ == 1", "-cl-fast-relaxed-math");
    assert_holds("!defined(cl_khr_gl_msaa_sharing) && !defined(cl_amd_media_ops)", "-cl-std=CL3.0");
}

#define AND_FEATURE(name) " && " #name
#define AND_EXTENSION(name, ...) " && " #name

static void every_extension_is_a_macro_in_every_version(void **state) {
    (void)state;
    const char *versions[] = {"-cl-std=CL1.0", "-cl-std=CL1.1", "", "-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CL3.1"};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        assert_holds("1" LANGUAGE_EXTENSIONS(AND_EXTENSION) EXTENSION_FEATURES(AND_FEATURE), versions[i]);
        assert_quiet("#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n" KERNEL, versions[i]);
    }
    assert_quiet("_Pragma(\"OPENCL EXTENSION cl_khr_subgroup_ballot : enable\")" KERNEL, "-Werror");
    assert_refused(build_source("#pragma OPENCL EXTENSION cl_khr_spir : enable\n"
                                "#pragma OPENCL EXTENSION cl_no_such : enable\n",
                                "-Werror"),
                   REPLY_FAILED, "1 error");
    assert_holds("!defined(cl_khr_subgroups) && !defined(cl_amd_media_ops)", "-cl-std=CL2.0");
    assert_holds("1" LANGUAGE_FEATURES(AND_FEATURE), "-cl-std=CL3.0");
}

static void options_may_be_quoted(void **state) {
    (void)state;
    assert_holds("A == 1 && B == 2 && !defined(C)", " -DA\t-D B=2\n-DC -U C ");
    assert_holds("F(2) == 6", "-D F(x)=x*3");
    assert_holds("F(2, 3) == 5", "-D \"F(x, y)=(x + y)\"");
    assert_holds("A == 3 && B == 7 && C == 4", "-DA=\"1 + 2\" -D 'B=3 + 4' -DC=2\\ +\\ 2");
    assert_holds("A == 97 && B == 10 && C == 32", "-DA='a' -DB='\\n' -DC=' '");
    assert_quiet("_Static_assert(sizeof(A) == 3 && sizeof(B) == 4, \"\");", "-DA=\\\"ab\\\" -DB=\"\\\"a b\\\"\"");
}

static void standard_and_vendor_options_are_accepted(void **state) {
    (void)state;
    assert_quiet(KERNEL, "-cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt "
                         "-cl-opt-disable -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations "
                         "-cl-finite-math-only -cl-fast-relaxed-math -cl-uniform-work-group-size -cl-strict-aliasing "
                         "-cl-kernel-arg-info -Werror -g -cl-no-subgroup-ifp -cl-nv-verbose -O3 -fno-bin-source "
                         "-cl-intel-greater-than-4GB-buffer-required -Wno-such-warning");
}

static void bad_options_are_named(void **state) {
    (void)state;
    const char *options[] = {"-frobnicate", "-cl-std=CL2.5", "-I", "-DA=\"b", "-create-library", "-load", "-x"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        assert_refused(build_source(KERNEL, options[i]), REPLY_BAD_OPTIONS, options[i]);
}

static void old_habits_are_warnings(void **state) {
    (void)state;
    const char *source = "__attribute__((no_such)) kernel void k(global int *a) { global float *f = a; f[0] = 1; }";
    Reply reply = build_source(source, "");
    assert_int_equal(reply.status, REPLY_OK);
    assert_contains(reply.log.data, "warning: incompatible pointer types");
    assert_contains(reply.log.data, "warning: unknown attribute");
    assert_quiet(source, "-w");
    assert_quiet("static int f() { register int r = 1; return r; }", "-cl-std=CL1.1");
    assert_refused(build_source(source, "-Werror"), REPLY_FAILED, "error: unknown attribute");
    assert_quiet("inline int f(int x) { return x; } kernel void k(global int *a) { *a = f(*a); }", "-cl-opt-disable");
    assert_quiet("inline __attribute__((noinline)) int f(int x) { return x; }"
                 "kernel void k(global int *a) { *a = f(*a); }",
                 "");
}

static void relaxed_math_keeps_infinities(void **state) {
    (void)state;
    const char *source = "kernel void k(global float *a) { *a = *a < INFINITY ? *a / a[1] : 0; }";
    assert_contains(ir_of(build_source(source, "-cl-fast-relaxed-math")), "fdiv reassoc nnan nsz arcp");
    assert_contains(ir_of(build_source(source, "-cl-finite-math-only")), "fcmp nnan olt");
}

static void errors_have_line_column_and_caret(void **state) {
    (void)state;
    Reply reply = build_source("kernel void k() {\n  int a = b;\n}", "");
    assert_refused(reply, REPLY_FAILED, "<source>:2:11: error: use of undeclared identifier 'b'");
    assert_contains(reply.log.data, "int a = b;\n");
    assert_contains(reply.log.data, "  ^\n");
}

static void sources_work_as_people_save_them(void **state) {
    (void)state;
    assert_quiet("\xef\xbb\xbf// caf\xe9 caf\xc3\xa9\r\n#define A \\\r\n 1\r\n\xef\xbb\xbf" KERNEL "\x1a", "-Werror");
    assert_string_equal(ask((Request){.input = {KERNEL, sizeof KERNEL}}).log.data, "");
    assert_refused(ask((Request){.input = {"\xff\xfek\0e\0", 6}}), REPLY_FAILED, "UTF-16");
    assert_refused(ask((Request){.input = {"k\0e\0r\0", 6}}), REPLY_FAILED, "UTF-16");
    assert_int_equal(binary_of(build_source("", "")).kernel_count, 0);
}

static const Dependency *find_dependency(Reply reply, const char *path) {
    for (uint32_t i = 0; i < reply.dependency_count; i++)
        if (!strcmp(reply.dependencies[i].path, path)) return &reply.dependencies[i];
    fail_msg("%s is no dependency", path);
    return NULL;
}

static void headers_on_disk_are_dependencies(void **state) {
    (void)state;
    char folder[] = "/tmp/weft headers XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = arena_printf(&test_arena, "%s/h.h", folder), *text = "#pragma once\nconstant int one = 1;\n";
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    Request request = {
        .input = text_span("#include <h.h>\n#include \"h.h\"\n" KERNEL),
        .options = arena_printf(&test_arena, "-I missing -I \"%s\"", folder),
        .directory = folder,
    };
    Reply reply = ask(request);
    unlink(path);
    rmdir(folder);
    assert_string_equal(reply.log.data, "");
    assert_true(find_dependency(reply, path)->exists);
    assert_int_equal(find_dependency(reply, path)->hash, content_hash(text_span(text)));
    assert_false(find_dependency(reply, arena_printf(&test_arena, "%s/missing/h.h", folder))->exists);
    assert_refused(ask(request), REPLY_FAILED, "'h.h' file not found");
    assert_refused(build_source("#include \"/dev/zero\"", ""), REPLY_FAILED, "file not found");
}

static void embedded_headers_need_no_disk(void **state) {
    (void)state;
    Attachment headers[] = {
        {.name = "a/b/one.h", .data = text_span("#include \"../two.h\"\n")},
        {.name = "./a/two.h", .data = text_span("#pragma once\nconstant int two = 2;")},
        {.name = "../up.h", .data = text_span("constant int up = 3;")},
    };
    Reply reply = ask((Request){
        .input = text_span("#if !__has_include(\"a/two.h\")\n#error\n#endif\n"
                           "#include <a/b/one.h>\n#include \"a/two.h\"\n#include \"../up.h\"\n"
                           "kernel void k(global int *a) { *a = two + up; }"),
        .options = "-I/usr/include",
        .directory = "/",
        .attachments = headers,
        .attachment_count = COUNT_OF(headers),
    });
    assert_string_equal(reply.log.data, "");
    assert_int_equal(reply.dependency_count, 0);
}

static void only_the_clock_makes_a_build_uncacheable(void **state) {
    (void)state;
    assert_false(build_source(KERNEL, "").uncacheable);
    assert_true(build_source("constant char t[] = __TIME__;", "").uncacheable);
    assert_true(build_source("constant char t[] = T;", "-DT=__DATE__").uncacheable);
}

static void rare_built_ins_are_declared_however_they_are_named(void **state) {
    (void)state;
    Request request = {
        .kind = REQUEST_COMPILE,
        .input = text_span("#define CALL(a, b) a##b\n"
                           "kernel void k(global uint *a) { *a = CALL(intel_sub, _group_shuffle)(*a, 1u) + "
                           "clock_read_device(); }"),
    };
    Reply reply = ask(request);
    assert_string_equal(reply.log.data, "");
    assert_contains(ir_of(reply), "_Z23intel_sub_group_shufflejj");
}

static void programs_may_reuse_the_names_of_built_ins(void **state) {
    (void)state;
    const char *ir = ir_of(build_source(
        SOURCE(
            typedef struct { int v; } Box; constant int step = 2; kernel void early(global int *a) { *a = min(*a, 1); }
            __attribute__((overloadable)) int min(Box a, Box b) { return min(a.v, b.v); }
            __attribute__((overloadable)) long min(long a, long b) { return 7; } uint popcount(uint x);
            uint popcount(uint x) { return popcount((ulong)x); } kernel void k(global int *a, Box b) {
                int clamp = step;
                *a = min(b, b) + min(1L, 2L) + min(1u, 2u) + popcount(1u) + fmax(1.f, clamp);
            }),
        "-Werror"));
    assert_contains(ir, "define dso_local spir_func i64 @_Z3minll");
    assert_contains(ir, "declare spir_func i32 @_Z3minjj");
    assert_contains(ir, "call spir_func i32 @popcount(");
    assert_contains(ir, "declare spir_func i64 @_Z8popcountm");
}

static void debug_information_is_kept_on_request(void **state) {
    (void)state;
    assert_null(strstr(ir_of(build_source(KERNEL, "")), "DILocation"));
    Reply reply = build_source(KERNEL, "-g -cl-opt-disable -s \"my kernel.cl\"");
    assert_contains(ir_of(reply), "DILocalVariable(name: \"a\"");
    assert_contains(ir_of(reply), "filename: \"my kernel.cl\"");
    assert_int_equal(binary_of(reply).flags, BINARY_DEBUG | BINARY_UNOPTIMISED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_have_their_macros),
        cmocka_unit_test(every_extension_is_a_macro_in_every_version),
        cmocka_unit_test(options_may_be_quoted),
        cmocka_unit_test(standard_and_vendor_options_are_accepted),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(old_habits_are_warnings),
        cmocka_unit_test(relaxed_math_keeps_infinities),
        cmocka_unit_test(errors_have_line_column_and_caret),
        cmocka_unit_test(sources_work_as_people_save_them),
        cmocka_unit_test(headers_on_disk_are_dependencies),
        cmocka_unit_test(embedded_headers_need_no_disk),
        cmocka_unit_test(only_the_clock_makes_a_build_uncacheable),
        cmocka_unit_test(rare_built_ins_are_declared_however_they_are_named),
        cmocka_unit_test(programs_may_reuse_the_names_of_built_ins),
        cmocka_unit_test(debug_information_is_kept_on_request),
    };
    return RUN_COMPILER_TESTS(tests);
}
