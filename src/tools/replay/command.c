// weft replay
#include "tools/cli/command.h"
#include "os/path.h"
#include "tools/common/files.h"
#include "tools/common/process.h"
#include "tools/replay/elements.h"
#include "tools/replay/report.h"
#include "tools/replay/show.h"
#include "tools/replay/stage.h"
#include "tools/replay/variants.h"

#include <string.h>

enum { DEVICE, ALL_DEVICES, RTOL, ATOL, TYPE, TIME, VARIANTS, SHOW, EXTRACT, TIMEOUT, IN_PROCESS, QUIET, JSON };

typedef struct {
    const Arguments *arguments;
    Isolation isolation;
    Replay replay;
    Devices installed; // without their ids, since no driver is loaded into this process
    Table table;
    json_t *launches;
} Session;

static bool is_given(const Session *session, int option) { return option_value(session->arguments, option); }

static void add_files(Strings *files, const char *path) {
    if (!os_file_status(path).is_folder) {
        PUSH(&tool_arena, *files, path);
        return;
    }
    for (const char **entry = list_folder(path, ""); entry && *entry; entry++)
        if (os_file_status(*entry).is_folder || ends_with(*entry, RECORDING_SUFFIX)) add_files(files, *entry);
}

static Strings files_of(const Arguments *arguments) {
    Strings files = {0};
    for (char **operand = arguments->operands; *operand; operand++) {
        uint32_t earlier = files.count;
        add_files(&files, *operand);
        if (files.count == earlier) fail("%s has no recording that can be read", *operand);
    }
    return files;
}

static void check_options(const Arguments *arguments, uint32_t file_count) {
    static const struct {
        int mode;
        unsigned others;
    } modes[] = {{SHOW, 1 << EXTRACT},
                 {EXTRACT, 1 << SHOW},
                 {VARIANTS, 1 << RTOL | 1 << ATOL | 1 << TYPE | 1 << TIMEOUT | 1 << QUIET | 1 << JSON},
                 {ALL_DEVICES, ~(1u << DEVICE)},
                 {IN_PROCESS, ~(1u << TIMEOUT | 1 << JSON | 1 << ALL_DEVICES)}};
    const Option *options = replay_command.options;
    for (unsigned i = 0; i < COUNT_OF(modes); i++)
        for (int other = 0; option_value(arguments, modes[i].mode) && options[other].name; other++)
            if (other != modes[i].mode && option_value(arguments, other) && !(modes[i].others >> other & 1))
                usage_error(&replay_command, "--%s does not go with --%s", options[other].name,
                            options[modes[i].mode].name);
    if (option_value(arguments, EXTRACT) && file_count > 1) usage_error(&replay_command, "--extract takes one file");
    if (option_value(arguments, IN_PROCESS) && (file_count > 1 || arguments->values[DEVICE].count > 1))
        usage_error(&replay_command, "--in-process takes one file and one device");
    for (uint32_t i = 0; i < arguments->values[TYPE].count; i++) {
        const char *rule = arguments->values[TYPE].items[i], *type = strchr(rule, '=') ? strchr(rule, '=') + 1 : rule;
        if (!element_named(type))
            usage_error(&replay_command, "--type cannot be '%s'; it may be %s", type,
                        replaced(ELEMENT_TYPES, "|", ", "));
    }
}

static json_t *probe_devices(const void *unused) {
    (void)unused;
    Devices devices = installed_devices();
    json_t *list = json_array();
    for (const Device *device = devices.items; devices.count--; device++)
        json_array_append(list, json_pack("{so so sI}", "name", json_text(device->name), "platform",
                                          json_text(device->platform), "type", (json_int_t)device->type));
    return list;
}

