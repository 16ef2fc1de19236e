/* An OpenMP runtime keeps its threads, and a region is two barriers: one hands out the work, and
 * one ends it. A thread spins at a barrier before it sleeps, and the last to come wakes the rest.
 */
#include "collect/fork_join.h"

#include "arch/system.h"
#include "base/clock.h"
#include "base/order.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_TEAM 64
#define CACHE_LINE 64
#define SPINS_BEFORE_SLEEP 5000
#define REGIONS_IN_BATCH 16
#define BATCH_LIMIT 1024
#define LEAST_BATCHES 8
#define TEAM_TIME_NS (30 * NS_PER_MS)
/* Longer than this, the threads took turns with other work and never ran together. */
#define CREDIBLE_NS (50 * NS_PER_US)

struct team {
    _Alignas(CACHE_LINE) atomic_uint arrivals;
    _Alignas(CACHE_LINE) atomic_uint generation;
    _Alignas(CACHE_LINE) atomic_bool has_work; /* written for each region, like its arguments */
    _Alignas(CACHE_LINE) atomic_uint size;
    pthread_mutex_t gate; /* held until the size is known */
    uint64_t region_ns;   /* 0 if too few regions ended in time */
};

static void meet(struct team *team) {
    unsigned generation = team->generation;
    if (++team->arrivals == team->size) {
        team->arrivals = 0;
        team->generation++;
        syscall(SYS_futex, &team->generation, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
        return;
    }
    for (unsigned spins = 0; team->generation == generation; spins++) {
        if (spins < SPINS_BEFORE_SLEEP)
            system_relax();
        else
            syscall(SYS_futex, &team->generation, FUTEX_WAIT_PRIVATE, generation, NULL, NULL, 0);
    }
}

static void pass_gate(struct team *team) {
    pthread_mutex_lock(&team->gate);
    pthread_mutex_unlock(&team->gate);
}

static void *follow(void *context) {
    struct team *team = context;
    pass_gate(team);
    for (meet(team); team->has_work; meet(team))
        meet(team);
    return NULL;
}

/* Batches are far shorter than a time slice, so their median knows nothing of preemption. */
static void *lead(void *context) {
    struct team *team = context;
    pass_gate(team);
    uint64_t batches_ns[BATCH_LIMIT];
    size_t count = 0;
    uint64_t now_ns = clock_now_ns(), end_ns = now_ns + TEAM_TIME_NS;
    while (count < BATCH_LIMIT && now_ns < end_ns) {
        for (unsigned i = 0; i < REGIONS_IN_BATCH; i++) {
            team->has_work = true;
            meet(team);
            meet(team);
        }
        uint64_t begin_ns = now_ns;
        now_ns = clock_now_ns();
        batches_ns[count++] = now_ns - begin_ns;
    }
    team->has_work = false;
    meet(team);
    qsort(batches_ns, count, sizeof *batches_ns, order_u64);
    team->region_ns = count < LEAST_BATCHES ? 0 : batches_ns[count / 2] / REGIONS_IN_BATCH;
    return NULL;
}

static bool start_on(int cpu, void *(*role)(void *), struct team *team, pthread_t *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)cpu, &only);
    bool started = !pthread_attr_setaffinity_np(&attributes, sizeof only, &only) &&
                   !pthread_create(thread, &attributes, role, team);
    pthread_attr_destroy(&attributes);
    return started;
}

/* 0 if the team could not be started or timed. */
static uint64_t time_team(const int *cpus, unsigned size) {
    struct team team = {.gate = PTHREAD_MUTEX_INITIALIZER};
    pthread_t threads[LARGEST_TEAM];
    unsigned started = 0;
    pthread_mutex_lock(&team.gate);
    while (started < size &&
           start_on(cpus[started], started ? follow : lead, &team, &threads[started]))
        started++;
    team.size = started;
    pthread_mutex_unlock(&team.gate);
    for (unsigned i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return started == size && team.region_ns <= CREDIBLE_NS ? team.region_ns : 0;
}

void fork_join_record(struct result *result) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return;
    int cpus[LARGEST_TEAM];
    unsigned count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && count < LARGEST_TEAM; cpu++)
        if (CPU_ISSET((size_t)cpu, &allowed))
            cpus[count++] = cpu;
    for (unsigned size = 2; size <= count; size *= 2) {
        uint64_t region_ns = time_team(cpus, size);
        if (!region_ns)
            return;
        result_set_fact(result, arena_format(&result->arena, FACT_FORK_JOIN_NS "%u", size), "%llu",
                        (unsigned long long)region_ns);
    }
}
