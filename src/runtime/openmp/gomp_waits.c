/* libgomp's barriers and critical sections. Those that take no argument ignore the one passed on.
 */
#include "runtime/openmp/gomp.h"

static inline entry_word wait_for_team(enum entry entry, enum wait_kind kind, entry_word argument,
                                       const void *caller) {
    const struct openmp_runtime *runtime = entry_runtime(caller);
    if (!gomp_begin_wait(runtime, kind, caller))
        return ENTRY_CALL(runtime, entry, (entry_word))(argument);
    entry_word result = ENTRY_CALL(runtime, entry, (entry_word))(argument);
    gomp_end_wait();
    return result;
}

#define WRAP_WAIT(name, version, kind)                                                             \
    ENTRY_WRAPPER(name, version, (entry_word argument)) {                                          \
        return wait_for_team(ENTRY_##name, kind, argument, PROBE_CALLER);                          \
    }

WRAP_WAIT(GOMP_barrier, "GOMP_1.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_barrier_cancel, "GOMP_4.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_loop_end, "GOMP_1.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_loop_end_cancel, "GOMP_4.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_sections_end, "GOMP_1.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_sections_end_cancel, "GOMP_4.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_single_copy_start, "GOMP_1.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_single_copy_end, "GOMP_1.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", WAIT_OPENMP_BARRIER)
WRAP_WAIT(GOMP_ordered_start, "GOMP_1.0", WAIT_OPENMP_ORDERED)
WRAP_WAIT(GOMP_taskwait, "GOMP_2.0", WAIT_OPENMP_TASKS)
WRAP_WAIT(GOMP_taskwait_depend, "GOMP_5.0", WAIT_OPENMP_TASKS)
WRAP_WAIT(GOMP_taskgroup_end, "GOMP_4.0", WAIT_OPENMP_TASKS)

static inline entry_word enter_section(enum entry entry, enum wait_kind kind, entry_word name,
                                       const void *caller) {
    const struct openmp_runtime *runtime = entry_runtime(caller);
    if (runtime->reports_itself || !(*record_contenders(kind, name))++)
        return ENTRY_CALL(runtime, entry, (entry_word))(name);
    record_wait_begin(kind, name, caller);
    ENTRY_CALL(runtime, entry, (entry_word))(name);
    record_wait_end();
    return 0;
}

static inline entry_word leave_section(enum entry entry, enum wait_kind kind, entry_word name,
                                       const void *caller) {
    const struct openmp_runtime *runtime = entry_runtime(caller);
    if (runtime->reports_itself || !--*record_contenders(kind, name) ||
        kind != WAIT_OPENMP_CRITICAL)
        return ENTRY_CALL(runtime, entry, (entry_word))(name);
    uint64_t stamp = sonde_runtime_stamp();
    ENTRY_CALL(runtime, entry, (entry_word))(name);
    record_release(stamp, name, caller);
    return 0;
}

#define WRAP_SECTION(stem, kind, parameter, name)                                                  \
    ENTRY_WRAPPER(stem##_start, "GOMP_1.0", (parameter)) {                                         \
        return enter_section(ENTRY_##stem##_start, kind, name, PROBE_CALLER);                      \
    }                                                                                              \
    ENTRY_WRAPPER(stem##_end, "GOMP_1.0", (parameter)) {                                           \
        return leave_section(ENTRY_##stem##_end, kind, name, PROBE_CALLER);                        \
    }

WRAP_SECTION(GOMP_critical, WAIT_OPENMP_CRITICAL, void, 0)
WRAP_SECTION(GOMP_critical_name, WAIT_OPENMP_CRITICAL, entry_word name, name)
WRAP_SECTION(GOMP_atomic, WAIT_OPENMP_ATOMIC, void, 0)
