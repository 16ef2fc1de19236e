/* What the wrappers of libgomp know of their thread. */
#pragma once

#include "runtime/openmp/entry.h"
#include "runtime/openmp/record.h"

typedef void gomp_body(void *data);

/* It is in a wait of its team, during which libgomp may hand it a task. */
extern THREAD_LOCAL bool gomp_is_waiting;

/* False if there is nothing to end, as libgomp calls some of its own entry points. */
static inline bool gomp_begin_wait(const struct openmp_runtime *runtime, enum wait_kind kind,
                                   const void *caller) {
    if (runtime->reports_itself || gomp_is_waiting ||
        (int)ENTRY_CALL(runtime, ENTRY_omp_get_num_threads, (void))() < 2)
        return false;
    gomp_is_waiting = true;
    record_wait_begin(kind, 0, caller);
    return true;
}

static inline void gomp_end_wait(void) {
    record_wait_end();
    gomp_is_waiting = false;
}
