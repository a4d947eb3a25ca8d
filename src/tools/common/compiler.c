#include "tools/common/compiler.h"

#include "os/path.h"
#include "os/server.h"
#include "tools/common/files.h"

#include <string.h>

static Channel channel;
static bool is_running;

static void start_compiler(void) {
    const char *path = installed_path("lib/weft/" COMPILER_NAME);
    int error = os_start_server(path, COMPILER_SERVE_FLAG, &channel);
    if (error) fail("cannot run %s: %s", path, strerror(error));
}

Reply ask_compiler(Request request) {
    char directory[OS_PATH_BYTES];
    Bytes question = {0}, answer = {0};
    Reply reply;
    if (!is_running) start_compiler();
    request.directory = os_working_directory(directory);
    request_encode(&question, &request);
    message_send(channel.descriptor, bytes_span(&question));
    bool answered = message_receive(channel.descriptor, &answer) &&
                    reply_decode((Span){arena_copy(&tool_arena, answer.data, answer.size), answer.size}, &reply);
    bytes_free(&question);
    bytes_free(&answer);
    if (!answered) fail("the compiler stopped without an answer");
    if (!(is_running = !reply.exiting)) os_channel_close(&channel);
    Reply kept = reply;
    kept.dependencies = arena_copy(&tool_arena, reply.dependencies, reply.dependency_count * sizeof(Dependency));
    reply_free(&reply);
    return kept;
}
