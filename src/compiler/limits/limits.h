// What one request may take. Past a limit, or on a crash, the process reports why and ends.
#pragma once

#include "os/file.h"

#include <stdbool.h>

#define MAX_SOURCE_MB 256 // for each file
#define MAX_SOURCE_BYTES (MAX_SOURCE_MB << 20)
#define MAX_BRACKET_DEPTH 2048
#define MAX_TOKENS 50000000 // that macros expand to
#define MAX_CPU_SECONDS 600
#define MAX_MEMORY_MB 4096
#define MAX_STACK_MB 120 // Linux keeps at least 128 MB free for a stack to grow into

// The value of a macro, as a string.
#define TEXT(macro) QUOTED(macro)
#define QUOTED(tokens) #tokens

typedef enum { LIMIT_SOURCE, LIMIT_TOKENS, LIMIT_TIME, LIMIT_MEMORY, LIMIT_STACK } Limit;

// From now on, limits hold and crashes are caught. The report is a reply on `socket`, or goes to standard error if that
// is OS_NO_FILE. The process also ends when the socket's other end closes.
void guard_process(OsFile socket);

// Starts the clock of a request.
void start_request(void);

// Whether the process holds so much memory that a fresh one should take over.
bool has_grown(void);

_Noreturn void exceed_limit(Limit limit);
