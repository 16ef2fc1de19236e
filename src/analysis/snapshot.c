#include "analysis/snapshot_parts.h"

#include "analysis/mpi_advice.h"
#include "base/file.h"

#include <string.h>

#define SHORTEST_JUDGED_NS (200 * NS_PER_MS)
#define FEWEST_JUDGED_INTERVALS 20
#define SLIGHT_SHARE 0.03

/* The thresholds are those of Intel's Application Performance Snapshot, where it has one. */
const struct snapshot_metric_kind snapshot_metric_kinds[SNAPSHOT_METRIC_COUNT] = {
    [SNAPSHOT_ELAPSED] = {"elapsed", "Elapsed time", SNAPSHOT_IN_SECONDS},
    [SNAPSHOT_CPU_UTILIZATION] = {"cpu_utilization", "CPU utilization", SNAPSHOT_AS_FRACTION, true,
                                  0.9},
    [SNAPSHOT_OVERSUBSCRIPTION] = {"oversubscription", "Oversubscription", SNAPSHOT_AS_FRACTION,
                                   false, 0.15},
    [SNAPSHOT_INTERFERENCE] = {"interference", "Lost to others", SNAPSHOT_AS_FRACTION},
    [SNAPSHOT_MPI_TIME] = {"mpi_time", "MPI time", SNAPSHOT_AS_FRACTION, false, 0.1},
    [SNAPSHOT_MPI_IMBALANCE] = {"mpi_imbalance", "MPI imbalance", SNAPSHOT_AS_FRACTION},
    [SNAPSHOT_OPENMP_SERIAL] = {"openmp_serial", "Serial time", SNAPSHOT_AS_FRACTION, false, 0.15},
    [SNAPSHOT_OPENMP_IMBALANCE] = {"openmp_imbalance", "OpenMP imbalance", SNAPSHOT_AS_FRACTION,
                                   false, 0.1},
    [SNAPSHOT_LOCK_CONTENTION] = {"lock_contention", "Lock contention", SNAPSHOT_AS_FRACTION, false,
                                  0.1},
    [SNAPSHOT_IO_TIME] = {"io_time", "I/O time", SNAPSHOT_AS_FRACTION, false, 0.1},
    [SNAPSHOT_VECTORIZATION] = {"vectorization", "Vectorization", SNAPSHOT_AS_FRACTION, true, 0.7},
    [SNAPSHOT_IPC] = {"ipc", "IPC", SNAPSHOT_AS_RATIO, true, 1},
    [SNAPSHOT_MEMORY_STALLS] = {"memory_stalls", "Memory stalls", SNAPSHOT_AS_FRACTION, false, 0.2},
    [SNAPSHOT_LOAD_WAITS] = {"load_waits", "Waiting for loads", SNAPSHOT_AS_FRACTION, false, 0.2},
    [SNAPSHOT_PROCESS_FOOTPRINT] = {"process_footprint", "Memory per process", SNAPSHOT_IN_BYTES},
    [SNAPSHOT_HOST_FOOTPRINT] = {"host_footprint", "Memory per host", SNAPSHOT_IN_BYTES},
};

bool snapshot_is_detailed(const struct result *result) {
    return result_is_of(result, "hpc-performance");
}

bool snapshot_applies(const struct result *result) {
    return snapshot_is_detailed(result) || result_is_of(result, "performance-snapshot");
}

struct snapshot_metric *snapshot_set(struct snapshot_page *page, enum snapshot_metric_id id,
                                     double value, const char *detail) {
    if (snapshot_metric_kinds[id].unit == SNAPSHOT_AS_FRACTION)
        value = MIN(MAX(value, 0), 1);
    page->metrics[id] = (struct snapshot_metric){true, true, .value = value, .detail = detail};
    return &page->metrics[id];
}

void snapshot_set_unavailable(struct snapshot_page *page, enum snapshot_metric_id id,
                              const char *reason) {
    page->metrics[id] = (struct snapshot_metric){true, .detail = reason};
}

bool snapshot_is_past(enum snapshot_metric_id id, double value) {
    const struct snapshot_metric_kind *kind = &snapshot_metric_kinds[id];
    return kind->low_is_bad ? value <= kind->threshold : value >= kind->threshold;
}

void snapshot_add_finding(struct snapshot_page *page, enum snapshot_metric_id metric, double share,
                          struct snapshot_finding finding) {
    if (!page->is_judged || share < SLIGHT_SHARE)
        return;
    if (metric < SNAPSHOT_METRIC_COUNT)
        page->metrics[metric].is_alarm = true;
    finding.saving_ns = MIN(share, 1) * (double)overview_recorded_ns(page->overview);
    if (!finding.next)
        finding.next =
            advice_collect_command(&page->texts, page->overview->result, finding.analysis);
    vector_push(&page->findings, finding);
}

const char *snapshot_place(struct snapshot_page *page, uint32_t site) {
    const struct result *result = page->overview->result;
    const struct result_site *row = &result->sites.items[site];
    const struct result_function *function = &result->functions.items[row->function];
    if (!site || function->marker)
        return "";
    const char *name = advice_spoken_name(function->name, "a function");
    if (!row->line)
        return SNAPSHOT_TEXT(page, ", most of all in %s", name);
    return SNAPSHOT_TEXT(page, ", most of all in %s (%s:%u)", name,
                         file_base_name(result->files.items[row->file].path), row->line);
}

static int compare_findings(const void *left, const void *right) {
    const struct snapshot_finding *first = left;
    const struct snapshot_finding *second = right;
    int order = COMPARE(second->saving_ns, first->saving_ns);
    return order ? order : strcmp(first->name, second->name);
}

struct error *snapshot_init(struct snapshot_page *page, const struct overview *overview,
                            struct profile *profile) {
    uint64_t recorded_ns = overview_recorded_ns(overview);
    *page = (struct snapshot_page){
        .overview = overview,
        .is_detailed = snapshot_is_detailed(profile->result),
        .is_judged = recorded_ns >=
                     MAX(SHORTEST_JUDGED_NS, FEWEST_JUDGED_INTERVALS * overview->interval_ns)};
    TRY(snapshot_times_init(&page->times, profile, overview));
    snapshot_set(page, SNAPSHOT_ELAPSED, (double)recorded_ns / NS_PER_S,
                 overview->paused_ns ? "without the pauses" : "");
    snapshot_judge_mpi(page);
    snapshot_judge_openmp(page);
    snapshot_judge_waits(page);
    TRY(snapshot_judge_cpus(page, profile));
    snapshot_judge_io(page);
    TRY(snapshot_judge_footprint(page, profile));
    TRY(snapshot_judge_core(page, profile));
    vector_sort(&page->findings, compare_findings);
    return NULL;
}

void snapshot_deinit(struct snapshot_page *page) {
    advice_deinit(&page->texts);
    snapshot_times_deinit(&page->times);
    vector_deinit(&page->findings);
    vector_deinit(&page->notes);
}

void snapshot_advise(const struct snapshot_page *page, struct advice *advice) {
    mpi_advise_on_hang(advice, page->overview);
    VECTOR_FOR_EACH (finding, &page->findings)
        advice_add(advice, finding->finding, finding->evidence, finding->next);
}
