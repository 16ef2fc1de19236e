/* A thread's arcs, in chains by their hash. The hooks of call_hooks.h find and count them, and
 * come here when an arc is new, or when what the thread knows of its process is out of date. */
#pragma once

#include "arch/x86_64/call_hooks.h"
#include "runtime/link.h"
#include "wire/calls.h"

struct call_thread {
    /* What the hooks read. */
    uint64_t epoch; /* call_epoch as last seen, plus one: a new thread has seen none */
    const _Atomic uint32_t *order_word; /* the channel's pause_order */
    uint64_t step;                      /* what a call adds: 1, or 0 in a pause */
    struct call_arc **heads;
    uint32_t mask;  /* the number of heads, less one */
    uint32_t order; /* as last seen */
    bool is_off;    /* there is no collector, so new arcs are not wanted */

    struct call_table *table; /* the newest */
    uint32_t table_used, arc_count;
    uint32_t pid, failures;
    uint64_t unloads_seen;
};
extern THREAD_LOCAL struct call_thread call_thread;

#define CALL_HOOK_FINDS(type, field, offset)                                                       \
    _Static_assert(offsetof(struct type, field) == CALL_HOOK_##offset, "the hooks read " #field)
CALL_HOOK_FINDS(call_thread, epoch, THREAD_EPOCH);
CALL_HOOK_FINDS(call_thread, order_word, THREAD_ORDER_WORD);
CALL_HOOK_FINDS(call_thread, step, THREAD_STEP);
CALL_HOOK_FINDS(call_thread, heads, THREAD_HEADS);
CALL_HOOK_FINDS(call_thread, mask, THREAD_MASK);
CALL_HOOK_FINDS(call_thread, order, THREAD_ORDER);
CALL_HOOK_FINDS(call_thread, is_off, THREAD_IS_OFF);
CALL_HOOK_FINDS(call_arc, place, ARC_PLACE);
CALL_HOOK_FINDS(call_arc, caller, ARC_CALLER);
CALL_HOOK_FINDS(call_arc, function, ARC_FUNCTION);
CALL_HOOK_FINDS(call_arc, count, ARC_COUNT);

/* The first word has the pid in its upper half, and grows with each pause, resume and unload. The
 * kernel zeroes the page in a forked child, which therefore never counts in its parent's tables. */
extern _Atomic uint64_t call_epoch[CALL_HOOK_PAGE_SIZE / sizeof(uint64_t)];

/* Counts one call. It keeps errno, and is safe in a signal handler. */
void call_table_enter(uint64_t place, uint64_t caller, uint64_t function);

/* Other code may come to lie at these addresses, so no thread is to find their arcs again. */
void call_table_unload(uintptr_t begin_address, uintptr_t end_address);
