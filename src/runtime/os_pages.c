#include "runtime/os_pages.h"

#include <sys/mman.h>

void *os_map_huge(size_t size) {
    char *room = os_map(size + OS_HUGE_PAGE_BYTES);
    if (!room) return NULL;
    size_t lead = -(uintptr_t)room % OS_HUGE_PAGE_BYTES;
    char *pages = room + lead;
    if (lead) os_unmap(room, lead);
    os_unmap(pages + size, OS_HUGE_PAGE_BYTES - lead);
    madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void os_offer_pages(void *pages, size_t size) { madvise(pages, size, MADV_FREE); }
