#include "tools/cli/command.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--version")) return puts("weft " WEFT_VERSION) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    bool wants_help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    return run_command(wants_help ? &help_command : find_command(argv[1]), argc - 1, argv + 1);
}
