/* Recording a wait. All of this keeps errno, and is safe in a signal handler. */
#pragma once

#include "runtime/probe.h"
#include "runtime/waits/next.h"
#include "wire/waits.h"

struct wait {
    bool is_recorded;
    uint64_t begin_stamp; /* of a call only */
};

/* Has the unwinder end the wait if a cancellation or an exception passes through the calling
 * function. Unlike a cleanup handler, it needs no libgcc, and leaves nothing behind after a jump.
 */
#define WAIT_END_ON_UNWINDING() __asm__ volatile(".cfi_personality 0x1b, wait_personality")

INTERNAL struct wait wait_open(enum wait_kind kind, uintptr_t object, const void *caller);
INTERNAL struct wait wait_open_call(enum wait_kind kind, uintptr_t object, const void *caller);
INTERNAL struct wait wait_open_condition(const void *condition, const void *contended_mutex,
                                         const void *caller);

/* For a wait that is known to be one. */
ALWAYS_INLINE struct wait wait_begin(enum wait_kind kind, const volatile void *object,
                                     const void *caller) {
    WAIT_END_ON_UNWINDING();
    return wait_open(kind, (uintptr_t)object, caller);
}
INTERNAL void wait_end(struct wait wait, bool has_waited);

/* For a call that is a wait only if the thread sleeps in it. */
ALWAYS_INLINE struct wait wait_begin_call(enum wait_kind kind, uintptr_t object,
                                          const void *caller) {
    WAIT_END_ON_UNWINDING();
    return wait_open_call(kind, object, caller);
}
INTERNAL void wait_end_call(struct wait wait);

/* The thread is about to jump out of the wait that it may be in. */
INTERNAL void wait_abandon(void);

/* After the release of a lock that others waited for. The stamp is from before it. */
INTERNAL void wait_note_release(const volatile void *lock, uint64_t stamp, const void *caller);
/* Returns `failure`, which is that of the call that was to make the object. */
INTERNAL int wait_note_made(int failure, enum wait_kind kind, const volatile void *object,
                            const void *caller);

static inline size_t wait_hash(const volatile void *address, int bits) {
    return (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* The value of `call`, which is a wait if the thread sleeps in it. */
#define WAIT_IF_ASLEEP(kind, object, caller, call)                                                 \
    ({                                                                                             \
        struct wait call_wait = wait_begin_call(kind, (uintptr_t)(object), caller);                \
        __auto_type call_result = (call);                                                          \
        wait_end_call(call_wait);                                                                  \
        call_result;                                                                               \
    })

#define WAIT_UNPACK(...) __VA_ARGS__

/* Defines the wrapper of a function that can sleep only where `may_sleep` holds. */
#define WRAP_CALL(type, name, parameters, arguments, kind, object, may_sleep)                      \
    WRAPPER(type, name, WAIT_UNPACK parameters) {                                                  \
        __auto_type next = NEXT(name);                                                             \
        if (!(may_sleep))                                                                          \
            return next(WAIT_UNPACK arguments);                                                    \
        return WAIT_IF_ASLEEP(kind, object, PROBE_CALLER, next(WAIT_UNPACK arguments));            \
    }
