// Pages of memory. Sizes are rounded up to whole pages.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Both are powers of two, and the first is at least 4 KB.
size_t os_page_bytes(void);
size_t os_huge_page_bytes(void);

// Zeroed, writable pages, or NULL.
void *os_map(size_t size);

// The same, but it starts on a huge page and asks for huge pages. `size` is a multiple of `os_page_bytes`.
void *os_map_huge(size_t size);

// Frees any run of whole pages from these two.
void os_unmap(void *pages, size_t size);

// A stack with a guard page below it. Takes and gives its top.
void *os_map_stack(size_t size);
void os_unmap_stack(void *top, size_t size);

// Zeroed memory that the processes of this user can open by the name that it gives, for as long as this one lives.
// The first maps it for reading and the second for writing. NULL on failure.
enum { OS_SHARED_NAME_BYTES = 64 };
const void *os_share_memory(size_t size, char name[OS_SHARED_NAME_BYTES]);
void *os_open_shared_memory(const char *name, size_t size);

// Turns pages that have been written into code, which can no longer be changed.
bool os_make_executable(void *pages, size_t size);

// Lets the system take the pages away, and their contents with them, until they are next written.
void os_offer_pages(void *pages, size_t size);

// Whether reading these bytes, or writing them, would not fault. It changes none of them.
bool os_can_access(const void *address, size_t size, bool writes);
