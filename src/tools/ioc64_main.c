#include "tools/cli/command.h"

int main(int argc, char **argv) { return run_command(&ioc64_command, argc, argv); }
