#include "runtime/waits/wait.h"

#include "runtime/waits/held.h"

#include <sys/resource.h>
#include <unwind.h>

enum {
    /* A stamp is a cycle or a nanosecond. No thread falls asleep and wakes in less than this. */
    SHORTEST_SLEEP_STAMPS = 3000,
    /* A thread also sleeps where no wrapper sees it, so its count of sleeps goes out of date. */
    SLEEP_COUNT_LIFE_STAMPS = 100000,
    MAKER_BITS = 10,
    OBJECTS_PER_MAKER = 1024,
};

static THREAD_LOCAL struct {
    uintptr_t wait_frame; /* where on the stack the open wait began; or 0 */
    long sleep_count;
    uint64_t sleep_count_stamp; /* 0 after a wait that was not counted */
} this_thread;

/* A call from deeper in the stack than the open wait is a signal handler's, or part of that wait.
 * To record it would end the wait. From anywhere else, it shows that the wait has been left. */
ALWAYS_INLINE bool enter(void) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (frame < this_thread.wait_frame)
        return false;
    this_thread.wait_frame = frame;
    held_share();
    return true;
}

/* False if a jump within a signal handler has ended the wait already. */
ALWAYS_INLINE bool leave(void) {
    bool was_open = this_thread.wait_frame;
    this_thread.wait_frame = 0;
    return was_open;
}

ALWAYS_INLINE struct wait opened(bool is_recorded, uint64_t stamp) {
    if (!is_recorded)
        leave();
    return (struct wait){is_recorded, stamp};
}

struct wait wait_open(enum wait_kind kind, uintptr_t object, const void *caller) {
    if (!enter())
        return (struct wait){0};
    return opened(sonde_runtime_event(STREAM_WAIT_BEGIN, sonde_runtime_site(caller), object, kind),
                  0);
}

struct wait wait_open_condition(const void *condition, const void *contended_mutex,
                                const void *caller) {
    if (!enter())
        return (struct wait){0};
    unsigned site = sonde_runtime_site(caller);
    if (contended_mutex)
        sonde_runtime_event(STREAM_RELEASE, site, (uintptr_t)contended_mutex, 0);
    return opened(
        sonde_runtime_event(STREAM_WAIT_BEGIN, site, (uintptr_t)condition, WAIT_CONDITION), 0);
}

void wait_end(struct wait wait, bool has_waited) {
    if (!wait.is_recorded || !leave())
        return;
    this_thread.sleep_count_stamp = 0;
    sonde_runtime_event(STREAM_WAIT_END, SITE_NONE, has_waited ? WAIT_DONE : WAIT_NOT_BLOCKED, 0);
}

/* Whether the thread has slept since this was last asked. It has, if the kernel will not say. */
static bool count_sleeps(uint64_t stamp) {
    struct rusage usage = {.ru_nvcsw = this_thread.sleep_count + 1};
    system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    bool has_slept = usage.ru_nvcsw != this_thread.sleep_count;
    this_thread.sleep_count = usage.ru_nvcsw;
    this_thread.sleep_count_stamp = stamp;
    return has_slept;
}

struct wait wait_open_call(enum wait_kind kind, uintptr_t object, const void *caller) {
    if (!enter())
        return (struct wait){0};
    unsigned site = sonde_runtime_site(caller);
    uint64_t stamp = sonde_runtime_stamp();
    bool is_recorded = sonde_runtime_event_at(stamp, STREAM_WAIT_BEGIN, site, object, kind);
    if (is_recorded && stamp - this_thread.sleep_count_stamp > SLEEP_COUNT_LIFE_STAMPS)
        count_sleeps(stamp);
    return opened(is_recorded, stamp);
}

void wait_end_call(struct wait wait) {
    if (!wait.is_recorded || !this_thread.wait_frame)
        return;
    uint64_t stamp = sonde_runtime_stamp();
    bool has_slept = stamp - wait.begin_stamp >= SHORTEST_SLEEP_STAMPS && count_sleeps(stamp);
    sonde_runtime_event_at(stamp, STREAM_WAIT_END, SITE_NONE,
                           has_slept ? WAIT_DONE : WAIT_NOT_BLOCKED, 0);
    leave();
}

void wait_abandon(void) {
    wait_end((struct wait){.is_recorded = true}, true);
}

INTERNAL _Unwind_Reason_Code wait_personality(int version, _Unwind_Action actions);
__attribute__((used)) _Unwind_Reason_Code wait_personality(int version, _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        wait_abandon();
    return _URC_CONTINUE_UNWIND;
}

void wait_note_release(const volatile void *lock, uint64_t stamp, const void *caller) {
    sonde_runtime_event_at(stamp, STREAM_RELEASE, sonde_runtime_site(caller), (uintptr_t)lock, 0);
}

/* Each place in the code has a quota, so that one that makes millions costs little, and leaves the
 * others their names. */
int wait_note_made(int failure, enum wait_kind kind, const volatile void *object,
                   const void *caller) {
    static _Atomic uint16_t counts[1 << MAKER_BITS];
    _Atomic uint16_t *count = &counts[wait_hash(caller, MAKER_BITS)];
    if (!failure && *count < OBJECTS_PER_MAKER) {
        ++*count;
        sonde_runtime_event(STREAM_OBJECT_MADE, sonde_runtime_site(caller), (uintptr_t)object,
                            kind);
    }
    return failure;
}
