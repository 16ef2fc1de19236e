#include "analysis/roofline.h"

#include "analysis/loop_choice.h"
#include "base/map.h"
#include "profile/scan.h"

#include <math.h>
#include <string.h>

/* One thread's samples in one loop. */
struct stay {
    uint32_t loop, thread;
    uint64_t time_ns, first_ns, last_ns;
};
typedef VECTOR(struct stay) stay_vector;

static struct error *gather_stays(const struct roofline *roofline, stay_vector *stays) {
    const struct source_loops *source = &roofline->survey.source;
    const struct result_stack *stacks = roofline->profile.result->stacks.items;
    CLEANUP(map_deinit) struct map indexes = {0};
    unsigned wanted =
        SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_TIME);
    CLEANUP(scan_end) struct scan scan = scan_begin(&roofline->profile, wanted);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t location = stacks[scan.columns[SAMPLE_STACK][i]].location;
            uint32_t version = source->location_versions.items[location];
            uint32_t loop = source->versions.items[version].source_loop;
            if (!version || !roofline->counts.loops[loop].is_counted)
                continue;
            uint32_t thread = scan.columns[SAMPLE_THREAD][i];
            uint64_t now_ns = scan_time_ns(&scan, i);
            uint32_t next = (uint32_t)stays->count + 1;
            uint32_t number = map_intern(&indexes, map_pair(loop, thread), next);
            if (!stays->count || number == next)
                vector_push(stays, (struct stay){loop, thread, .first_ns = now_ns});
            struct stay *stay = &stays->items[number - 1];
            stay->time_ns += scan.columns[SAMPLE_WEIGHT][i];
            stay->first_ns = MIN(stay->first_ns, now_ns);
            stay->last_ns = MAX(stay->last_ns, now_ns + 1);
        }
    }
    return NULL;
}

static const char *host_of(const struct result *result, const struct stay *stay) {
    uint32_t process = result->threads.items[stay->thread].process;
    return result->parts.items[result->processes.items[process].part].host;
}

static int compare_stays(const void *left, const void *right) {
    const struct stay *one = left, *other = right;
    return one->loop != other->loop ? COMPARE(one->loop, other->loop)
                                    : COMPARE(other->time_ns, one->time_ns);
}

/* A loop's threads are its time on the host of its busiest thread, while that was at it, over that
 * thread's own. So threads that took turns, or did next to nothing, do not count. */
static void count_threads(const struct result *result, stay_vector *stays, double *threads) {
    vector_sort(stays, compare_stays);
    const struct stay *busiest = NULL;
    VECTOR_FOR_EACH (stay, stays) {
        if (!busiest || busiest->loop != stay->loop)
            busiest = stay;
        uint64_t first_ns = MAX(stay->first_ns, busiest->first_ns);
        uint64_t last_ns = MIN(stay->last_ns, busiest->last_ns);
        if (first_ns >= last_ns || !busiest->time_ns ||
            strcmp(host_of(result, stay), host_of(result, busiest)) != 0)
            continue;
        double overlap = (double)(last_ns - first_ns) / (double)(stay->last_ns - stay->first_ns);
        threads[stay->loop] += overlap * (double)stay->time_ns / (double)busiest->time_ns;
    }
}

static enum roofline_code code_of(const struct survey *survey, uint32_t id) {
    const struct survey_loop *loop = &survey->loops[id];
    if (loop->verdict != VERDICT_VECTORIZED)
        return CODE_SCALAR;
    unsigned traits = survey->source.versions.items[loop->leading_version].traits.traits;
    bool has_roof = roofline_rate(survey->source.map.result, ROOF_DOUBLE_FMA, 1) > 0;
    return traits & TRAIT_FMA && has_roof ? CODE_VECTOR_FMA : CODE_VECTOR;
}

static uint64_t least_time_ns(const struct result *result) {
    bool has_only_ticks = strcmp(result_fact(result, FACT_SAMPLER), "timer") == 0;
    uint64_t tick_ns = has_only_ticks ? result_number(result, FACT_TICK_INTERVAL_NS) : 0;
    return ROOFLINE_LEAST_SAMPLES * MAX(result_number(result, FACT_INTERVAL_NS), tick_ns);
}

