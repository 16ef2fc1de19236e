/* The snapshot's view of how well the program's own work uses a core. */
#include "analysis/event_metrics.h"
#include "analysis/snapshot_code.h"
#include "analysis/snapshot_parts.h"
#include "base/text.h"

#define DECODED_SHARE 0.5 /* of the work, without which its instructions say too little */
#define FLOATING_SHARE 0.05
#define SCALAR_SHARE 0.25
#define UNOPTIMIZED_SHARE 0.3
/* What a change is taken to remove. Vectors at least halve a loop's time, but not every loop can
 * have them. */
#define SCALAR_GAIN 0.25
#define MEMORY_GAIN 0.5
#define OPTIMIZER_GAIN 0.5
/* A smaller process may fit the last cache, and then its loads do not wait for memory. */
#define CACHE_BYTES (32 << 20)

/* From a share of the CPU time at work to one of the elapsed time. */
static double of_elapsed(const struct snapshot_page *page, double share) {
    return share * snapshot_share(&page->times.all, USE_WORK);
}

static bool fits_cache(const struct snapshot_page *page) {
    const struct snapshot_metric *footprint = &page->metrics[SNAPSHOT_PROCESS_FOOTPRINT];
    return footprint->is_available && footprint->value < CACHE_BYTES;
}

static void judge_vectorization(struct snapshot_page *page, const struct snapshot_code *code) {
    double floating_ns = code->scalar_ns + code->packed_ns;
    if (floating_ns < FLOATING_SHARE * code->decoded_ns ||
        !snapshot_is_well_sampled(page, floating_ns)) {
        snapshot_set_unavailable(page, SNAPSHOT_VECTORIZATION,
                                 "too few samples met floating-point arithmetic");
        return;
    }
    double share = code->packed_ns / floating_ns, scalar = code->scalar_ns / code->work_ns;
    snapshot_set(page, SNAPSHOT_VECTORIZATION, share,
                 SNAPSHOT_TEXT(page, "of the floating-point time, which is %.0f%% of the computing",
                               100 * floating_ns / code->work_ns))
        ->is_estimate = true;
    if (snapshot_is_past(SNAPSHOT_VECTORIZATION, share) && scalar >= SCALAR_SHARE)
        snapshot_add_finding(
            page, SNAPSHOT_VECTORIZATION, SCALAR_GAIN * of_elapsed(page, scalar),
            (struct snapshot_finding){
                "vectorization", "Floating-point work is scalar, not vectorized",
                SNAPSHOT_TEXT(page,
                              "by the sampled instructions, %.0f%% of the computing is scalar "
                              "arithmetic%s",
                              100 * scalar, snapshot_place(page, code->scalar_site)),
                .analysis = "survey"});
}

static void add_memory_finding(struct snapshot_page *page, enum snapshot_metric_id metric,
                               const char *finding, const char *evidence) {
    snapshot_add_finding(
        page, metric, MEMORY_GAIN * of_elapsed(page, page->metrics[metric].value),
        (struct snapshot_finding){"memory", finding, evidence, .analysis = "memory-access"});
}

static void judge_memory(struct snapshot_page *page, const struct snapshot_code *code) {
    const struct snapshot_metric *stalls = &page->metrics[SNAPSHOT_MEMORY_STALLS];
    const struct snapshot_metric *loads = &page->metrics[SNAPSHOT_LOAD_WAITS];
    const struct snapshot_metric *footprint = &page->metrics[SNAPSHOT_PROCESS_FOOTPRINT];
    const char *place = snapshot_place(page, code->load_site);
    if (fits_cache(page))
        return;
    if (stalls->is_available && snapshot_is_past(SNAPSHOT_MEMORY_STALLS, stalls->value) &&
        stalls->value >= loads->value)
        add_memory_finding(page, SNAPSHOT_MEMORY_STALLS, "The code waits for memory",
                           SNAPSHOT_TEXT(page, "the cores stall on data for %.0f%% of their time%s",
                                         100 * stalls->value, place));
    else if (loads->is_available && footprint->is_available &&
             snapshot_is_past(SNAPSHOT_LOAD_WAITS, loads->value))
        add_memory_finding(
            page, SNAPSHOT_LOAD_WAITS, "Memory latency probably limits the code",
            SNAPSHOT_TEXT(page,
                          "this is an estimate, from a footprint of %s and from %.0f%% of the "
                          "computing being sampled right after a load%s",
                          text_of_bytes((uint64_t)footprint->value).text, 100 * loads->value,
                          place));
}

static void copy_counted(struct snapshot_page *page, enum snapshot_metric_id id,
                         const struct event_metric *metric, const char *detail) {
    if (metric->why_not)
        snapshot_set_unavailable(page, id, arena_copy_string(&page->texts.arena, metric->why_not));
    else
        snapshot_set(page, id, metric->value, detail);
}

static void judge_optimization(struct snapshot_page *page, const struct snapshot_code *code) {
    double share =
        MIN(snapshot_ratio((double)advice_unoptimized_ns(page->overview), code->work_ns), 1);
    if (share >= UNOPTIMIZED_SHARE)
        snapshot_add_finding(
            page, SNAPSHOT_METRIC_COUNT, OPTIMIZER_GAIN * of_elapsed(page, share),
            (struct snapshot_finding){
                "unoptimized", "The hot code was compiled without optimization",
                SNAPSHOT_TEXT(page,
                              "%.0f%% of the computing is in code built without -O; rebuild "
                              "with -O2 -g, and take another snapshot",
                              100 * share),
                .analysis = result_fact(page->overview->result, FACT_ANALYSIS)});
}

struct error *snapshot_judge_core(struct snapshot_page *page, struct profile *profile) {
    CLEANUP(event_metrics_deinit) struct event_metrics counted;
    event_metrics_init(&counted, profile->result);
    copy_counted(page, SNAPSHOT_IPC, &counted.of[METRIC_IPC], "instructions per cycle");
    copy_counted(page, SNAPSHOT_MEMORY_STALLS, &counted.of[METRIC_MEMORY_STALLS],
                 "by the counters");

    struct snapshot_code code;
    TRY(snapshot_code_read(&code, profile, page->times.stacks, fits_cache(page)));
    const char *lack = NULL;
    if (!snapshot_is_well_sampled(page, code.work_ns))
        lack = "too few samples met the program's own work";
    else if (code.decoded_ns < DECODED_SHARE * code.work_ns)
        lack = code.is_foreign ? "Sonde reads the instructions of x86 only"
                               : "the result lacks the instructions of most samples";
    if (lack) {
        snapshot_set_unavailable(page, SNAPSHOT_VECTORIZATION, lack);
        snapshot_set_unavailable(page, SNAPSHOT_LOAD_WAITS, lack);
    } else {
        judge_vectorization(page, &code);
        snapshot_set(page, SNAPSHOT_LOAD_WAITS, code.load_wait_ns / code.work_ns,
                     "of the computing, by samples that pile up after a load")
            ->is_estimate = true;
        judge_optimization(page, &code);
    }
    judge_memory(page, &code);
    struct snapshot_metric *ipc = &page->metrics[SNAPSHOT_IPC];
    ipc->is_alarm = ipc->is_available && snapshot_is_past(SNAPSHOT_IPC, ipc->value) &&
                    (page->metrics[SNAPSHOT_MEMORY_STALLS].is_alarm ||
                     page->metrics[SNAPSHOT_LOAD_WAITS].is_alarm);
    return NULL;
}
