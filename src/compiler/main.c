#include "compiler/driver/service.h"
#include "os/file.h"
#include "os/guard.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    // Leaving by _Exit skips LLVM's destructors, which only cost time.
    if (argc != 2 || strcmp(argv[1], COMPILER_SERVE_FLAG) != 0) _Exit(run_command_line(argc, argv));
    // Holding the application's descriptors would keep its pipes, sockets and locks open, and its directory mounted.
    os_drop_inheritance();
    _Exit(serve(os_standard_input()));
}
