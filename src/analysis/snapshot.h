/* The performance snapshot: a run's metrics, and its findings by the time that they could save.
 * docs/snapshot.md defines each. */
#pragma once

#include "analysis/advice.h"
#include "analysis/snapshot_times.h"

enum snapshot_metric_id {
    SNAPSHOT_ELAPSED,
    SNAPSHOT_CPU_UTILIZATION,
    SNAPSHOT_OVERSUBSCRIPTION,
    SNAPSHOT_INTERFERENCE,
    SNAPSHOT_MPI_TIME,
    SNAPSHOT_MPI_IMBALANCE,
    SNAPSHOT_OPENMP_SERIAL,
    SNAPSHOT_OPENMP_IMBALANCE,
    SNAPSHOT_LOCK_CONTENTION,
    SNAPSHOT_IO_TIME,
    SNAPSHOT_VECTORIZATION,
    SNAPSHOT_IPC,
    SNAPSHOT_MEMORY_STALLS,
    SNAPSHOT_LOAD_WAITS,
    SNAPSHOT_PROCESS_FOOTPRINT,
    SNAPSHOT_HOST_FOOTPRINT,
    SNAPSHOT_METRIC_COUNT,
};

enum snapshot_unit {
    SNAPSHOT_IN_SECONDS,
    SNAPSHOT_AS_FRACTION,
    SNAPSHOT_AS_RATIO,
    SNAPSHOT_IN_BYTES,
};

struct snapshot_metric_kind {
    const char *name, *title;
    enum snapshot_unit unit;
    bool low_is_bad;
    double threshold; /* 0 for none */
};
extern const struct snapshot_metric_kind snapshot_metric_kinds[SNAPSHOT_METRIC_COUNT];

struct snapshot_metric {
    bool applies; /* MPI's do not without MPI, say */
    bool is_available, is_estimate;
    bool is_alarm; /* a finding rests on it */
    double value;
    const char *detail; /* what it is made of; or why it is not available */
};

struct snapshot_finding {
    const char *name; /* for programs */
    const char *finding, *evidence;
    double saving_ns;     /* of the elapsed time: an estimate */
    const char *analysis; /* that `next` collects, or NULL */
    const char *next;     /* a command, or a sentence */
};

struct snapshot_page {
    struct advice texts; /* only for its arena */
    const struct overview *overview;
    bool is_detailed; /* hpc-performance */
    bool is_judged;   /* the run was long enough for findings */
    struct snapshot_times times;
    struct snapshot_metric metrics[SNAPSHOT_METRIC_COUNT];
    VECTOR(struct snapshot_finding) findings; /* by falling saving */
    string_vector notes;                      /* worth knowing, but no fault of the program */
};

bool snapshot_applies(const struct result *result);
bool snapshot_is_detailed(const struct result *result);

/* The profile must select the whole run. Release the page even if this fails. */
MUST_USE struct error *snapshot_init(struct snapshot_page *page, const struct overview *overview,
                                     struct profile *profile);
void snapshot_deinit(struct snapshot_page *page);

/* Appends the findings in order, after a hang or crash of the job. They live as long as the page.
 */
void snapshot_advise(const struct snapshot_page *page, struct advice *advice);
