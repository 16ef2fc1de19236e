/* The snapshot's view of OpenMP, locks and other waiting, from the stacks of the threads. */
#include "analysis/snapshot_parts.h"

#include <math.h>

#define WAITING_SHARE 0.3
#define NOISE_DEVIATIONS 2

/* Sums over the processes that have OpenMP workers. */
struct teams {
    double leaders, workers;
    double leaders_ns;               /* their whole time */
    double serial_ns, serial_cpu_ns; /* of the leaders, outside regions and MPI */
    double serial_sampled_ns;        /* without their wait for a CPU */
    double mpi_ns;                   /* of the leaders */
    double runtime_ns;               /* of all */
    double uneven_ns;                /* by which each process's busiest member exceeds the mean */
};

struct team {
    const struct snapshot_thread *busiest; /* of those that are no workers */
    size_t workers, leaders, alive;
    double work_ns, most_work_ns, stretch;
};

static void add_member(struct teams *teams, struct team *team,
                       const struct snapshot_thread *thread) {
    teams->runtime_ns += snapshot_thread_ns(thread, USE_OPENMP);
    team->work_ns += (double)thread->region_work_ns;
    if ((double)thread->region_work_ns > team->most_work_ns) {
        team->most_work_ns = (double)thread->region_work_ns;
        team->stretch = thread->stretch;
    }
    if (thread->is_worker)
        return;
    double cpu_ns = thread->stretch * (double)thread->serial_cpu_ns;
    team->leaders++;
    teams->leaders_ns += thread->total_ns;
    teams->serial_cpu_ns += cpu_ns;
    teams->serial_sampled_ns += (double)thread->serial_cpu_ns;
    teams->serial_ns += cpu_ns + (double)thread->serial_blocked_ns;
    teams->mpi_ns += snapshot_thread_ns(thread, USE_MPI);
}

/* A worker's beginning or end. */
struct change {
    uint64_t time_ns;
    uint32_t process;
    bool begins;
};

static int compare_changes(const void *left, const void *right) {
    const struct change *first = left;
    const struct change *second = right;
    int order = COMPARE(first->time_ns, second->time_ns);
    return order ? order : COMPARE(first->begins, second->begins);
}

/* Nested regions make and end workers all the time, so it is those alive at once that count. */
static void form_teams(const struct snapshot_page *page, struct team *by_process) {
    const struct result *result = page->overview->result;
    CLEANUP(vector_deinit) VECTOR(struct change) changes = {0};
    for (size_t id = 1; id < result->threads.count; id++) {
        const struct snapshot_thread *thread = &page->times.threads[id];
        struct team *team = &by_process[result->threads.items[id].process];
        const struct result_thread *row = &result->threads.items[id];
        if (thread->is_worker) {
            vector_push(&changes, (struct change){row->begin_ns, row->process, true});
            vector_push(&changes, (struct change){row->end_ns ? MAX(row->end_ns, row->begin_ns + 1)
                                                              : UINT64_MAX,
                                                  row->process, false});
        }
        if (thread->is_busy && !thread->is_worker &&
            (!team->busiest || thread->total_ns > team->busiest->total_ns))
            team->busiest = thread;
    }
    vector_sort(&changes, compare_changes);
    VECTOR_FOR_EACH (change, &changes) {
        struct team *team = &by_process[change->process];
        team->alive = change->begins ? team->alive + 1 : team->alive - 1;
        team->workers = MAX(team->workers, team->alive);
    }
}

static struct teams sum_teams(const struct snapshot_page *page) {
    const struct result *result = page->overview->result;
    AUTO_FREE struct team *by_process =
        memory_allocate(result->processes.count, sizeof *by_process);
    struct teams teams = {0};
    form_teams(page, by_process);
    for (size_t id = 1; id < result->threads.count; id++) {
        const struct snapshot_thread *thread = &page->times.threads[id];
        struct team *team = &by_process[result->threads.items[id].process];
        if (team->workers && thread->uses_openmp)
            add_member(&teams, team, thread);
    }
    for (struct team *team = by_process; team < by_process + result->processes.count; team++) {
        if (!team->workers)
            continue;
        /* Its regions were so short that no sample met it in one. */
        if (!team->leaders && team->busiest)
            add_member(&teams, team, team->busiest);
        double noise_ns =
            NOISE_DEVIATIONS * sqrt(team->most_work_ns * (double)page->overview->interval_ns);
        double mean_ns = team->work_ns / (double)(team->workers + team->leaders);
        teams.uneven_ns += team->stretch * MAX(team->most_work_ns - mean_ns - noise_ns, 0);
        teams.leaders += (double)team->leaders;
        teams.workers += (double)team->workers;
    }
    return teams;
}

