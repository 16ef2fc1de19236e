#include "analysis/snapshot_times.h"

#include "base/map.h"
#include "profile/scan.h"

/* Of the busiest thread's time. */
#define BUSY_SHARE 0.05
#define SERIAL_PLACE USE_COUNT

struct place {
    uint32_t thread, site, use;
    uint64_t time_ns;
};

/* The time of each thread and use at each of the program's own lines. */
struct places {
    VECTOR(struct place) list;
    struct map indexes;
};

static void places_deinit(struct places *places) {
    vector_deinit(&places->list);
    map_deinit(&places->indexes);
}

static void add_place(struct places *places, struct place place) {
    uint64_t key = map_pair(place.thread, place.site) * (SERIAL_PLACE + 1) + place.use;
    uint32_t index = map_intern(&places->indexes, key, (uint32_t)places->list.count + 1);
    if (index > places->list.count)
        vector_push(&places->list, place);
    else
        places->list.items[index - 1].time_ns += place.time_ns;
}

static void add_row(struct snapshot_times *times, struct places *places,
                    const struct profile *profile, struct sample row, bool sleeps) {
    const struct snapshot_stack *stack = &times->stacks[row.stack];
    struct snapshot_thread *thread = &times->threads[row.thread];
    enum snapshot_use use = sleeps ? snapshot_stack_sleep(stack, row.value) : stack->use;
    uint32_t site = profile_own_frame(profile, row.stack).site;
    (sleeps ? thread->blocked_ns : thread->cpu_ns)[use] += row.weight_ns;
    times->cpu_ns[use] += sleeps ? 0 : row.weight_ns;
    thread->uses_openmp |= stack->within_openmp && !stack->is_worker;
    if (stack->is_worker)
        thread->worker_ns += row.weight_ns;
    else if (stack->has_own_code && !stack->is_incomplete)
        thread->leader_ns += row.weight_ns;
    thread->has_whole_stack |= stack->has_own_code && !stack->is_incomplete;
    if (use != USE_WORK)
        add_place(places, (struct place){row.thread, site, use, row.weight_ns});
    if (use == USE_MPI)
        return;
    if (stack->within_openmp) {
        thread->region_work_ns += !sleeps && use != USE_OPENMP ? row.weight_ns : 0;
    } else if (sleeps) {
        thread->serial_blocked_ns += row.weight_ns;
    } else if (!stack->is_incomplete) {
        thread->serial_cpu_ns += row.weight_ns;
        add_place(places, (struct place){row.thread, site, SERIAL_PLACE, row.weight_ns});
    }
}

static struct error *read_series(struct snapshot_times *times, struct places *places,
                                 const struct profile *profile, enum series series) {
    unsigned columns =
        SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_VALUE);
    CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, series, columns);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            if (profile->result->threads.items[row.thread].tid)
                add_row(times, places, profile, row, series == SERIES_SIGHTINGS);
        }
    }
    return NULL;
}

static struct error *read_schedule(struct snapshot_times *times, const struct profile *profile) {
    unsigned columns =
        SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_VALUE) | SCAN_COLUMN(SAMPLE_VALUE_HIGH);
    CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, SERIES_SCHEDULE, columns);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            times->threads[row.thread].runnable_ns += row.value * NS_PER_MS;
            times->threads[row.thread].ready_ns += MIN(row.value_high, row.value) * NS_PER_MS;
            times->has_schedule = true;
        }
    }
    times->has_schedule |= sample_block_has_series(profile->result, SERIES_SIGHTINGS);
    return NULL;
}

static struct error *read_mpi_calls(struct snapshot_times *times, const struct profile *profile) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_MPI_CALLS, SCAN_COLUMN(SAMPLE_THREAD));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            times->threads[scan.columns[SAMPLE_THREAD][i]].mpi_calls_ns +=
                scan.columns[SAMPLE_WEIGHT][i];
    }
    return NULL;
}

static uint64_t unsampled_ns(const struct snapshot_thread *thread) {
    uint64_t rest_ns = thread->runnable_ns - thread->ready_ns;
    for (enum snapshot_use use = 0; use < USE_COUNT; use++)
        rest_ns -= MIN(thread->cpu_ns[use], rest_ns);
    return rest_ns;
}

/* Without the tick, as after an attach, no sample meets a thread in the kernel. That time goes to
 * the threads which ran for longer than their samples show. */
static void share_out_unseen_kernel_time(struct snapshot_times *times, size_t count) {
    double sum_ns = 0;
    for (size_t id = 1; id < count; id++)
        sum_ns += (double)unsampled_ns(&times->threads[id]);
    double share = MIN(snapshot_ratio((double)times->unseen_kernel_ns, sum_ns), 1);
    for (size_t id = 1; id < count; id++)
        times->threads[id].cpu_ns[USE_KERNEL] +=
            (uint64_t)(share * (double)unsampled_ns(&times->threads[id]));
}

/* The wait for a CPU is spread as the CPU time is. But a rank may yield its CPU while it waits, so
 * MPI gets what the wrappers' clock shows. */
