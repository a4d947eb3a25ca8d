#pragma once

#include <pthread.h>

// Confines a future thread to a unit, or to ALL_UNITS.
void os_place_thread(pthread_attr_t *attributes, unsigned unit);
