// Whole files and whole runs of bytes, through descriptors.
#pragma once

#include "util/bytes.h"

// These append to `out`.
bool file_read_exactly(int file, size_t size, Bytes *out);
bool file_read(const char *path, Bytes *out); // only a regular file

bool file_write_all(int file, const void *data, size_t size);
