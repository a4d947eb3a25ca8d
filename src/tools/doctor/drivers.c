// Finds the drivers as a loader would, and loads each one alone.
#include "abi/binary.h"
#include "os/library.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/common/text.h"
#include "tools/doctor/doctor.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

typedef struct {
    const char *library;
    const char *file, *variable; // one of them names the library
} DriverEntry;

// Drivers that are often installed without their .icd file, above all in containers.
static const struct {
    const char *name, *library;
} known_drivers[] = {
    {"nvidia", "libnvidia-opencl.so.1"},
    {"amdocl64", "/opt/rocm/lib/libamdocl64.so"},
    {"intel", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"},
    {"intel64", "/opt/intel/oneapi/compiler/latest/lib/libintelocl.so"},
};

static const struct {
    const char *library, *package;
} known_packages[] = {
    {"libtbb.so.12", "libtbb12"},     {"libtbbmalloc.so.2", "libtbbmalloc2"},
    {"libnuma.so.1", "libnuma1"},     {"libtinfo.so.5", "libtinfo5"},
    {"libxml2.so.2", "libxml2"},      {"libz.so.1", "zlib1g"},
    {"libhwloc.so.15", "libhwloc15"}, {"libstdc++.so.6", "libstdc++6"},
};

// The variables with which drivers hide devices.
static const struct {
    const char *variable, *driver;
} device_filters[] = {
    {"CUDA_VISIBLE_DEVICES", "nvidia"}, {"GPU_DEVICE_ORDINAL", "amdocl"}, {"ROCR_VISIBLE_DEVICES", "amdocl"},
    {"ZE_AFFINITY_MASK", "igdrcl"},     {"POCL_DEVICES", "pocl"},         {"RUSTICL_ENABLE", "Rusticl"},
};

static json_t *probe_presence(const void *library) {
    return json_pack("{s:b}", "loads", os_open_library(library, true) != NULL);
}

static json_t *probe_driver(const void *name) {
    void *library = os_open_library(name, false);
    if (!library) return json_pack("{s:o}", "load_error", json_text(os_library_error()));
    void *(*find)(const char *) = os_find_symbol(library, "clGetExtensionFunctionAddress");
    __typeof__(clGetPlatformIDs) *list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    json_t *found = json_array();
    if (!list) return json_object();
    cl_uint count = 0;
    if (list(0, NULL, &count) != CL_SUCCESS) count = 0;
    cl_platform_id *platforms = NEW(&tool_arena, cl_platform_id, count);
    if (count && list(count, platforms, NULL) != CL_SUCCESS) count = 0;
    // A driver that is only for cl_khr_icd 2.0 leaves its dispatch table empty.
    void *(*lookup)(cl_platform_id, const char *) = find("clIcdGetFunctionAddressForPlatformKHR");
    for (cl_uint i = 0; i < count; i++) {
        const cl_icd_dispatch *table = *(const cl_icd_dispatch **)platforms[i];
        cl_icd_dispatch api = {.clGetPlatformInfo = table->clGetPlatformInfo,
                               .clGetDeviceIDs = table->clGetDeviceIDs,
                               .clGetDeviceInfo = table->clGetDeviceInfo};
        if (lookup && !api.clGetPlatformInfo)
            api = (cl_icd_dispatch){.clGetPlatformInfo = lookup(platforms[i], "clGetPlatformInfo"),
                                    .clGetDeviceIDs = lookup(platforms[i], "clGetDeviceIDs"),
                                    .clGetDeviceInfo = lookup(platforms[i], "clGetDeviceInfo")};
        Devices devices = {0};
        const char *platform = add_devices(&devices, &api, platforms[i]);
        json_array_append(found, json_pack("{s:o, s:i}", "name", json_text(platform), "devices", devices.count));
    }
    return json_pack("{s:o}", "platforms", found);
}

static const char *entry_name(DriverEntry entry) { return entry.file ? entry.file : entry.variable; }

static const char *write_command(const char *file, const char *library) {
    return TEXT("printf '%%s\\n' %s | %s", shell_quoted(library),
                as_owner_of(file, TEXT("tee %s", shell_quoted(file))));
}

static const char *register_command(const char *folder, const char *name, const char *library) {
    const char *write = write_command(TEXT("%s/%s.icd", folder, name), library);
    return !os_file_status(folder).exists
               ? TEXT("%s && %s", as_owner_of(folder, TEXT("mkdir -p %s", shell_quoted(folder))), write)
               : write;
}

// Loaders read only files whose names end in .icd.
static const char *disable_command(DriverEntry entry) {
    if (!entry.file) return TEXT("unset %s", entry.variable);
    return as_owner_of(entry.file,
                       TEXT("mv %s %s", shell_quoted(entry.file), shell_quoted(TEXT("%s.disabled", entry.file))));
}

static const char *dependency_command(const char *library) {
    for (unsigned i = 0; i < COUNT_OF(known_packages); i++)
        if (!strcmp(known_packages[i].library, library)) return install_command(known_packages[i].package);
    return TEXT("%s && sudo apt-file update && apt-file search %s", install_command("apt-file"), shell_quoted(library));
}

// The dynamic linker's message starts with the file at fault, which may be the driver or something that it needs.
static void report_load_error(Doctor *doctor, DriverEntry entry, const char *error) {
    const char *end = strstr(error, ": "), *culprit = TEXT("%.*s", end ? (int)(end - error) : 0, error);
    const char *check = "driver-broken", *cause = "cannot be loaded", *fix = disable_command(entry);
    bool is_driver = !strcmp(culprit, entry.library);
    if (strstr(error, "wrong ELF class")) {
        check = "driver-32-bit",
        cause = is_driver ? "is for 32-bit programs" : "needs a library that is here only for 32-bit programs";
    } else if (strstr(error, strerror(ENOENT)) && is_driver) {
        check = "driver-missing", cause = "does not exist";
    } else if (strstr(error, strerror(ENOENT))) {
        check = "driver-dependency", cause = TEXT("needs %s, which is not installed", culprit),
        fix = dependency_command(culprit);
    } else if (strstr(error, ": version `")) {
        check = "driver-symbol-version", cause = TEXT("needs a newer %s than the one found first", culprit);
        const char *search = getenv("LD_LIBRARY_PATH"), *name = os_base_name(culprit);
        if (search && strstr(search, TEXT("%.*s", name > culprit ? (int)(name - culprit - 1) : 0, culprit)))
            fix = "unset LD_LIBRARY_PATH";
    } else if (strstr(error, "undefined symbol")) {
        check = "driver-symbol", cause = "needs a symbol that its libraries lack";
    }
    report(doctor, ERROR, check, TEXT("%s names %s, which %s (%s)", entry_name(entry), entry.library, cause, error),
           fix);
}

static void report_no_devices(Doctor *doctor, DriverEntry entry) {
    const char *message = TEXT("%s loads, but finds no device", entry.library);
    for (unsigned i = 0; i < COUNT_OF(device_filters); i++) {
        const char *variable = device_filters[i].variable, *value = getenv(variable);
        if (!value || !strstr(entry.library, device_filters[i].driver)) continue;
        report(doctor, ERROR, "variable", TEXT("%s, while %s=%s filters them", message, variable, shell_quoted(value)),
               TEXT("unset %s", variable));
        return;
    }
    if (strstr(entry.library, "Rusticl"))
        report(doctor, WARNING, "variable", TEXT("%s, since it shows only those that RUSTICL_ENABLE lists", message),
               "export RUSTICL_ENABLE=iris,radeonsi,llvmpipe");
    else if (os_file_status("/dev/dri/renderD128").exists && !os_may_write("/dev/dri/renderD128"))
        report(doctor, WARNING, "driver-no-device", TEXT("%s, and you may not open /dev/dri/renderD128", message),
               "sudo usermod -aG render \"$USER\"");
    else
        report(doctor, WARNING, "driver-no-device", TEXT("%s. Its hardware or kernel module is missing", message),
               NULL);
}

static void check_driver(Doctor *doctor, DriverEntry entry) {
    Outcome outcome = run_isolated(&doctor->isolation, probe_driver, entry.library);
    json_t *platforms = json_object_get(outcome.answer, "platforms"), *platform;
    size_t index;
    if (outcome.mishap) {
        doctor->driver_stops = true;
        report(doctor, ERROR, "driver-stops",
               TEXT("%s names %s, which %s when it is loaded. So will every OpenCL program", entry_name(entry),
                    entry.library, outcome.mishap),
               disable_command(entry));
    } else if (text_of(outcome.answer, "load_error")) {
        report_load_error(doctor, entry, text_of(outcome.answer, "load_error"));
    } else if (!platforms) {
        report(doctor, ERROR, "driver-broken",
               TEXT("%s names %s, which is not an OpenCL driver", entry_name(entry), entry.library),
               disable_command(entry));
    }
    unsigned offered = doctor->offers.count;
    json_array_foreach(platforms, index, platform) {
        if (!json_integer_value(json_object_get(platform, "devices"))) continue;
        PUSH(&tool_arena, doctor->offers, {text_of(platform, "name"), entry_name(entry), entry.variable});
        report(doctor, FINE, "driver",
               TEXT("%s gives the platform %s",
                    entry.file ? entry.file : TEXT("%s in %s", entry.library, entry.variable),
                    text_of(platform, "name")),
               NULL);
    }
    if (platforms && offered == doctor->offers.count) report_no_devices(doctor, entry);
}

// Returns the library that the file names, or NULL.
static const char *check_icd_file(Doctor *doctor, const char *file) {
    Span contents = try_read_file(file);
    DriverEntry entry = {.file = file};
    if (!contents.data) {
        bool forbidden = errno == EACCES;
        const char *message = TEXT("%s cannot be read: %s", file, strerror(errno));
        report(doctor, ERROR, "icd-file", message,
               forbidden ? TEXT("sudo chmod a+r %s", shell_quoted(file)) : disable_command(entry));
        return NULL;
    }
    const char *start = contents.data + strspn(contents.data, "\xef\xbb\xbf \t\r\n");
    int length = (int)strcspn(start, "\r\n");
    while (length && isblank((unsigned char)start[length - 1])) length--;
    entry.library = TEXT("%.*s", length, start);
    if (is_utf16(contents) || !length) {
        report(doctor, ERROR, "icd-file",
               TEXT("%s is %s", file, length || is_utf16(contents) ? "encoded as UTF-16" : "empty"),
               disable_command(entry));
        return NULL;
    }
    if (start != contents.data || (start[length] && strcmp(start + length, "\n") != 0))
        report(doctor, ERROR, "icd-file",
               TEXT("%s has a byte order mark, a carriage return, spaces or more lines, which loaders take as part of "
                    "the library's name",
                    file),
               write_command(file, entry.library));
    check_driver(doctor, entry);
    return entry.library;
}

static void check_unregistered(Doctor *doctor, const char *folder, const char *registered) {
    const char *weft = installed_path("lib/weft/libweft.so");
    for (unsigned i = 0; i < COUNT_OF(known_drivers); i++) {
        const char *library = known_drivers[i].library;
        if (strstr(registered, os_base_name(library)) ||
            !json_is_true(json_object_get(run_isolated(&doctor->isolation, probe_presence, library).answer, "loads")))
            continue;
        report(doctor, WARNING, "unregistered", TEXT("%s is installed, but no file in %s names it", library, folder),
               register_command(folder, known_drivers[i].name, library));
    }
    if (!strstr(registered, os_base_name(weft)) && os_may_read(weft))
        report(doctor, WARNING, "unregistered",
               TEXT("No file in %s names Weft's driver, so programs do not see it", folder),
               register_command(folder, "weft", weft));
}

static void check_folder(Doctor *doctor, const char *folder, bool is_default) {
    const char **files = list_folder(folder, ".icd"), *registered = "";
    if (!files || !*files) {
        const char *message = files
                                  ? TEXT("There is no .icd file in %s, so no driver is registered", folder)
                                  : TEXT("There is no .icd file, since %s cannot be read: %s", folder, strerror(errno));
        report(doctor, doctor->offers.count ? WARNING : ERROR, "no-icd", message,
               register_command(folder, "weft", installed_path("lib/weft/libweft.so")));
        registered = "libweft.so";
    }
    for (; files && *files; files++) {
        const char *library = check_icd_file(doctor, *files);
        if (library) registered = TEXT("%s %s", registered, library);
    }
    if (is_default) check_unregistered(doctor, folder, registered);
}

static void report_hidden(Doctor *doctor, const char *variable) {
    const char *value = getenv(variable), *hidden = "";
    if (same_file(value, SYSTEM_VENDORS)) return;
    for (const char **file = list_folder(SYSTEM_VENDORS, ".icd"); file && *file; file++)
        hidden = TEXT("%s %s", hidden, os_base_name(*file));
    if (!*hidden && doctor->offers.count) return;
    report(doctor, doctor->offers.count ? WARNING : ERROR, "variable",
           TEXT("%s=%s hides the drivers in " SYSTEM_VENDORS "%s%s", variable, shell_quoted(value), *hidden ? ":" : "",
                hidden),
           TEXT("unset %s", variable));
}

static const char *setting(const char *variable) {
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

void check_drivers(Doctor *doctor) {
    for (char *rest = setting("OCL_ICD_FILENAMES") ? TEXT("%s", getenv("OCL_ICD_FILENAMES")) : NULL; rest;) {
        const char *library = next_field(&rest, ':');
        if (*library) check_driver(doctor, (DriverEntry){.library = library, .variable = "OCL_ICD_FILENAMES"});
    }
    const char *vendors = setting("OCL_ICD_VENDORS"), *path = setting("OPENCL_VENDOR_PATH"),
               *folder = path ? path : SYSTEM_VENDORS;
    // To ocl-icd, OCL_ICD_VENDORS may also be one .icd file or one library.
    if (!vendors)
        check_folder(doctor, folder, !path);
    else if (list_folder(vendors, ".icd") || (!ends_with(vendors, ".icd") && !strstr(os_base_name(vendors), ".so")))
        check_folder(doctor, vendors, false);
    else if (ends_with(vendors, ".icd"))
        check_icd_file(doctor, strchr(vendors, '/') || os_file_status(vendors).exists ? vendors
                                                                                      : TEXT("%s/%s", folder, vendors));
    else
        check_driver(doctor, (DriverEntry){.library = vendors, .variable = "OCL_ICD_VENDORS"});
    if (vendors || path) report_hidden(doctor, vendors ? "OCL_ICD_VENDORS" : "OPENCL_VENDOR_PATH");
}
