/* A tool for LLVM's and Intel's runtimes. The numbers and signatures are those of OpenMP 5.1,
 * chapter 4. The runtime keeps a word for the tool with each region and each task. */
#include "runtime/openmp/entry.h"
#include "runtime/openmp/record.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    EDGE_BEGIN = 1
};
enum {
    TASK_IS_INITIAL = 1,
    REGION_IS_LEAGUE = 0x40000000
};
enum {
    SYNC_IMPLICIT_BARRIER = 2,
    SYNC_TASKWAIT = 5,
    SYNC_TASKGROUP = 6,
    SYNC_REDUCTION = 7,
    SYNC_CLOSING_BARRIER = 9
};
enum {
    MUTEX_CRITICAL = 5,
    MUTEX_ATOMIC = 6,
    MUTEX_ORDERED = 7
};
enum {
    TASK_FULFILLED_EARLY = 5,
    TASK_FULFILLED_LATE = 6,
    TASK_DEPENDENCES_MET = 8
};

typedef void any_function(void);
typedef any_function *lookup_function(const char *name);

struct tool {
    int (*initialize)(lookup_function *lookup, int device, uint64_t *data);
    void (*finalize)(uint64_t *data);
    uint64_t data;
};

static uintptr_t runtime_address;
static THREAD_LOCAL bool waits_for_team, waits_for_mutex;

/* A league of teams, and the regions that the runtime makes for it, are not the program's. */
static void on_region_begin(const uint64_t *task, const void *frame, uint64_t *region,
                            unsigned team_size, int flags, const void *caller) {
    (void)task, (void)frame, (void)team_size;
    *region =
        caller && !(flags & REGION_IS_LEAGUE) ? record_open(runtime_address, NULL, caller) : 0;
}

static void on_region_end(const uint64_t *region, const uint64_t *task, int flags,
                          const void *caller) {
    (void)task, (void)flags, (void)caller;
    if (region && *region)
        sonde_runtime_event(STREAM_REGION_CLOSE, SITE_NONE, *region, 0);
}

static void on_member(int edge, const uint64_t *region, uint64_t *task, unsigned team_size,
                      unsigned index, int flags) {
    if (edge != EDGE_BEGIN || flags & TASK_IS_INITIAL || !region || !*region)
        return;
    *task = waits_for_team = false;
    sonde_runtime_event(STREAM_REGION_ENTER, index ? sonde_runtime_site(PROBE_CALLER) : SITE_NONE,
                        *region, team_size);
}

/* A worker hears of the end of its closing barrier only when it is next needed. By then the
 * collector has it idle, and that is the wait which ends. */
static void on_wait(int kind, int edge, const uint64_t *region, const uint64_t *task,
                    const void *caller) {
    (void)region, (void)task;
    if (kind == SYNC_REDUCTION)
        return;
    waits_for_team = edge == EDGE_BEGIN;
    if (edge != EDGE_BEGIN)
        record_wait_end();
    else if (kind == SYNC_CLOSING_BARRIER || (kind == SYNC_IMPLICIT_BARRIER && !caller))
        sonde_runtime_event(STREAM_REGION_LEAVE, SITE_NONE, 0, 0);
    else
        record_wait_begin(kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP ? WAIT_OPENMP_TASKS
                                                                          : WAIT_OPENMP_BARRIER,
                          0, caller ? caller : PROBE_CALLER);
}

/* A task's word says that it broke off a wait for another task. */
static void on_task_switch(uint64_t *prior, int status, uint64_t *next) {
    if (!prior || !next || status == TASK_FULFILLED_EARLY || status == TASK_FULFILLED_LATE ||
        status == TASK_DEPENDENCES_MET)
        return;
    if (waits_for_team != (bool)*next)
        record_task(waits_for_team);
    *prior = waits_for_team;
    waits_for_team = *next;
    *next = false;
}

static void on_mutex_wanted(int kind, unsigned hint, unsigned method, uint64_t object,
                            const void *caller) {
    (void)hint, (void)method;
    if (kind < MUTEX_CRITICAL)
        return;
    waits_for_mutex = kind == MUTEX_ORDERED || (*record_contenders(WAIT_OPENMP_CRITICAL, object))++;
    caller = caller ? caller : PROBE_CALLER;
    if (kind == MUTEX_ORDERED)
        record_wait_begin(WAIT_OPENMP_ORDERED, 0, caller);
    else if (waits_for_mutex)
        record_wait_begin(kind == MUTEX_ATOMIC ? WAIT_OPENMP_ATOMIC : WAIT_OPENMP_CRITICAL, object,
                          caller);
}

static void on_mutex_taken(int kind, uint64_t object, const void *caller) {
    (void)object, (void)caller;
    if (kind >= MUTEX_CRITICAL && waits_for_mutex)
        record_wait_end();
}

/* It is told only afterwards, when a waiter may have gone on. So the release is dated back. */
static void on_mutex_released(int kind, uint64_t object, const void *caller) {
    enum {
        LATENESS_STAMPS = 4000
    };
    if ((kind == MUTEX_CRITICAL || kind == MUTEX_ATOMIC) &&
        --*record_contenders(WAIT_OPENMP_CRITICAL, object))
        record_release(sonde_runtime_stamp() - LATENESS_STAMPS, object,
                       caller ? caller : PROBE_CALLER);
}

static int initialize(lookup_function *lookup, int device,
                      uint64_t *data) { /* NOLINT(readability-non-const-parameter) */
    (void)device, (void)data;
    static const struct {
        int number;
        any_function *function;
    } callbacks[] = {
        {3, (any_function *)on_region_begin},  {4, (any_function *)on_region_end},
        {6, (any_function *)on_task_switch},   {7, (any_function *)on_member},
        {16, (any_function *)on_wait},         {17, (any_function *)on_mutex_released},
        {26, (any_function *)on_mutex_wanted}, {27, (any_function *)on_mutex_taken},
    };
    int (*set_callback)(int, any_function *) =
        (int (*)(int, any_function *))lookup("ompt_set_callback");
    runtime_address = (uintptr_t)lookup;
    for (size_t i = 0; set_callback && i < sizeof callbacks / sizeof *callbacks; i++)
        set_callback(callbacks[i].number, callbacks[i].function);
    return set_callback != NULL;
}

static void finalize(uint64_t *data) { /* NOLINT(readability-non-const-parameter) */
    (void)data;
}

__attribute__((visibility("default"))) struct tool *ompt_start_tool(unsigned version,
                                                                    const char *runtime);

/* A runtime takes one tool, and the user's comes first: one that is linked or preloaded, one that
 * is listed, or the race detector that goes with ThreadSanitizer. */
struct tool *ompt_start_tool(unsigned version, const char *runtime) {
    static struct tool own = {initialize, finalize};
    __typeof__(ompt_start_tool) *next = (__typeof__(next))dlsym(RTLD_NEXT, "ompt_start_tool");
    struct tool *other = next ? next(version, runtime) : NULL;
    const char *listed = getenv("OMP_TOOL_LIBRARIES");
    bool stands_aside = other || (listed && *listed) || dlsym(RTLD_DEFAULT, "__tsan_init");
    dlerror();
    if (!stands_aside)
        return &own;
    record_stand_aside();
    return other;
}

/* If the dynamic linker finds another tool first, this one is never asked. */
__attribute__((constructor)) static void look_for_earlier_tool(void) {
    if (!entry_is_own((uintptr_t)dlsym(RTLD_DEFAULT, "ompt_start_tool")) &&
        dlsym(RTLD_NEXT, "__kmpc_fork_call"))
        record_stand_aside();
    dlerror();
}
