/* The snapshot's view of the CPUs: how many were used, and who kept threads from them. */
#include "analysis/snapshot_crowding.h"
#include "analysis/snapshot_parts.h"

#define NOTED_INTERFERENCE 0.1

static const char *plural(double count) {
    return count == 1 ? "" : "s";
}

static const char *command_for_fewer_threads(struct snapshot_page *page, uint32_t cpu_count) {
    const struct result *result = page->overview->result;
    if (page->times.all.count == page->times.leaders.count ||
        *result_fact(result, FACT_ATTACHED_PID))
        return NULL;
    size_t threads = *result_fact(result, FACT_RANK)
                         ? result_number(result, FACT_CPU_COUNT) / MAX(page->times.leaders.count, 1)
                         : cpu_count;
    return SNAPSHOT_TEXT(
        page, "env OMP_NUM_THREADS=%zu %s", MAX(threads, 1),
        advice_collect_command(&page->texts, result, result_fact(result, FACT_ANALYSIS)));
}

static void judge_crowding(struct snapshot_page *page, const struct snapshot_crowding *crowding,
                           double share) {
    const struct result *result = page->overview->result;
    const char *detail = "the job's threads never outnumbered their CPUs";
    if (crowding->host)
        detail = SNAPSHOT_TEXT(page, "up to %.1f threads wanted %u CPU%s", crowding->threads,
                               crowding->cpu_count, plural(crowding->cpu_count));
    snapshot_set(page, SNAPSHOT_OVERSUBSCRIPTION, share, detail);
    if (!crowding->host || !snapshot_is_past(SNAPSHOT_OVERSUBSCRIPTION, share))
        return;
    struct snapshot_finding finding = {.analysis = "threading"};
    if (crowding->host_excess_ns < crowding->excess_ns / 2) {
        finding.name = "pinning";
        finding.finding = "Threads are pinned to too few CPUs";
        finding.evidence = SNAPSHOT_TEXT(
            page,
            "%s, from CPU %u on, while %s has %s; check taskset, the launcher's binding "
            "(--bind-to, --cpus-per-task) and OMP_PLACES",
            detail, crowding->first_cpu, crowding->host, result_fact(result, FACT_HOST_CPU_COUNT));
    } else {
        finding.name = "oversubscription";
        finding.finding = "The job has more busy threads than CPUs";
        finding.evidence =
            SNAPSHOT_TEXT(page, "%s on %s; start fewer threads or ranks, or ask for more CPUs",
                          detail, crowding->host);
        finding.next = command_for_fewer_threads(page, crowding->cpu_count);
        finding.analysis = finding.next ? NULL : finding.analysis;
    }
    snapshot_add_finding(page, SNAPSHOT_OVERSUBSCRIPTION, share, finding);
}

static void judge_utilization(struct snapshot_page *page) {
    const struct overview *overview = page->overview;
    const struct snapshot_times *times = &page->times;
    double cpus = (double)result_number(overview->result, FACT_CPU_COUNT);
    double recorded_ns = (double)overview_recorded_ns(overview);
    if (overview->paused_ns && recorded_ns < NS_PER_MS) {
        snapshot_set_unavailable(page, SNAPSHOT_CPU_UTILIZATION, "the whole run was paused");
        return;
    }
    double used = snapshot_ratio((double)overview->cpu_ns, recorded_ns);
    double spinning = snapshot_ratio(
        (double)(times->cpu_ns[USE_OPENMP] + times->cpu_ns[USE_MPI] + times->cpu_ns[USE_LOCK]),
        recorded_ns);
    double working = MAX(used - spinning, 0);
    const char *detail =
        SNAPSHOT_TEXT(page, "%.2f of %.0f CPU%s at work", working, cpus, plural(cpus));
    if (spinning >= 0.005)
        detail =
            SNAPSHOT_TEXT(page, "%s, and %.2f in MPI, OpenMP's runtime or locks", detail, spinning);
    struct snapshot_metric *metric =
        snapshot_set(page, SNAPSHOT_CPU_UTILIZATION, snapshot_ratio(working, cpus), detail);
    metric->is_alarm =
        page->findings.count && snapshot_is_past(SNAPSHOT_CPU_UTILIZATION, metric->value);
    if (page->is_judged && times->all.count && (double)times->all.count < cpus)
        vector_push(&page->notes,
                    SNAPSHOT_TEXT(page,
                                  "The job has %zu busy thread%s for %.0f CPUs. If they are all "
                                  "meant for it, start more threads or ranks.",
                                  times->all.count, plural((double)times->all.count), cpus));
}

struct error *snapshot_judge_cpus(struct snapshot_page *page, const struct profile *profile) {
    judge_utilization(page);
    if (!page->times.has_schedule) {
        snapshot_set_unavailable(page, SNAPSHOT_OVERSUBSCRIPTION, SNAPSHOT_NO_SCHEDULE);
        return NULL;
    }
    struct snapshot_crowding crowding;
    TRY(snapshot_crowding_find(&crowding, profile));
    double own =
        snapshot_ratio(crowding.excess_ns, MAX(crowding.demand_ns, page->times.all.whole_ns));
    judge_crowding(page, &crowding, own);
    double others = MAX(snapshot_ready_share(page) - own, 0);
    snapshot_set(page, SNAPSHOT_INTERFERENCE, others,
                 "waiting for a CPU that the job's own threads did not need");
    if (page->is_judged && others >= NOTED_INTERFERENCE)
        vector_push(&page->notes,
                    SNAPSHOT_TEXT(page,
                                  "Other programs, or a CPU quota, kept the threads from a CPU for "
                                  "%.0f%% of their time. The findings leave out the waiting that "
                                  "this explains; for true times, run on an idle machine.",
                                  100 * others));
    return NULL;
}
