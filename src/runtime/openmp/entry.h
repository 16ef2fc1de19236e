/* The functions of an OpenMP runtime that the wrappers call, and which runtime a caller means.
 *
 * A wrapper has only the version that it understands, and not as the default. A program that asks
 * for an older one, or merely probes for the name, does not meet it. */
#pragma once

#include "runtime/link.h"

/* clang-format off */
#define ENTRY_NAMES(X) \
    X(GOMP_parallel) X(GOMP_parallel_reductions) X(GOMP_parallel_sections) \
    X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) \
    X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided) X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
    X(GOMP_parallel_start) X(GOMP_parallel_sections_start) X(GOMP_parallel_loop_static_start) \
    X(GOMP_parallel_loop_dynamic_start) X(GOMP_parallel_loop_guided_start) \
    X(GOMP_parallel_loop_runtime_start) X(GOMP_parallel_end) \
    X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) X(GOMP_loop_end_cancel) \
    X(GOMP_sections_end) X(GOMP_sections_end_cancel) \
    X(GOMP_single_copy_start) X(GOMP_single_copy_end) \
    X(GOMP_workshare_task_reduction_unregister) X(GOMP_ordered_start) \
    X(GOMP_critical_start) X(GOMP_critical_end) X(GOMP_atomic_start) X(GOMP_atomic_end) \
    X(GOMP_critical_name_start) X(GOMP_critical_name_end) \
    X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull) \
    X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_end) \
    X(omp_set_lock) X(omp_test_lock) X(omp_unset_lock) \
    X(omp_set_lock_) X(omp_test_lock_) X(omp_unset_lock_) \
    X(omp_set_nest_lock) X(omp_test_nest_lock) X(omp_unset_nest_lock) \
    X(omp_set_nest_lock_) X(omp_test_nest_lock_) X(omp_unset_nest_lock_) \
    X(omp_get_num_threads)
/* clang-format on */

#define ENTRY_ENUMERATOR(name) ENTRY_##name,
enum entry {
    ENTRY_NAMES(ENTRY_ENUMERATOR) ENTRY_COUNT
};

/* All their arguments and results are integers or pointers, which pass through as words. */
typedef uintptr_t entry_word;
typedef void entry_function(void);

struct openmp_runtime {
    uintptr_t begin_address, end_address;
    bool reports_itself; /* through OMPT, so its GOMP_ functions are passed on unrecorded */
    entry_function *entries[ENTRY_COUNT];
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define ENTRY_CALL(runtime, entry, parameters) ((entry_word(*) parameters)(runtime)->entries[entry])

/* Starts the definition of a wrapper. */
#define ENTRY_WRAPPER_AS(tag, name, version, parameters)                                           \
    __asm__(".symver wrap_" #tag #name ", " #name "@" version);                                    \
    __attribute__((visibility("default"))) entry_word wrap_##tag##name parameters;                 \
    entry_word wrap_##tag##name parameters
#define ENTRY_WRAPPER(name, version, parameters) ENTRY_WRAPPER_AS(, name, version, parameters)

/* Whether it is in the code of these wrappers. */
bool entry_is_own(uintptr_t address);

/* Set if the program started with a runtime, which then serves every caller. */
extern const struct openmp_runtime *entry_global_runtime;

const struct openmp_runtime *entry_find_runtime(const void *code);

/* The one that the dynamic linker would have given to the module with this code. */
static inline const struct openmp_runtime *entry_runtime(const void *code) {
    return entry_global_runtime ? entry_global_runtime : entry_find_runtime(code);
}

/* What a thread knows of a module. */
struct binding {
    uintptr_t begin_address, end_address;
    const struct openmp_runtime *runtime;
    unsigned long long unloads; /* it holds until their number changes */
};

/* A worker takes over the opener's last one. The opener may be in a library's constructor, where it
 * holds a lock that looking for the runtime needs. */
extern THREAD_LOCAL struct binding entry_binding;