static void judge_serial_time(struct snapshot_page *page, const struct teams *teams,
                              double whole_ns, double size) {
    double share = snapshot_ratio(teams->serial_ns, whole_ns);
    double computing = snapshot_ratio(teams->serial_cpu_ns, whole_ns);
    snapshot_set(page, SNAPSHOT_OPENMP_SERIAL, share,
                 SNAPSHOT_TEXT(page, "outside parallel regions and MPI, with teams of %.0f", size));
    if (snapshot_is_past(SNAPSHOT_OPENMP_SERIAL, computing) &&
        snapshot_is_well_sampled(page, teams->serial_sampled_ns))
        snapshot_add_finding(
            page, SNAPSHOT_OPENMP_SERIAL, computing * (1 - 1 / size),
            (struct snapshot_finding){
                "openmp_serial", "Serial code keeps the OpenMP threads idle",
                SNAPSHOT_TEXT(page, "for %.0f%% of the time, only one of %.0f threads works%s",
                              100 * computing, size, snapshot_place(page, page->times.serial_site)),
                .analysis = "threading"});
}

void snapshot_judge_openmp(struct snapshot_page *page) {
    struct teams teams = sum_teams(page);
    if (teams.leaders < 1)
        return;
    double size = 1 + teams.workers / teams.leaders;
    double whole_ns = MAX(teams.leaders_ns, (double)overview_recorded_ns(page->overview));
    judge_serial_time(page, &teams, whole_ns, size);

    double idle_ns = (size - 1) * (teams.serial_ns + teams.mpi_ns);
    double waiting = snapshot_ratio(teams.runtime_ns - idle_ns, size * whole_ns);
    double uneven = snapshot_ratio(teams.uneven_ns, whole_ns);
    snapshot_set(page, SNAPSHOT_OPENMP_IMBALANCE, MAX(waiting, uneven),
                 "at barriers and in the runtime, within parallel regions");
    /* While one member has no CPU, all the others may be waiting for it. */
    double share = MAX(waiting - (size - 1) * snapshot_ready_share(page), uneven);
    if (snapshot_is_past(SNAPSHOT_OPENMP_IMBALANCE, share))
        snapshot_add_finding(
            page, SNAPSHOT_OPENMP_IMBALANCE, share,
            (struct snapshot_finding){
                "openmp_imbalance", "OpenMP threads wait for each other",
                SNAPSHOT_TEXT(page,
                              "they spend %.0f%% of their time at barriers and in the runtime, so "
                              "their work is uneven or the regions are too small",
                              100 * page->metrics[SNAPSHOT_OPENMP_IMBALANCE].value),
                .analysis = "threading"});
}

static void judge_locks(struct snapshot_page *page) {
    const struct snapshot_times *times = &page->times;
    double share = snapshot_share(&times->all, USE_LOCK);
    snapshot_set(page, SNAPSHOT_LOCK_CONTENTION, share, "waiting for locks, and taking them");
    double unhindered = share * (1 - snapshot_ready_share(page));
    if (snapshot_is_past(SNAPSHOT_LOCK_CONTENTION, unhindered))
        snapshot_add_finding(
            page, SNAPSHOT_LOCK_CONTENTION, unhindered,
            (struct snapshot_finding){
                "lock_contention", "Threads contend for locks",
                SNAPSHOT_TEXT(page, "they spend %.0f%% of their time at locks%s", 100 * share,
                              snapshot_place(page, times->sites[USE_LOCK])),
                .analysis = "threading"});
}

void snapshot_judge_waits(struct snapshot_page *page) {
    const struct snapshot_times *times = &page->times;
    if (times->all.count > 1 && times->has_schedule)
        judge_locks(page);
    else if (times->all.count > 1)
        snapshot_set_unavailable(page, SNAPSHOT_LOCK_CONTENTION, SNAPSHOT_NO_SCHEDULE);

    double share = snapshot_share(&times->leaders, USE_OTHER_WAIT);
    double unhindered = share - snapshot_ready_share(page);
    /* Threads that hand work to each other wait much, and may yet fill the CPUs. */
    double idle =
        1 - snapshot_ratio((double)page->overview->cpu_ns + times->all.ready_ns,
                           (double)overview_recorded_ns(page->overview) *
                               (double)result_number(page->overview->result, FACT_CPU_COUNT));
    if (MIN(unhindered, idle) >= WAITING_SHARE)
        snapshot_add_finding(
            page, SNAPSHOT_METRIC_COUNT, MIN(unhindered, idle),
            (struct snapshot_finding){
                "waiting", "Much time goes to waiting",
                SNAPSHOT_TEXT(page,
                              "for %.0f%% of their time, the threads sleep, or wait for each "
                              "other, a pipe or the network%s",
                              100 * share, snapshot_place(page, times->sites[USE_OTHER_WAIT])),
                .analysis = "threading"});
}
