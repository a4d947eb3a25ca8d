// Makes the description of a program independent of the machine's files.
#pragma once

#include <jansson.h>

// `program` has "source", "options" and perhaps "headers", whose texts are raw bytes. This adds the "files" that they
// include and the "folders" that their paths pass through, and makes the options and all absolute paths refer to
// those copies. If a macro names a file that cannot be found, it adds the directive as "unresolved".
void gather_includes(json_t *program);
