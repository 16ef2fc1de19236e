#include "analysis/roofline_roofs.h"

#include "base/clock.h"

static const char *const names[ROOF_KIND_COUNT] = {
    [ROOF_SINGLE_SCALAR] = "SP Scalar",
    [ROOF_SINGLE_VECTOR] = "SP Vector",
    [ROOF_SINGLE_FMA] = "SP Vector FMA",
    [ROOF_DOUBLE_SCALAR] = "DP Scalar",
    [ROOF_DOUBLE_VECTOR] = "DP Vector",
    [ROOF_DOUBLE_FMA] = "DP Vector FMA",
    [ROOF_L1] = "L1",
    [ROOF_L2] = "L2",
    [ROOF_L3] = "L3",
    [ROOF_DRAM] = "DRAM",
};

const char *roofline_roof_name(const struct result_roof *roof) {
    return roof->kind < ROOF_KIND_COUNT && roof->threads && roof->rate ? names[roof->kind] : NULL;
}

uint32_t roofline_measured_threads(const struct result *result) {
    uint32_t threads = 0;
    VECTOR_FOR_EACH (roof, &result->roofs)
        threads = MAX(threads, roof->threads);
    return threads;
}

double roofline_rate(const struct result *result, enum roof_kind kind, uint32_t threads) {
    double least = 0;
    VECTOR_FOR_EACH (roof, &result->roofs) {
        if (roof->kind != kind || !roofline_roof_name(roof))
            continue;
        double rate = (double)roof->rate / MIN(MAX(threads, 1), roof->threads);
        least = least > 0 ? MIN(least, rate) : rate;
    }
    return least;
}

/* The roofs of arithmetic, or those of bandwidth, offered from the lowest up. */
struct ladder {
    const char *name;
    double share;     /* of the lowest roof that the work is under, or else of the highest */
    double top_share; /* of the highest */
};

/* A share of 0 means that the roof is absent, or that the work has nothing of its kind. */
static void offer(struct ladder *ladder, enum roof_kind kind, double share) {
    if (share <= 0)
        return;
    ladder->top_share = ladder->name ? MIN(ladder->top_share, share) : share;
    if (!ladder->name || (ladder->share > ROOFLINE_TOLERANCE && share < ladder->share)) {
        ladder->name = names[kind];
        ladder->share = share;
    }
}

static double seconds_at(const struct result *result, enum roof_kind kind, uint32_t threads,
                         uint64_t amount) {
    double rate = roofline_rate(result, kind, threads);
    return rate > 0 ? (double)amount / rate : 0;
}

/* A roof's working set fills at most half of its cache, so data of half as much again still fit,
 * and come from no further. Threads share L3. */
static enum roof_kind farthest_level(const struct result *result, uint64_t data_bytes,
                                     uint32_t threads) {
    enum roof_kind level = ROOF_DRAM;
    VECTOR_FOR_EACH (roof, &result->roofs)
        if (data_bytes && roof->threads == 1 && roof->kind >= ROOF_L1 && roof->kind < level &&
            data_bytes <=
                roof->working_set_bytes * 3 / 2 / (roof->kind == ROOF_L3 ? MAX(threads, 1) : 1))
            level = roof->kind;
    return level;
}

struct roofline_bound roofline_find_bound(const struct result *result,
                                          const struct work_count *work, enum roofline_code code,
                                          uint64_t time_ns, uint32_t threads, uint64_t data_bytes) {
    double time_s = (double)time_ns / NS_PER_S;
    struct ladder arithmetic = {0}, bandwidth = {0};
    for (unsigned step = code; step <= CODE_VECTOR_FMA; step++) {
        enum roof_kind single = ROOF_SINGLE_SCALAR + step, twice = ROOF_DOUBLE_SCALAR + step;
        double single_s = seconds_at(result, single, threads, work->single_flop);
        double double_s = seconds_at(result, twice, threads, work->double_flop);
        offer(&arithmetic, single_s > double_s ? single : twice, (single_s + double_s) / time_s);
    }
    for (enum roof_kind kind = farthest_level(result, data_bytes, threads); kind >= ROOF_L1; kind--)
        offer(&bandwidth, kind, seconds_at(result, kind, threads, work_count_bytes(work)) / time_s);
    const struct ladder *nearer = arithmetic.share > bandwidth.share ? &arithmetic : &bandwidth;
    if (!nearer->name)
        return (struct roofline_bound){0};
    return (struct roofline_bound){nearer->name, 1 / nearer->share,
                                   1 / MAX(arithmetic.top_share, bandwidth.top_share)};
}
