#include "frontend/client.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

Arena test_arena;
static Server shared;

Span text_span(const char *text) { return (Span){text, strlen(text)}; }

Server start_server(const char *limits) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *script = arena_printf(&test_arena, "ulimit %s && exec \"$0\" " COMPILER_SERVE_FLAG, limits ? limits : "-c 0");
    char compiler[] = WEFT_BUILD_DIR "/lib/weft/" COMPILER_NAME;
    Server server = {.socket = ends[0]};
    char *arguments[] = {"sh", "-c", script, compiler, NULL};
    assert_int_equal(posix_spawn(&server.process, "/bin/sh", &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return server;
}

int stop_server(Server server) {
    int status;
    close(server.socket);
    assert_int_equal(waitpid(server.process, &status, 0), server.process);
    return status;
}

int release_client(void **state) {
    (void)state;
    if (shared.process) stop_server(shared);
    arena_free(&test_arena);
    return 0;
}

void send_request(Server server, Request request) {
    Bytes message = {0};
    request_encode(&message, &request);
    assert_true(message_send(server.socket, bytes_span(&message)));
    bytes_free(&message);
}

static void *move_to_arena(void *items, size_t size) {
    void *copy = size ? arena_copy(&test_arena, items, size) : NULL;
    free(items);
    return copy;
}

Reply receive_reply(Server server) {
    Bytes message = {0};
    assert_true(message_receive(server.socket, &message));
    Reply reply;
    assert_true(reply_decode((Span){move_to_arena(message.data, message.size), message.size}, &reply));
    reply.dependencies = move_to_arena(reply.dependencies, reply.dependency_count * sizeof(Dependency));
    return reply;
}

Reply ask(Request request) {
    if (!shared.process) shared = start_server(NULL);
    send_request(shared, request);
    Reply reply = receive_reply(shared);
    if (reply.exiting) {
        stop_server(shared);
        shared.process = 0;
    }
    return reply;
}

Reply build_source(const char *source, const char *options) {
    return ask((Request){.kind = REQUEST_BUILD, .input = text_span(source), .options = options});
}

Span output_of(Reply reply) {
    if (reply.status != REPLY_OK) fail_msg("%s", reply.log.data);
    return reply.output;
}

ProgramBinary binary_of(Reply reply) {
    ProgramBinary binary;
    assert_null(binary_read(output_of(reply), &binary));
    for (uint32_t i = 0; i < binary.kernel_count; i++)
        binary.kernels[i].args = move_to_arena(binary.kernels[i].args, binary.kernels[i].arg_count * sizeof(ArgInfo));
    binary.kernels = move_to_arena(binary.kernels, binary.kernel_count * sizeof(KernelInfo));
    return binary;
}

const char *ir_of(Reply reply) { return output_of(ask((Request){.kind = REQUEST_IR, .input = output_of(reply)})).data; }

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part)) return;
    print_error("'%s' is not in:\n%s\n", part, text);
    _fail(file, line);
}

void check_refused(Reply reply, ReplyStatus expected, const char *part, const char *file, int line) {
    check_contains(reply.log.data, part, file, line);
    _assert_int_equal(reply.status, expected, file, line);
}