static void share_out_ready_time(struct snapshot_thread *thread) {
    double sampled_ns = 0, mpi_cpu_ns = (double)thread->cpu_ns[USE_MPI];
    for (enum snapshot_use use = 0; use < USE_COUNT; use++)
        sampled_ns += (double)thread->cpu_ns[use];
    double ready_ns = (double)thread->ready_ns;
    double cpu_ns = MAX(sampled_ns, (double)thread->runnable_ns - ready_ns);
    double in_calls_ns =
        (double)thread->mpi_calls_ns - mpi_cpu_ns - (double)thread->blocked_ns[USE_MPI];
    thread->mpi_ready_ns = thread->mpi_calls_ns ? MIN(MAX(in_calls_ns, 0), ready_ns)
                                                : ready_ns * snapshot_ratio(mpi_cpu_ns, cpu_ns);
    thread->stretch = 1 + snapshot_ratio(ready_ns - thread->mpi_ready_ns, cpu_ns - mpi_cpu_ns);
}

/* A launcher's or a library's helper sleeps inside MPI all its life. */
static double effort_ns(const struct snapshot_thread *thread) {
    return thread->total_ns - (double)thread->blocked_ns[USE_OTHER_WAIT] -
           (double)thread->blocked_ns[USE_MPI];
}

static void add_thread(struct snapshot_sums *sums, const struct snapshot_thread *thread) {
    for (enum snapshot_use use = 0; use < USE_COUNT; use++) {
        sums->use_ns[use] += snapshot_thread_ns(thread, use);
        sums->ready_ns += snapshot_thread_ns(thread, use) -
                          (double)(thread->cpu_ns[use] + thread->blocked_ns[use]);
    }
    sums->total_ns += thread->total_ns;
    sums->count++;
}

static void sum_busy_threads(struct snapshot_times *times, size_t count, uint64_t recorded_ns) {
    double most_ns = 0;
    for (struct snapshot_thread *thread = times->threads; thread < times->threads + count;
         thread++) {
        share_out_ready_time(thread);
        /* The runtime's constructors and destructors give any thread a few stacks like a worker's.
         */
        thread->is_worker = thread->worker_ns > thread->leader_ns ||
                            (thread->uses_openmp && !thread->has_whole_stack);
        thread->uses_openmp |= thread->is_worker;
        for (enum snapshot_use use = 0; use < USE_COUNT; use++)
            thread->total_ns += snapshot_thread_ns(thread, use);
        most_ns = MAX(most_ns, effort_ns(thread));
    }
    /* In a run that is all waiting, the waiting threads are what there is to judge. */
    double least_ns = most_ns < BUSY_SHARE * (double)recorded_ns ? 0 : BUSY_SHARE * most_ns;
    for (struct snapshot_thread *thread = times->threads; thread < times->threads + count;
         thread++) {
        thread->is_busy = thread->total_ns > 0 && effort_ns(thread) >= least_ns;
        if (thread->is_busy)
            add_thread(&times->all, thread);
        if (thread->is_busy && !thread->is_worker)
            add_thread(&times->leaders, thread);
    }
    times->all.whole_ns = MAX(times->all.total_ns, (double)recorded_ns);
    times->leaders.whole_ns = MAX(times->leaders.total_ns, (double)recorded_ns);
}

static void choose_sites(struct snapshot_times *times, const struct places *places) {
    CLEANUP(places_deinit) struct places sums = {0};
    VECTOR_FOR_EACH (place, &places->list)
        if (times->threads[place->thread].is_busy)
            add_place(&sums, (struct place){0, place->site, place->use, place->time_ns});
    uint64_t most_ns[SERIAL_PLACE + 1] = {0};
    VECTOR_FOR_EACH (place, &sums.list) {
        if (place->time_ns <= most_ns[place->use])
            continue;
        most_ns[place->use] = place->time_ns;
        *(place->use == SERIAL_PLACE ? &times->serial_site : &times->sites[place->use]) =
            place->site;
    }
}

struct error *snapshot_times_init(struct snapshot_times *times, struct profile *profile,
                                  const struct overview *overview) {
    const struct result *result = profile->result;
    *times = (struct snapshot_times){
        snapshot_stacks_judge(result),
        memory_allocate(result->threads.count, sizeof(struct snapshot_thread))};
    CLEANUP(places_deinit) struct places places = {0};
    TRY(read_series(times, &places, profile, SERIES_SAMPLES));
    TRY(read_series(times, &places, profile, SERIES_SIGHTINGS));
    TRY(read_schedule(times, profile));
    TRY(read_mpi_calls(times, profile));
    uint64_t unseen_ns = overview->cpu_ns;
    for (enum snapshot_use use = 0; use < USE_COUNT; use++)
        unseen_ns -= MIN(times->cpu_ns[use], unseen_ns);
    uint64_t seen_ns = MIN(times->cpu_ns[USE_KERNEL] + times->cpu_ns[USE_IO], overview->system_ns);
    times->unseen_kernel_ns = MIN(unseen_ns, overview->system_ns - seen_ns);
    share_out_unseen_kernel_time(times, result->threads.count);
    sum_busy_threads(times, result->threads.count, overview_recorded_ns(overview));
    choose_sites(times, &places);
    return NULL;
}

void snapshot_times_deinit(struct snapshot_times *times) {
    free(times->stacks);
    free(times->threads);
    *times = (struct snapshot_times){0};
}
