#include "roofs/trials.h"

#include "base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#define MOST_ROUNDS 12
#define LEAST_ROUNDS 3
#define TIME_BUDGET_NS (2 * NS_PER_S)
/* The first third of a trial is not timed: threads wake, and caches and clock rates settle. */
#define TRIAL_NS (3 * NS_PER_MS)
#define DRAM_TRIAL_NS (18 * NS_PER_MS) /* caches put off the first megabytes of writes */
#define CALM_SHARE 0.9
/* The work between two looks at the clock. */
#define BATCH_PASSES 2048
#define BATCH_BYTES ((size_t)4 << 20)
#define SLICE_BYTES ((size_t)1 << 20)

/* A kernel on one working set. */
struct contest {
    const struct kernel *kernel;
    enum roof_kind kind;
    size_t size; /* for each thread */
    double calm_rate, cpu_rate;
    uint32_t calm_trials;
};

struct runner {
    struct team *team;
    pthread_t thread;
    uint32_t cpu;
    uint8_t *bytes;
    size_t offsets[ROOF_KIND_COUNT]; /* where each working set's walk goes on */
    /* Of the last trial: */
    double work;
    uint64_t begin_ns, end_ns, cpu_ns;
};

/* Only one runner changes this, between two waits at the barrier. */
struct team {
    VECTOR(struct contest) contests;
    VECTOR(struct runner) runners;
    size_t size;          /* of a runner's bytes */
    pthread_mutex_t gate; /* held until all runners exist */
    pthread_barrier_t barrier;
    size_t trials; /* begun so far */
    struct contest *current;
    uint64_t first_ns, begin_ns, end_ns;
    bool is_over;
};

static double run_batch(struct runner *runner, const struct contest *contest) {
    const struct kernel *kernel = contest->kernel;
    if (!contest->size) {
        kernel->run(NULL, 0, BATCH_PASSES);
        return kernel->work * BATCH_PASSES;
    }
    size_t *offset = &runner->offsets[contest->kind];
    size_t size = MIN(contest->size - *offset, SLICE_BYTES);
    uint64_t passes = size == contest->size ? BATCH_BYTES / size : 1;
    kernel->run(runner->bytes + *offset, size, passes);
    *offset = (*offset + size) % contest->size;
    return kernel->work * (double)(size * passes);
}

static void run_trial(struct runner *runner) {
    const struct team *team = runner->team;
    do
        run_batch(runner, team->current);
    while (clock_now_ns() < team->begin_ns);
    uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    runner->begin_ns = clock_now_ns();
    double work = 0;
    uint64_t now_ns;
    do {
        work += run_batch(runner, team->current);
        now_ns = clock_now_ns();
    } while (now_ns < runner->begin_ns + (team->end_ns - team->begin_ns));
    runner->cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    runner->end_ns = now_ns;
    runner->work = work;
}

static void judge_trial(const struct team *team, struct contest *contest) {
    double calm_rate = 0, cpu_rate = 0, running_ns = 0;
    uint64_t first_ns = UINT64_MAX, last_ns = 0;
    VECTOR_FOR_EACH (runner, &team->runners) {
        uint64_t elapsed_ns = runner->end_ns - runner->begin_ns;
        /* A CPU clock that is coarse, or that the host's theft was taken from, may stand still. */
        uint64_t cpu_ns = runner->cpu_ns < elapsed_ns / 8 ? elapsed_ns : runner->cpu_ns;
        calm_rate += runner->work * NS_PER_S / (double)elapsed_ns;
        cpu_rate += runner->work * NS_PER_S / (double)cpu_ns;
        running_ns += (double)MIN(runner->cpu_ns, elapsed_ns);
        first_ns = MIN(first_ns, runner->begin_ns);
        last_ns = MAX(last_ns, runner->end_ns);
    }
    contest->cpu_rate = MAX(contest->cpu_rate, cpu_rate);
    if (running_ns >= CALM_SHARE * (double)(team->runners.count * (last_ns - first_ns))) {
        contest->calm_rate = MAX(contest->calm_rate, calm_rate);
        contest->calm_trials++;
    }
}

static void plan_trial(struct team *team) {
    uint64_t now_ns = clock_now_ns();
    if (team->current)
        judge_trial(team, team->current);
    else
        team->first_ns = now_ns;
    size_t rounds = team->trials / team->contests.count;
    size_t index = team->trials % team->contests.count;
    bool is_late = rounds >= LEAST_ROUNDS && now_ns - team->first_ns > TIME_BUDGET_NS;
    team->is_over = index == 0 && (rounds == MOST_ROUNDS || is_late);
    team->trials += !team->is_over;
    team->current = &team->contests.items[index];
    uint64_t length_ns = team->current->kind == ROOF_DRAM ? DRAM_TRIAL_NS : TRIAL_NS;
    team->begin_ns = now_ns + length_ns / 3;
    team->end_ns = now_ns + length_ns;
}

