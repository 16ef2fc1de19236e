#include "runtime/waits/held.h"

#include "runtime/probe.h"

#include <pthread.h>

THREAD_LOCAL struct held held_by_thread;

void held_move_to_shared(void) {
    struct held *held = &held_by_thread;
    held->has_asked_to_share = true;
    struct held_locks *shared = sonde_runtime_share(STREAM_HELD_LOCKS);
    if (shared)
        system_copy(shared, &held->own, sizeof *shared);
    held->shared = shared;
}

void held_remove_older(struct held_locks *list, uintptr_t lock) {
    uint32_t count = list->count;
    for (uint32_t i = count <= HELD_LOCK_LIMIT ? count : 0; i-- > 0;) {
        if (list->locks[i].object == lock) {
            list->locks[i] = list->locks[count - 1];
            list->count = count - 1;
            return;
        }
    }
}

/* Other libraries' fork handlers lock and unlock between these, in the child too. For that time the
 * list is private, so that the child does not change its parent's. */
static void prepare_fork(void) {
    struct held *held = &held_by_thread;
    if (held->shared)
        system_copy(&held->own, held->shared, sizeof held->own);
    held->before_fork = held->shared;
    held->shared = NULL;
    held->has_asked_to_share = true;
}

static void resume_parent(void) {
    struct held *held = &held_by_thread;
    if (held->before_fork)
        system_copy(held->before_fork, &held->own, sizeof held->own);
    held->shared = held->before_fork;
    held->has_asked_to_share = held->shared;
}

static void start_child(void) {
    held_by_thread.has_asked_to_share = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(prepare_fork, resume_parent, start_child);
}
