/* The locks that the calling thread has. The list is private until the thread first waits, so a
 * thread that never does costs the collector nothing. */
#pragma once

#include "runtime/link.h"
#include "runtime/waits/next.h"
#include "wire/waits.h"

struct held {
    struct held_locks *shared; /* NULL while `own` is the list */
    struct held_locks *before_fork;
    bool has_asked_to_share;
    struct held_locks own;
};
INTERNAL extern THREAD_LOCAL struct held held_by_thread;

INTERNAL __attribute__((cold)) void held_move_to_shared(void);
INTERNAL void held_remove_older(struct held_locks *list, uintptr_t lock);

ALWAYS_INLINE void held_share(void) {
    if (!held_by_thread.has_asked_to_share)
        held_move_to_shared();
}

ALWAYS_INLINE struct held_locks *held_list(void) {
    return held_by_thread.shared ? held_by_thread.shared : &held_by_thread.own;
}

ALWAYS_INLINE void held_add(const volatile void *lock, const void *caller) {
    struct held_locks *list = held_list();
    uint32_t count = list->count;
    if (LIKELY(count < HELD_LOCK_LIMIT)) {
        list->locks[count] = (struct held_lock){(uintptr_t)lock, (uintptr_t)caller};
        list->count = count + 1;
    }
}

/* False if the newest is another. */
ALWAYS_INLINE bool held_remove_newest(const volatile void *lock) {
    struct held_locks *list = held_list();
    uint32_t last = list->count - 1;
    if (!LIKELY(last < HELD_LOCK_LIMIT && list->locks[last].object == (uintptr_t)lock))
        return false;
    list->count = last;
    return true;
}

/* The lock need not be in the list. */
ALWAYS_INLINE void held_remove(const volatile void *lock) {
    if (!held_remove_newest(lock))
        held_remove_older(held_list(), (uintptr_t)lock);
}