static Devices list_devices(const Session *session) {
    Outcome outcome = is_given(session, IN_PROCESS) ? (Outcome){.answer = probe_devices(NULL)}
                                                    : run_isolated(&session->isolation, probe_devices, NULL);
    if (!outcome.answer) fail("listing the devices %s; 'weft doctor' says why", outcome.mishap);
    if (!json_array_size(outcome.answer)) fail("there is no OpenCL device; 'weft doctor' says why");
    Devices devices = {0};
    const json_t *item;
    size_t i;
    json_array_foreach(outcome.answer, i, item) {
        PUSH(&tool_arena, devices,
             (Device){NULL, integer_of(item, "type"), text_of(item, "name"), text_of(item, "platform")});
    }
    return devices;
}

// The one that is most like the recording's.
static const Device *usual_device(Devices devices, const RecordedLaunch *launch) {
    const Device *best = devices.items;
    int most = 0;
    for (const Device *device = devices.items; devices.count--; device++) {
        int likeness = strcmp(device->platform, launch->platform) ? 0 : strcmp(device->name, launch->device) ? 1 : 2;
        if (likeness > most) best = device, most = likeness;
    }
    return best;
}

static json_t *run_on_devices(Session *session, Devices *used) {
    const Strings *names = &session->arguments->values[DEVICE];
    Devices all = session->installed;
    bool takes_all = is_given(session, ALL_DEVICES);
    json_t *answers = json_array();
    for (uint32_t i = 0; i < (takes_all ? all.count : names->count ? names->count : 1); i++) {
        const Device *device = takes_all      ? &all.items[i]
                               : names->count ? choose_device(all, names->items[i])
                                              : usual_device(all, session->replay.launch);
        session->replay.device = device - all.items;
        json_t *answer = is_given(session, IN_PROCESS)
                             ? run_replay(&session->replay)
                             : answer_of(run_isolated(&session->isolation, run_replay, &session->replay));
        json_object_set(answer, "on", json_string(device_title(device)));
        json_array_append(answers, answer);
        PUSH(&tool_arena, *used, *device);
    }
    return answers;
}

static bool run_launch(Session *session, RecordedLaunch *launch, const char *path) {
    session->replay.launch = launch;
    session->replay.folder = TEXT("%s/program", temporary_folder());
    write_program(launch, launch->program, session->replay.folder);
    Devices devices = {0};
    json_t *answer, *answers = is_given(session, VARIANTS) ? run_variants(&session->isolation, &session->replay)
                                                           : run_on_devices(session, &devices);
    os_remove_folder(session->replay.folder);
    if (!is_given(session, JSON)) print_launch(&session->table, path, devices, answers);
    json_array_append(session->launches,
                      json_pack("{so ss so}", "file", json_text(path), "kernel", launch->kernel, "replays", answers));
    bool is_fine = true;
    size_t i;
    json_array_foreach(answers, i, answer) is_fine &= !is_trouble(answer);
    return is_fine;
}

static bool take_file(Session *session, const char *path) {
    RecordedLaunch launch;
    const char *fault = read_launch(&launch, path);
    bool is_fine = !fault;
    if (fault) {
        complain("cannot read %s: %s", path, fault);
        json_array_append(session->launches, json_pack("{so so}", "file", json_text(path), "error", json_text(fault)));
    } else if (is_given(session, SHOW) || is_given(session, EXTRACT)) {
        if (is_given(session, SHOW)) puts(painted(stdout, BOLD, path)), show_launch(&launch);
        if (is_given(session, EXTRACT)) extract_launch(&launch, option_value(session->arguments, EXTRACT));
    } else {
        is_fine = run_launch(session, &launch, path);
    }
    recording_free(&launch.file);
    return is_fine;
}

