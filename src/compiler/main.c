#include "compiler/driver/service.h"

#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    // Leaving by _exit skips LLVM's destructors, which only cost time.
    if (argc != 2 || strcmp(argv[1], COMPILER_SERVE_FLAG) != 0) _exit(run_command_line(argc, argv));
    // Holding the application's descriptors would keep its pipes, sockets and locks open, and its directory mounted.
    closefrom(STDERR_FILENO + 1);
    (void)!chdir("/");
    _exit(serve(STDIN_FILENO));
}