static uint64_t data_bytes_of(const struct survey *survey, uint32_t id) {
    uint32_t module = survey_function(survey, id)->module;
    VECTOR_FOR_EACH (row, &survey->source.map.result->chosen_loops)
        if (row->module == module && row->address == survey->source.loops.items[id].address)
            return row->data_bytes;
    return 0;
}

static void add_loop(struct roofline *roofline, uint32_t id, double threads) {
    const struct result *result = roofline->profile.result;
    struct roofline_loop loop = {id, &roofline->counts.loops[id],
                                 roofline->survey.loops[id].time.self_ns,
                                 (uint32_t)lround(threads)};
    /* More threads than CPUs take turns. A rank knows only its own CPUs. */
    uint64_t cpus = result->ranks.count > 1 ? 0 : result_number(result, FACT_CPU_COUNT);
    if (cpus && cpus < loop.threads)
        loop.threads = (uint32_t)cpus;
    loop.has_rates = !roofline->mismatch && loop.self_ns && loop.self_ns >= least_time_ns(result);
    if (loop.has_rates) {
        const struct work_count *work = &loop.count->self;
        loop.flop_per_s = (double)work_count_flop(work) * NS_PER_S / (double)loop.self_ns;
        loop.bytes_per_s = (double)work_count_bytes(work) * NS_PER_S / (double)loop.self_ns;
        loop.bound = roofline_find_bound(result, work, code_of(&roofline->survey, id), loop.self_ns,
                                         loop.threads, data_bytes_of(&roofline->survey, id));
    }
    vector_push(&roofline->loops, loop);
}

static int compare_loops(const void *left, const void *right) {
    const struct roofline_loop *one = left, *other = right;
    return one->self_ns != other->self_ns ? COMPARE(other->self_ns, one->self_ns)
                                          : COMPARE(one->id, other->id);
}

static struct error *add_loops(struct roofline *roofline, struct profile *selected) {
    const struct survey *whole = &roofline->survey;
    bool is_partial = selection_is_partial(selected->selection);
    CLEANUP(survey_deinit) struct survey part = {0};
    if (is_partial)
        TRY(survey_init(&part, selected));
    CLEANUP(vector_deinit) stay_vector stays = {0};
    TRY(gather_stays(roofline, &stays));
    AUTO_FREE double *threads = memory_allocate(whole->source.loops.count, sizeof *threads);
    count_threads(selected->result, &stays, threads);
    for (uint32_t id = 1; id < whole->source.loops.count; id++) {
        const struct loop_count *count = &roofline->counts.loops[id];
        if (is_partial && !part.loops[id].time.total_ns)
            continue;
        if (!count->is_counted)
            roofline->uncounted_ns +=
                loop_choice_considers(&whole->source, id) ? whole->loops[id].time.self_ns : 0;
        else if (count->entries || whole->loops[id].time.total_ns)
            add_loop(roofline, id, threads[id]);
    }
    vector_sort(&roofline->loops, compare_loops);
    return NULL;
}

struct error *roofline_init(struct roofline *roofline, struct profile *selected) {
    const struct result *result = selected->result;
    *roofline = (struct roofline){.everything.fold_inlined = selected->selection->fold_inlined};
    TRY(profile_init(&roofline->profile, result, &roofline->everything));
    TRY(survey_init(&roofline->survey, &roofline->profile));
    loop_counts_init(&roofline->counts, &roofline->survey.source);
    const char *mismatch = result_fact(result, FACT_COUNTS_MISMATCH);
    roofline->mismatch = *mismatch ? mismatch : NULL;
    return roofline->counts.is_collected ? add_loops(roofline, selected) : NULL;
}

void roofline_deinit(struct roofline *roofline) {
    vector_deinit(&roofline->loops);
    loop_counts_deinit(&roofline->counts);
    survey_deinit(&roofline->survey);
    profile_deinit(&roofline->profile);
}
