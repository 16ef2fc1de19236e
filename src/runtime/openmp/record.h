/* The events that the wrappers of libgomp and the tool for libomp have in common. */
#pragma once

#include "runtime/link.h"
#include "runtime/probe.h"
#include "wire/regions.h"

/* Another tool has the runtime's attention, and is to see the program's calls as they are. */
extern bool record_stands_aside;
void record_stand_aside(void);

/* Returns the instance, which is not 0. */
uint64_t record_open(uintptr_t runtime_address, const void *code, const void *caller);

static inline void record_wait_begin(enum wait_kind kind, uint64_t object, const void *caller) {
    sonde_runtime_event(STREAM_WAIT_BEGIN, sonde_runtime_site(caller), object, kind);
}

static inline void record_wait_end(void) {
    sonde_runtime_event(STREAM_WAIT_END, SITE_NONE, WAIT_OPENMP_DONE, 0);
}

static inline void record_task(bool begins) {
    sonde_runtime_event(STREAM_REGION_TASK, SITE_NONE, begins, 0);
}

/* How many threads are after a lock. A critical section cannot be tried, so this is what tells a
 * wait from a free entry. Locks may share a count, which at worst records a very short wait. */
_Atomic uint32_t *record_contenders(enum wait_kind kind, uint64_t object);

/* `stamp` is from before the release. */
static inline void record_release(uint64_t stamp, uint64_t object, const void *caller) {
    sonde_runtime_event_at(stamp, STREAM_RELEASE, sonde_runtime_site(caller), object, 0);
}
