/* libgomp runs tasks inside its barriers, and that is work. It knows the layout of a task's data,
 * so nothing can be added there: each body gets a function of its own to stand in for it instead.
 */
#include "runtime/openmp/gomp.h"

enum {
    STAND_IN_BITS = 10,
    STAND_IN_COUNT = 1 << STAND_IN_BITS,
    PROBE_LIMIT = 32,
    TASKLOOP_NOGROUP = 1 << 11,
};

static gomp_body *_Atomic bodies[STAND_IN_COUNT];

__attribute__((noinline)) static void run_task(void *data, size_t index) {
    gomp_body *body = bodies[index];
    if (!gomp_is_waiting) {
        body(data);
        return;
    }
    gomp_is_waiting = false;
    record_task(true);
    body(data);
    record_task(false);
    gomp_is_waiting = true;
}

/* clang-format off */
#define EACH_16(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
    X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EACH_256(X, n) EACH_16(X, n##0) EACH_16(X, n##1) EACH_16(X, n##2) EACH_16(X, n##3) \
    EACH_16(X, n##4) EACH_16(X, n##5) EACH_16(X, n##6) EACH_16(X, n##7) \
    EACH_16(X, n##8) EACH_16(X, n##9) EACH_16(X, n##a) EACH_16(X, n##b) \
    EACH_16(X, n##c) EACH_16(X, n##d) EACH_16(X, n##e) EACH_16(X, n##f)
#define EACH_INDEX(X) EACH_256(X, 0x0) EACH_256(X, 0x1) EACH_256(X, 0x2) EACH_256(X, 0x3)
#define DEFINE_STAND_IN(index) static void stand_in_##index(void *data) { run_task(data, index); }
#define NAME_STAND_IN(index) stand_in_##index,
EACH_INDEX(DEFINE_STAND_IN)
static gomp_body *const stand_ins[STAND_IN_COUNT] = {EACH_INDEX(NAME_STAND_IN)};
/* clang-format on */

/* The body itself, once they are used up. */
static gomp_body *stand_in_for(const struct openmp_runtime *runtime, gomp_body *body) {
    size_t first = (uintptr_t)body * UINT64_C(0x9e3779b97f4a7c15) >> (64 - STAND_IN_BITS);
    for (size_t i = 0; i < PROBE_LIMIT && !runtime->reports_itself; i++) {
        size_t index = (first + i) % STAND_IN_COUNT;
        gomp_body *taken = bodies[index];
        if ((!taken && atomic_compare_exchange_strong(&bodies[index], &taken, body)) ||
            taken == body)
            return stand_ins[index];
    }
    return body;
}

#define TASK_PARAMETERS                                                                            \
    gomp_body *body, void *data, entry_word copy, entry_word size, entry_word alignment
#define TASK_ARGUMENTS(runtime) stand_in_for(runtime, body), data, copy, size, alignment

/* Older callers pass fewer arguments, and their flags tell libgomp so. */
ENTRY_WRAPPER(GOMP_task, "GOMP_2.0",
              (TASK_PARAMETERS, entry_word condition, entry_word flags, entry_word depend,
               entry_word priority, entry_word detach)) {
    const struct openmp_runtime *runtime = entry_runtime(body);
    return ENTRY_CALL(runtime, ENTRY_GOMP_task,
                      (TASK_PARAMETERS, entry_word, entry_word, entry_word, entry_word,
                       entry_word))(TASK_ARGUMENTS(runtime), condition, flags, depend, priority,
                                    detach);
}

/* A loop waits for its tasks, unless it has `nogroup`. */
#define WRAP_TASKLOOP(name)                                                                        \
    ENTRY_WRAPPER(name, "GOMP_4.5",                                                                \
                  (TASK_PARAMETERS, entry_word flags, entry_word count, entry_word priority,       \
                   entry_word start, entry_word end, entry_word step)) {                           \
        const struct openmp_runtime *runtime = entry_runtime(body);                                \
        bool waits = !(flags & TASKLOOP_NOGROUP) &&                                                \
                     gomp_begin_wait(runtime, WAIT_OPENMP_TASKS, PROBE_CALLER);                    \
        ENTRY_CALL(runtime, ENTRY_##name,                                                          \
                   (TASK_PARAMETERS, entry_word, entry_word, entry_word, entry_word, entry_word,   \
                    entry_word))                                                                   \
        (TASK_ARGUMENTS(runtime), flags, count, priority, start, end, step);                       \
        if (waits)                                                                                 \
            gomp_end_wait();                                                                       \
        return 0;                                                                                  \
    }

WRAP_TASKLOOP(GOMP_taskloop)
WRAP_TASKLOOP(GOMP_taskloop_ull)
