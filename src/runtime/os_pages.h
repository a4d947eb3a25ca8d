// Calls of the operating system for large runs of pages. `os_unmap` frees them.
#pragma once

#include "runtime/os.h"

// Like `os_map`, but starts on a huge page and asks for huge pages. `size` is a multiple of OS_PAGE_BYTES.
void *os_map_huge(size_t size);

// Lets the system take the pages away, and their contents with them, until they are next written.
void os_offer_pages(void *pages, size_t size);

// Whether reading these bytes, or writing them, would not fault. It changes none of them.
bool os_can_access(const void *address, size_t size, bool writes);
