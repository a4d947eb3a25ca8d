// The compiler process: its limits, its crashes and its end.
#include "frontend/client.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define KERNEL "kernel void k(global int *a) { a[0] = 1; }"

static const char *repeated(const char *before, const char *part, size_t count, const char *after) {
    char *text = NEW(&test_arena, char, strlen(before) + strlen(part) * count + strlen(after) + 1);
    char *end = stpcpy(text, before);
    while (count--) end = stpcpy(end, part);
    stpcpy(end, after);
    return text;
}

// It expands to 2^40 copies of `token`, or of nothing.
static Request macro_bomb(const char *token) {
    const char *text = arena_printf(&test_arena, "#define M0 %s\n", token);
    for (int i = 0; i < 40; i++) text = arena_printf(&test_arena, "%s#define M%d M%d M%d\n", text, i + 1, i, i);
    return (Request){.input = text_span(arena_printf(&test_arena, "%sM40\n", text))};
}

static void equal_requests_get_equal_replies(void **state) {
    (void)state;
    Span first = output_of(build_source(KERNEL, ""));
    assert_refused(build_source("#pragma clang __debug crash\nerror", ""), REPLY_FAILED, "error:");
    Span second = output_of(build_source(KERNEL, ""));
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
}

static void it_ends_with_its_socket_even_in_mid_build(void **state) {
    (void)state;
    assert_int_equal(stop_server(start_server(NULL)), 0);
    Server server = start_server(NULL);
    Bytes source = {0};
    bytes_printf(&source, "kernel void k(global int *v) {\n");
    for (int i = 0; i < 100000; i++) bytes_printf(&source, "v[v[0]] += %d;\n", i);
    bytes_printf(&source, "}\n");
    send_request(server, (Request){.input = bytes_span(&source)});
    assert_int_equal(stop_server(server), 0);
    bytes_free(&source);
}

static void a_crash_is_a_reply(void **state) {
    (void)state;
    Server server = start_server(NULL);
    send_request(server, (Request){.input = text_span(KERNEL)});
    output_of(receive_reply(server));
    kill(server.process, SIGILL);
    Reply reply = receive_reply(server);
    assert_refused(reply, REPLY_ABORTED, "the compiler crashed: Illegal instruction");
    assert_true(reply.exiting);
    assert_true(WIFEXITED(stop_server(server)));
}

static void a_foreign_message_is_refused(void **state) {
    (void)state;
    Server server = start_server(NULL);
    assert_true(message_send(server.socket, text_span("hello")));
    assert_refused(receive_reply(server), REPLY_ABORTED, "different releases");
    assert_int_equal(stop_server(server), 0);
    assert_refused(ask((Request){.kind = REQUEST_CODE, .input = output_of(build_source(KERNEL, "")), .kernel = 1}),
                   REPLY_FAILED, "no such kernel");
}

static void deep_nesting_is_refused(void **state) {
    (void)state;
    assert_refused(build_source(repeated("constant int a = ", "(", 5000, "1"), ""), REPLY_FAILED, "nesting level");
    assert_refused(build_source(repeated("constant int a = ", "!", 2000000, "1;"), ""), REPLY_ABORTED,
                   "nested too deeply");
    output_of(build_source(repeated("kernel void k(global int *a) { *a = 1", " + *a", 20000, "; }"), ""));
    output_of(build_source(repeated("kernel void k(global int *a) { ", "if (*a) a++; else ", 2000, "; }"), ""));
}

static void endless_expansion_is_refused(void **state) {
    (void)state;
    assert_refused(ask(macro_bomb("")), REPLY_ABORTED, "macro expansion");
    assert_refused(build_source("#include __FILE__", ""), REPLY_FAILED, "nested too deeply");
}

static void lack_of_memory_is_named(void **state) {
    (void)state;
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    skip(); // the sanitizers' own memory is above any cap
#endif
    Server server = start_server("-d 100000");
    send_request(server, (Request){.input = text_span("constant int a[1 << 28] = {[(1 << 28) - 1] = 1};")});
    assert_refused(receive_reply(server), REPLY_ABORTED, "more memory");
    stop_server(server);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_requests_get_equal_replies),
        cmocka_unit_test(it_ends_with_its_socket_even_in_mid_build),
        cmocka_unit_test(a_crash_is_a_reply),
        cmocka_unit_test(a_foreign_message_is_refused),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(endless_expansion_is_refused),
        cmocka_unit_test(lack_of_memory_is_named),
    };
    return RUN_COMPILER_TESTS(tests);
}
