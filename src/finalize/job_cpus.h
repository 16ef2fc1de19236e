/* The CPUs that a job may use. Ranks of one host may share theirs, or be pinned apart. */
#pragma once

#include "base/interner.h"
#include "base/map.h"

/* A zeroed one has seen no part. */
struct job_cpus {
    struct interner hosts;
    struct map seen; /* by host and CPU */
    uint64_t distinct_count;
    uint64_t granted_count; /* the sum over parts, which is lower under quotas */
};

void job_cpus_deinit(struct job_cpus *cpus);
/* `list` is as in FACT_CPU_LIST. */
void job_cpus_add(struct job_cpus *cpus, const char *host, const char *list);
uint64_t job_cpus_count(const struct job_cpus *cpus);
