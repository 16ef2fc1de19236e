#include "analysis/snapshot_crowding.h"

#include "profile/scan.h"

#include <string.h>

#define SHORTEST_BIN_NS (20 * NS_PER_MS)

enum {
    BIN_COUNT = 512
};

struct demand {
    const char *host;
    uint32_t first_cpu, cpu_count;
    uint64_t begin_ns, end_ns;
    double rate;
};
typedef VECTOR(struct demand) demand_vector;

static int compare_places(const void *left, const void *right) {
    const struct demand *first = left;
    const struct demand *second = right;
    int order = strcmp(first->host, second->host);
    order = order ? order : COMPARE(first->first_cpu, second->first_cpu);
    return order ? order : COMPARE(first->cpu_count, second->cpu_count);
}

static struct error *read_demands(const struct profile *profile, demand_vector *demands) {
    const struct result *result = profile->result;
    unsigned columns = SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) |
                       SCAN_COLUMN(SAMPLE_COUNT) | SCAN_COLUMN(SAMPLE_VALUE) |
                       SCAN_COLUMN(SAMPLE_PEER);
    CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, SERIES_SCHEDULE, columns);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            uint32_t part = result->processes.items[result->threads.items[row.thread].process].part;
            if (row.weight_ns && row.count)
                vector_push(demands,
                            (struct demand){result->parts.items[part].host, row.peer, row.count,
                                            row.time_ns, row.time_ns + row.weight_ns,
                                            (double)(row.value * NS_PER_MS) / row.weight_ns});
        }
    }
    return NULL;
}

static void spread(const struct demand *demand, uint64_t bin_ns, double *bins) {
    for (uint64_t bin = demand->begin_ns / bin_ns; bin < BIN_COUNT && bin * bin_ns < demand->end_ns;
         bin++)
        bins[bin] += demand->rate * (double)(MIN(demand->end_ns, (bin + 1) * bin_ns) -
                                             MAX(demand->begin_ns, bin * bin_ns));
}

static struct snapshot_crowding sum_excess(demand_vector *demands, const struct result *result) {
    struct snapshot_crowding crowding = {0};
    uint64_t bin_ns = MAX(result_number(result, FACT_ELAPSED_NS) / BIN_COUNT + 1, SHORTEST_BIN_NS);
    vector_sort(demands, compare_places);
    double worst_ns = 0;
    for (size_t i = 0; i < demands->count;) {
        const struct demand *first = &demands->items[i];
        double bins[BIN_COUNT] = {0}, excess_ns = 0, peak_ns = 0;
        for (; i < demands->count && compare_places(first, &demands->items[i]) == 0; i++)
            spread(&demands->items[i], bin_ns, bins);
        for (size_t bin = 0; bin < BIN_COUNT; bin++) {
            crowding.demand_ns += bins[bin];
            excess_ns += MAX(bins[bin] - (double)bin_ns * first->cpu_count, 0);
            peak_ns = MAX(peak_ns, bins[bin]);
        }
        crowding.excess_ns += excess_ns;
        if (excess_ns <= worst_ns)
            continue;
        worst_ns = excess_ns;
        crowding.host = first->host;
        crowding.first_cpu = first->first_cpu;
        crowding.cpu_count = first->cpu_count;
        crowding.threads = peak_ns / (double)bin_ns;
    }
    return crowding;
}

struct error *snapshot_crowding_find(struct snapshot_crowding *crowding,
                                     const struct profile *profile) {
    const struct result *result = profile->result;
    CLEANUP(vector_deinit) demand_vector demands = {0};
    TRY(read_demands(profile, &demands));
    *crowding = sum_excess(&demands, result);
    uint32_t host_cpus = (uint32_t)result_number(result, FACT_HOST_CPU_COUNT);
    VECTOR_FOR_EACH (demand, &demands) {
        demand->first_cpu = 0;
        demand->cpu_count = MAX(host_cpus, demand->cpu_count);
    }
    struct snapshot_crowding hosts = sum_excess(&demands, result);
    if (hosts.excess_ns > crowding->excess_ns)
        *crowding = hosts;
    crowding->host_excess_ns = hosts.excess_ns;
    return NULL;
}
