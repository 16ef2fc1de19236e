/* Each thread counts in a block of its own, so the counters need no lock. */
#include "runtime/loops/shared.h"

#include <asm/prctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define EPOCH_SHIFT 47 /* a thread pointer lies below */

static _Atomic uint64_t *process_epoch;

void *threads_forgetful_page(void *address) {
    long page = system_call(SYS_mmap, address, PAGE_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
    if (page < 0 || system_call(SYS_madvise, page, PAGE_BYTES, MADV_WIPEONFORK) < 0)
        return NULL;
    return system_pointer((uintptr_t)page);
}

static uint64_t own_epoch(void) {
    uint64_t none = 0;
    if (!*process_epoch)
        atomic_compare_exchange_strong(process_epoch, &none,
                                       (uint64_t)(++shared->processes) << EPOCH_SHIFT);
    return *process_epoch;
}

/* A block with this owner is the thread's own, or that of a dead one whose stack it has. */
static uint32_t choose_block(uint64_t owner) {
    for (uint32_t i = 0; i < shared->thread_limit && i < shared->threads_taken; i++)
        if (loops_thread_at(shared, shared, i)->owner == owner)
            return i;
    uint32_t next = shared->threads_taken++;
    return shared->thread_limit ? next % shared->thread_limit : 0;
}

static void take_block(void) {
    uint64_t owner = transparent_thread_pointer() + own_epoch();
    uint32_t index = choose_block(owner);
    struct loops_thread *block = loops_thread_at(shared, shared, index);
    if (block->owner != owner)
        block->chunk = 0;
    block->owner = owner;
    block->index = index;
    system_call(SYS_arch_prctl, ARCH_SET_GS, block);
}

__attribute__((used)) static uint64_t adopt(uint64_t *code_epoch) {
    *code_epoch = own_epoch();
    take_block();
    return 0;
}
TRANSPARENT_CALL_DEFINE(loops_hook_adopt, adopt);

/* The folder of a process's threads has a link for each, beside its own two. */
static bool has_other_threads(void) {
    struct stat status;
    status.st_nlink = 0;
    system_call(SYS_newfstatat, 0, "/proc/self/task", &status);
    return status.st_nlink > 3;
}

enum loops_fate threads_start(void) {
    uint64_t base = 0;
    if (has_other_threads())
        return LOOPS_HAS_THREADS;
    if (system_call(SYS_arch_prctl, ARCH_GET_GS, &base) < 0 || base)
        return LOOPS_USES_GS;
    process_epoch = threads_forgetful_page(NULL);
    if (!process_epoch)
        return LOOPS_NO_ROOM;
    take_block();
    return LOOPS_INSTALLED;
}
