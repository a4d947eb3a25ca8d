// The queues of a context.
#pragma once

#include "core/queue/queue.h"

// The default on-device queue, retained, or NULL.
cl_command_queue context_default_queue(cl_context context, cl_device_id device);
void context_set_default_queue(cl_command_queue queue);

void context_add_queue(cl_command_queue queue);
void context_remove_queue(cl_command_queue queue);

// Steps through the host queues, from NULL to NULL. Each is held until the next step.
cl_command_queue context_next_host_queue(cl_context context, cl_command_queue previous);
