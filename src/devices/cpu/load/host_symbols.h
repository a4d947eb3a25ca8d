// The functions that compiled code may leave undefined.
#pragma once

typedef void HostFunction(void);

// NULL if there is none of that name.
HostFunction *host_symbol(const char *name);
