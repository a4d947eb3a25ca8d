// Talks to a real compiler process, as the library does.
#pragma once

#include "abi/binary.h"
#include "abi/message.h"
#include "support/support.h"

#include <sys/types.h>

typedef struct {
    pid_t process;
    int socket;
} Server;

// Holds all that the functions below return, until the group of tests ends.
extern Arena test_arena;

#define RUN_COMPILER_TESTS(tests) cmocka_run_group_tests(tests, NULL, release_client)
int release_client(void **state);

// `limits` are the arguments of the shell's ulimit, or NULL.
Server start_server(const char *limits);
int stop_server(Server server); // returns its wait status
void send_request(Server server, Request request);
Reply receive_reply(Server server);

// These share one server, and replace it when it exits.
Reply ask(Request request);
Reply build_source(const char *source, const char *options);

Span text_span(const char *text);

// These print the log and fail the test unless the request succeeded.
Span output_of(Reply reply);
ProgramBinary binary_of(Reply reply);
const char *ir_of(Reply reply);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

#define assert_refused(reply, expected, part) check_refused(reply, expected, part, __FILE__, __LINE__)
void check_refused(Reply reply, ReplyStatus expected, const char *part, const char *file, int line);
