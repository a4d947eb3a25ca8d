// Running the user's program under a tool.
#pragma once

#include "tools/common/tool.h"

// The exit statuses of a command that runs a program.
extern const Explained program_statuses[];

// Waits for the program, and returns its exit status as a shell would. Exits if it cannot be started.
int run_program(char **command_line);

// Adds Weft's layer to the environment of programs started later.
void enable_layer(void);
// Says whether a program loaded the layer, and complains if none did.
bool check_layer_was_loaded(const char *program);

// Makes Weft the only platform of programs started later.
void use_only_weft(void);
