#include "code/compiler.h"

#include "abi/binary.h"
#include "code/cache.h"
#include "code/compiler_process.h"
#include "os/file.h"

#include <string.h>

bool request_cache_key(const Request *request, const CacheKey *input_digest, const char *topic, CacheKey *key) {
    Request keyed = *request;
    CacheKey identity = compiler_identity();
    CacheKey digest = input_digest ? *input_digest : cache_key(request->input.data, request->input.size);
    Bytes text = {0};
    keyed.input = (Span){(const char *)&digest, sizeof digest};
    bytes_append(&text, &identity, sizeof identity);
    wire_put_string(&text, topic);
    request_encode(&text, &keyed);
    *key = cache_key(text.data, text.size);
    bool complete = !text.failed;
    bytes_free(&text);
    return complete;
}

// The working directory is part of the key only of an answer that it may have changed.
static bool answer_key(const Request *request, const CacheKey *input_digest, bool by_directory, CacheKey *key) {
    Request keyed = *request;
    if (!by_directory) keyed.directory = NULL;
    return request_cache_key(&keyed, input_digest, by_directory ? "answer here" : "answer", key);
}

static bool depends_on_directory(const Request *request, const Reply *reply) {
    return reply->dependency_count || (request->options && strstr(request->options, "-g"));
}

bool dependency_holds(const Dependency *dependency) {
    if (!dependency->exists) return !os_file_status(dependency->path).is_regular;
    Bytes file = {0};
    bool same = os_read_file(dependency->path, &file) && content_hash(bytes_span(&file)) == dependency->hash;
    bytes_free(&file);
    return same;
}

static bool recall(const Request *request, const CacheKey *input_digest, bool by_directory, Answer *answer) {
    CacheKey key;
    Reply *reply = &answer->reply;
    *answer = (Answer){0};
    bool holds = answer_key(request, input_digest, by_directory, &key) && cache_get(key, &answer->message) &&
                 reply_decode(bytes_span(&answer->message), reply) && reply->status == REPLY_OK;
    for (uint32_t i = 0; holds && i < reply->dependency_count; i++) holds = dependency_holds(&reply->dependencies[i]);
    if (!holds) answer_free(answer);
    return answer->is_cached = holds;
}

bool compiler_recall(const Request *request, const CacheKey *input_digest, Answer *answer) {
    return recall(request, input_digest, false, answer) ||
           (request->directory && recall(request, input_digest, true, answer));
}

void compiler_ask(const Request *request, const CacheKey *input_digest, Answer *answer) {
    static const char no_memory[] = "error: out of memory\n";
    if (compiler_recall(request, input_digest, answer)) return;
    Reply *reply = &answer->reply;
    Bytes encoded = {0};
    CacheKey key;
    request_encode(&encoded, request);
    *reply = (Reply){.status = REPLY_ABORTED, .log = {no_memory, sizeof no_memory - 1}};
    if (!encoded.failed) compiler_exchange(bytes_span(&encoded), &answer->message, reply);
    bytes_free(&encoded);
    if (reply->status == REPLY_OK && !reply->uncacheable &&
        answer_key(request, input_digest, request->directory && depends_on_directory(request, reply), &key))
        cache_put(key, bytes_span(&answer->message));
}

void answer_free(Answer *answer) {
    reply_free(&answer->reply);
    bytes_free(&answer->message);
    *answer = (Answer){0};
}
