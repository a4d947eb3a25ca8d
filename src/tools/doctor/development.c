// What it takes to build a program: the C compiler is asked, since it alone knows where it looks.
#include "tools/common/files.h"
#include "tools/doctor/doctor.h"

// The shell splits $CC and the flags into words, as make would.
static json_t *run_compiler(const void *flags) {
    const char *script = TEXT("${CC:-cc} $CPPFLAGS $LDFLAGS -x c /dev/null %s >/dev/null 2>&1", (const char *)flags);
    // NOLINTNEXTLINE(bugprone-command-processor): the variables are the user's own
    return json_pack("{s:b}", "ok", system(script) == 0);
}

static bool compiles(const Doctor *doctor, const char *flags) {
    return json_is_true(json_object_get(run_isolated(&doctor->isolation, run_compiler, flags).answer, "ok"));
}

void check_development_files(Doctor *doctor) {
    if (!compiles(doctor, "-E")) {
        report(doctor, FINE, "compiler", "There is no C compiler, so the files for building programs were not checked",
               NULL);
        return;
    }
    if (compiles(doctor, "-E -include CL/cl.h"))
        report(doctor, FINE, "headers", "The C compiler finds CL/cl.h", NULL);
    else
        report(doctor, WARNING, "headers", "The C compiler cannot find CL/cl.h. Programs run, but cannot be compiled",
               install_command("opencl-c-headers"));
    if (compiles(doctor, TEXT("-shared -nostdlib -lOpenCL -o %s", shell_quoted(TEXT("%s/linked", temporary_folder())))))
        report(doctor, FINE, "link", "The linker finds libOpenCL.so", NULL);
    else
        report(doctor, WARNING, "link",
               "The linker cannot find libOpenCL.so for -lOpenCL. Programs run, but cannot be linked",
               install_command("ocl-icd-opencl-dev"));
}
