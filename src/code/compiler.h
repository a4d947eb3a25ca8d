// Requests to the compiler, answered from the disk cache where possible.
#pragma once

#include "abi/cache_files.h"
#include "abi/message.h"

typedef struct {
    Reply reply; // points into `message`
    Bytes message;
    bool is_cached;
} Answer;

// `input_digest`, unless NULL, stands for the request's input in the key, which saves hashing it again.
// An answer is to be freed in any case.
void compiler_ask(const Request *request, const CacheKey *input_digest, Answer *answer);
// The same, but it never starts the compiler. False if the cache has no answer.
bool compiler_recall(const Request *request, const CacheKey *input_digest, Answer *answer);
void answer_free(Answer *answer);

// The key of a request. `topic` sets apart entries about it that are not its answer. False if memory is short.
bool request_cache_key(const Request *request, const CacheKey *input_digest, const char *topic, CacheKey *key);

// Whether the file is as it was when the compiler looked.
bool dependency_holds(const Dependency *dependency);
