#include "tools/cli/command.h"

#include <string.h>

const ToolCommand *const commands[] = {
    &compile_command,    //
    &doctor_command,     //
    &trace_command,      //
    &profile_command,    //
    &check_command,      //
    &debug_command,      //
    &record_command,     //
    &replay_command,     //
    &new_command,        //
    &cache_command,      //
    &env_command,        //
    &completion_command, //
    &help_command,       //
    NULL,
};

const ToolCommand *find_command(const char *name) {
    EACH_COMMAND(command) {
        if (!strcmp(command->name, name)) return command;
    }
    usage_error(NULL, "there is no command '%s'", name);
}