static void *run_trials(void *argument) {
    struct runner *runner = argument;
    struct team *team = runner->team;
    pthread_mutex_lock(&team->gate);
    bool is_called_off = team->is_over;
    pthread_mutex_unlock(&team->gate);
    if (is_called_off)
        return NULL;
    cpu_set_t own[MACHINE_CPU_LIMIT / CPU_SETSIZE] = {0};
    CPU_SET_S(runner->cpu, sizeof own, own);
    sched_setaffinity(0, sizeof own, own);
    /* The first touch puts pages near this CPU. Some CPUs skip stores of zeros over zeros. */
    memset(runner->bytes, 0x3f, team->size);
    for (;;) {
        pthread_barrier_wait(&team->barrier);
        if (runner == team->runners.items)
            plan_trial(team);
        pthread_barrier_wait(&team->barrier);
        if (team->is_over)
            return NULL;
        run_trial(runner);
    }
}

/* Returns 0 or an errno. */
static int start_runner(struct runner *runner) {
    size_t size = runner->team->size;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return errno;
    madvise(bytes, size, MADV_HUGEPAGE);
    runner->bytes = bytes;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&runner->thread, NULL, run_trials, runner);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        munmap(bytes, size);
    return failure;
}

/* Likewise. */
static int run_team(struct team *team) {
    int failure = pthread_barrier_init(&team->barrier, NULL, (unsigned)team->runners.count);
    if (failure)
        return failure;
    pthread_mutex_lock(&team->gate);
    size_t started = 0;
    while (started < team->runners.count && !failure) {
        failure = start_runner(&team->runners.items[started]);
        started += !failure;
    }
    team->is_over = failure;
    pthread_mutex_unlock(&team->gate);
    for (size_t i = 0; i < started; i++) {
        pthread_join(team->runners.items[i].thread, NULL);
        munmap(team->runners.items[i].bytes, team->size);
    }
    pthread_barrier_destroy(&team->barrier);
    return failure;
}

static void list_contests(struct team *team, const struct machine *machine, uint32_t threads) {
    for (enum roof_kind kind = 0; kind < ROOF_KIND_COUNT; kind++) {
        size_t size = machine_working_set(machine, kind, threads);
        team->size = MAX(team->size, size);
        VECTOR_FOR_EACH (kernel, &machine->kernels)
            if (roof_is_bandwidth(kind) ? size && kernel->kind == ROOF_L1 : kernel->kind == kind)
                vector_push(&team->contests, (struct contest){kernel, kind, size});
    }
}

static void add_roof(const struct team *team, enum roof_kind kind, roof_vector *roofs) {
    struct result_roof roof = {kind, (uint32_t)team->runners.count};
    size_t rounds = team->trials / team->contests.count;
    VECTOR_FOR_EACH (contest, &team->contests) {
        if (contest->kind != kind)
            continue;
        bool is_disturbed = 2 * (size_t)contest->calm_trials < rounds;
        /* CPU clocks overstate what is shared, since a thread has more while another waits. */
        bool trusts_cpu_clocks = kind < ROOF_L3 ? is_disturbed : !contest->calm_trials;
        uint64_t rate = (uint64_t)(trusts_cpu_clocks ? contest->cpu_rate : contest->calm_rate);
        roof.is_disturbed |= is_disturbed;
        if (rate > roof.rate) {
            roof.rate = rate;
            roof.kernel = contest->kernel->name;
            roof.working_set_bytes = contest->size * roof.threads;
        }
    }
    if (roof.rate)
        vector_push(roofs, roof);
}

static void team_deinit(struct team *team) {
    vector_deinit(&team->contests);
    vector_deinit(&team->runners);
}

struct error *trials_measure(const struct machine *machine, uint32_t threads, roof_vector *roofs) {
    CLEANUP(team_deinit)
    struct team team = {.size = KERNEL_ALIGNMENT, .gate = PTHREAD_MUTEX_INITIALIZER};
    list_contests(&team, machine, threads);
    if (!team.contests.count)
        return error_failure("Sonde has kernels for x86-64 only");
    for (uint32_t i = 0; i < threads; i++)
        vector_push(&team.runners, (struct runner){&team, .cpu = machine->cpus.items[i]});
    int failure = run_team(&team);
    if (failure)
        return error_failure("%s; see the limits on threads and memory in 'ulimit -a'",
                             strerror(failure));
    for (enum roof_kind kind = 0; kind < ROOF_KIND_COUNT; kind++)
        add_roof(&team, kind, roofs);
    return NULL;
}