static int replay(const Arguments *arguments) {
    Session session = {
        .arguments = arguments,
        .isolation = {option_number(arguments, TIMEOUT, SHORTEST_TIMEOUT_SECONDS, 600), .runs_exit_handlers = true},
        .replay = {.tolerance = {option_number(arguments, RTOL, 0, 0), option_number(arguments, ATOL, 0, 0),
                                 arguments->values[TYPE]},
                   .seconds = option_number(arguments, TIME, 0, option_value(arguments, VARIANTS) ? 0 : 1)},
        .table = {.name_width = sizeof "Launch", .is_quiet = option_value(arguments, QUIET)},
        .launches = json_array(),
    };
    session.isolation.timeout_seconds += session.replay.seconds;
    Strings files = files_of(arguments);
    check_options(arguments, files.count);
    bool runs = !is_given(&session, SHOW) && !is_given(&session, EXTRACT);
    if (is_given(&session, VARIANTS))
        use_only_weft();
    else if (runs)
        session.installed = list_devices(&session);

    for (uint32_t i = 0; i < files.count; i++)
        if ((int)strlen(files.items[i]) > session.table.name_width) session.table.name_width = strlen(files.items[i]);
    uint32_t troubled = 0;
    for (uint32_t i = 0; i < files.count; i++) troubled += !take_file(&session, files.items[i]);
    if (is_given(&session, JSON))
        print_json(stdout, json_pack("{sb so}", "ok", !troubled, "launches", session.launches));
    else if (runs && files.count > 1 && (troubled || !session.table.is_quiet))
        printf("\n%u of %u launches differ or fail.\n", troubled, files.count);
    return troubled ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const Option options[] = {
    [DEVICE] = {.name = "device",
                .letter = 'd',
                .value = "DEVICE",
                .help = "Use cpu, gpu, accelerator, or a device with this in its name or its platform's. Repeat it to "
                        "compare several. The default is the recording's, or else the first"},
    [ALL_DEVICES] = {.name = "all-devices", .letter = 'a', .help = "Use every device, side by side"},
    [RTOL] = {.name = "rtol",
              .value = "X",
              .help = "Let floating-point values differ by this share of the recorded one"},
    [ATOL] = {.name = "atol", .value = "X", .help = "Let all numbers differ by this much more"},
    [TYPE] = {.name = "type",
              .value = "TYPE",
              .help =
                  "Take memory of unknown type to hold TYPE, such as float. ARGUMENT=TYPE sets that of one argument, "
                  "by its name or index. It may be repeated"},
    [TIME] = {.name = "time",
              .letter = 't',
              .value = "SECONDS",
              .help = "Time each launch for this long. The default is 1; 0 runs it once"},
    [VARIANTS] = {.name = "variants",
                  .help =
                      "Run every variant of Weft at each instruction level, and compare with one lane on one thread"},
    [SHOW] = {.name = "show", .letter = 's', .help = "Describe each file, and run nothing"},
    [EXTRACT] = {.name = "extract",
                 .letter = 'x',
                 .value = "DIR",
                 .help = "Write a file's program and memory into DIR, which must be new or empty, and run nothing"},
    [TIMEOUT] = {.name = "timeout",
                 .value = "SECONDS",
                 .help = "Take a replay to hang after this long. The default is 600"},
    [IN_PROCESS] = {.name = "in-process", .help = "Run one file in this process, for a debugger"},
    [QUIET] = {.name = "quiet", .letter = 'q', .help = "Show only the launches that differ or fail"},
    [JSON] = {.name = "json", .help = "Print the results as JSON"},
    {0},
};

const ToolCommand replay_command = {
    .name = "replay",
    .summary = "Run recorded launches again, compare their results, and time them",
    .description =
        "Runs the launches that 'weft record' saved, on any vendor's driver. It compares the memory after each "
        "with the recorded result, bit for bit unless a tolerance is given, and shows the kernel's median time. "
        "A recording holds code, which runs with your rights.",
    .operands = "PATH...",
    .rule = SOME_OPERANDS,
    .options = options,
    .examples =
        (const Explained[]){
            {"weft replay weft-recordings", "Check and time all the launches in a folder"},
            {"weft replay -a --rtol 1e-5 --atol 1e-6 weft-recordings", "Compare all devices"},
            {"weft replay --variants -q weft-recordings", "Look for races, and for faults in Weft"},
            {"weft replay --show --extract blur weft-recordings/0001-blur.weftrec", "See what a file holds"},
            {0}},
    .statuses = (const Explained[]){{"0", "All results agree"},
                                    {"1", "A launch differs or fails, or a file cannot be read"},
                                    {"2", "The options are wrong"},
                                    {0}},
    .run = replay,
};
