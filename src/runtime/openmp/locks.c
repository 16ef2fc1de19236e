/* OpenMP's locks, of either runtime: OMPT cannot tell a failed try from a wait that goes on. */
#include "runtime/openmp/entry.h"
#include "runtime/openmp/record.h"

static inline entry_word set_lock(enum entry set, enum entry test, entry_word lock,
                                  const void *caller) {
    const struct openmp_runtime *runtime = entry_runtime(caller);
    if (record_stands_aside)
        return ENTRY_CALL(runtime, set, (entry_word))(lock);
    if ((int)ENTRY_CALL(runtime, test, (entry_word))(lock))
        return 0;
    _Atomic uint32_t *waiters = record_contenders(WAIT_OPENMP_LOCK, lock);
    ++*waiters;
    record_wait_begin(WAIT_OPENMP_LOCK, lock, caller);
    ENTRY_CALL(runtime, set, (entry_word))(lock);
    record_wait_end();
    --*waiters;
    return 0;
}

static inline entry_word unset_lock(enum entry unset, entry_word lock, const void *caller) {
    const struct openmp_runtime *runtime = entry_runtime(caller);
    if (!*record_contenders(WAIT_OPENMP_LOCK, lock))
        return ENTRY_CALL(runtime, unset, (entry_word))(lock);
    uint64_t stamp = sonde_runtime_stamp();
    ENTRY_CALL(runtime, unset, (entry_word))(lock);
    record_release(stamp, lock, caller);
    return 0;
}

#define WRAP_VERSION(kind, tag, version)                                                           \
    ENTRY_WRAPPER_AS(tag, omp_set_##kind, version, (entry_word lock)) {                            \
        return set_lock(ENTRY_omp_set_##kind, ENTRY_omp_test_##kind, lock, PROBE_CALLER);          \
    }                                                                                              \
    ENTRY_WRAPPER_AS(tag, omp_unset_##kind, version, (entry_word lock)) {                          \
        return unset_lock(ENTRY_omp_unset_##kind, lock, PROBE_CALLER);                             \
    }
#define WRAP_LOCK(kind) WRAP_VERSION(kind, gnu_, "OMP_3.0") WRAP_VERSION(kind, llvm_, "VERSION")

WRAP_LOCK(lock)
WRAP_LOCK(nest_lock)
/* Fortran's: */
WRAP_LOCK(lock_)
WRAP_LOCK(nest_lock_)
