#include "runtime/os_pages.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

// The kernel compares a word of each page, or atomically adds zero to it, and wakes nobody who waits on `idle`.
bool os_can_access(const void *address, size_t size, bool writes) {
    uint32_t idle = 0;
    uintptr_t end = (uintptr_t)address + size;
    for (uintptr_t page = (uintptr_t)address & -(uintptr_t)OS_PAGE_BYTES; page < end; page += OS_PAGE_BYTES) {
        long result = writes ? syscall(SYS_futex, &idle, FUTEX_WAKE_OP_PRIVATE, 0, NULL, page,
                                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 1))
                             : syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, &idle, 0);
        if (result < 0 && errno == EFAULT) return false;
    }
    return end >= size;
}
