/* What the parts of the snapshot share. Each measures some metrics, and adds their findings. */
#pragma once

#include "analysis/snapshot.h"

#define SNAPSHOT_FEWEST_SAMPLES 10

/* `detail` must live as long as the page. */
struct snapshot_metric *snapshot_set(struct snapshot_page *page, enum snapshot_metric_id id,
                                     double value, const char *detail);
void snapshot_set_unavailable(struct snapshot_page *page, enum snapshot_metric_id id,
                              const char *reason);
/* Whether such a value of the metric is past its threshold. */
bool snapshot_is_past(enum snapshot_metric_id id, double value);

/* Adds a finding that rests on `metric`, or on none with SNAPSHOT_METRIC_COUNT, and could save this
 * share of the elapsed time. It is dropped if the run was too short, or the saving is slight.
 * Without a `next`, it gets the command that collects its analysis. */
void snapshot_add_finding(struct snapshot_page *page, enum snapshot_metric_id metric, double share,
                          struct snapshot_finding finding);

#define SNAPSHOT_TEXT(page, ...) arena_format(&(page)->texts.arena, __VA_ARGS__)
/* Such as ", most of all in solve (grid.c:40)"; empty for site 0. */
const char *snapshot_place(struct snapshot_page *page, uint32_t site);

/* Whether so much CPU time is enough samples to rest a figure or a finding on. */
static inline bool snapshot_is_well_sampled(const struct snapshot_page *page, double cpu_ns) {
    return cpu_ns > 0 && cpu_ns >= SNAPSHOT_FEWEST_SAMPLES * (double)page->overview->interval_ns;
}

/* The share of the busy threads' time in which they had no CPU. */
static inline double snapshot_ready_share(const struct snapshot_page *page) {
    return snapshot_ratio(page->times.all.ready_ns, page->times.all.total_ns);
}

#define SNAPSHOT_NO_SCHEDULE "the kernel's schedstat of no thread could be read in time"

MUST_USE struct error *snapshot_judge_cpus(struct snapshot_page *page,
                                           const struct profile *profile);
void snapshot_judge_mpi(struct snapshot_page *page);
void snapshot_judge_openmp(struct snapshot_page *page);
void snapshot_judge_waits(struct snapshot_page *page);
void snapshot_judge_io(struct snapshot_page *page);
MUST_USE struct error *snapshot_judge_footprint(struct snapshot_page *page,
                                                const struct profile *profile);
/* After the footprint. */
MUST_USE struct error *snapshot_judge_core(struct snapshot_page *page, struct profile *profile);
