// Answers requests, whether they come over a socket or from the command line.
#pragma once

#include "abi/message.h"
#include "os/file.h"

#define REQUEST_EXTENSION ".request"

// The reply lasts only as long as the call to its receiver.
typedef void ReplyReceiver(Reply *reply, void *data);

// No string of the request is NULL.
void answer_request(const Request *request, ReplyReceiver *receive, void *data);

// Answers on the socket until it closes or the process has grown.
int serve(OsFile socket);

// The developer's command line.
int run_command_line(int argc, char **argv);
