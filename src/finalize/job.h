/* The parts and ranks of a result, which arrive one part after the other. Outside a job there is
 * one part and no rank. */
#pragma once

#include "finalize/job_cpus.h"
#include "finalize/ledger.h"

/* A zeroed job has begun no part. */
struct job {
    VECTOR(struct ledger) ledgers; /* by part, less one */
    struct job_cpus cpus;
    /* Of the current part: */
    struct map launched_ranks; /* by pid: the rank in its environment, plus one */
    size_t first_process, first_thread, first_rank;
    uint32_t launcher_rank; /* plus one */
};

void job_deinit(struct job *job);

void job_begin_part(struct job *job, struct result *result, uint32_t number, uint64_t begin_ns);
/* `is_whole`: its journal has no damage and no torn tail. */
void job_end_part(struct job *job, struct result *result, bool is_whole);

/* The first part's facts are the result's, but for those that belong to a part. */
void job_take_fact(struct job *job, struct result *result, const char *key, const char *value);
void job_take_rank(struct result *result, const struct journal_rank *rank);

static inline struct ledger *job_ledger(const struct job *job) {
    return vector_last(&job->ledgers);
}

/* The sums over all parts so far. It has no shortfalls. */
struct ledger job_total(const struct job *job);
bool job_has_unattributed_time(const struct job *job);
/* After the last part: appends each part's unattributed time as samples of `stack`. */
void job_spread(const struct job *job, struct result *result, uint32_t stack,
                sample_vector *samples);
