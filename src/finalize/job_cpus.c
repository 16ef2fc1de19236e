#include "finalize/job_cpus.h"

#include "base/ranges.h"

#include <sched.h>

void job_cpus_deinit(struct job_cpus *cpus) {
    interner_deinit(&cpus->hosts);
    map_deinit(&cpus->seen);
}

void job_cpus_add(struct job_cpus *cpus, const char *host, const char *list) {
    uint32_t host_id = interner_add(&cpus->hosts, host);
    for (struct range range; (list = ranges_next(list, &range));) {
        for (uint32_t cpu = range.first; cpu <= range.last && cpu < CPU_SETSIZE; cpu++) {
            cpus->distinct_count += !map_get(&cpus->seen, map_pair(host_id, cpu));
            map_set(&cpus->seen, map_pair(host_id, cpu), 1);
        }
    }
}

uint64_t job_cpus_count(const struct job_cpus *cpus) {
    return cpus->distinct_count ? MIN(cpus->distinct_count, cpus->granted_count)
                                : cpus->granted_count;
}
