#include "analysis/quality.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>

#define GOOD_ATTRIBUTION 0.95
#define GOOD_COMPLETENESS 0.99
#define GOOD_COUNTED_SHARE 0.9
#define TOLERABLE_STRIPPED_SHARE 0.05
#define CHANCE_DEVIATIONS 3
#define FINE_INTERVAL_NS (100 * NS_PER_US)
#define LONGEST_KERNEL_TICK_NS (10 * NS_PER_MS)
enum {
    LISTED_MODULE_LIMIT = 3
};

PRINTF_LIKE(3, 4) static void add(struct quality *quality, bool passed, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    vector_push(&quality->checks,
                (struct quality_check){passed, arena_copy_string(&quality->arena, text)});
}

static void check_attribution(struct quality *quality, const struct overview *overview) {
    double fraction = overview->attributed_fraction;
    if (fraction >= GOOD_ATTRIBUTION) {
        add(quality, fraction <= 2 - GOOD_ATTRIBUTION,
            "Samples account for %.1f%% of the CPU time that the kernel counted", 100 * fraction);
        return;
    }
    bool mostly_system =
        2 * (double)overview->system_ns >= (1 - fraction) * (double)overview->cpu_ns;
    add(quality, false, "Samples account for %.1f%% of the CPU time; the rest%s is %s",
        100 * fraction, mostly_system ? ", mostly system time," : "",
        marker_name(MARKER_UNATTRIBUTED));
}

/* The timer looks only on the kernel's tick. Work that is independent of the tick is met a number
 * of times that varies by at most its square root; work that keeps step with it, always or never.
 */
static void check_pacing(struct quality *quality, const struct overview *overview) {
    if (overview->has_perf || overview->lost_samples || !overview->interval_ns)
        return;
    double expected = (double)overview->cpu_ns / (double)overview->interval_ns;
    double stray = fabs(overview->attributed_fraction - 1);
    if (stray > 1 - GOOD_ATTRIBUTION && stray * sqrt(expected) > CHANCE_DEVIATIONS)
        add(quality, false,
            "That is further off than chance explains: work that is paced by a timer may be %s, "
            "since samples fall only on the kernel's tick. Perf has no such bias; see sonde doctor",
            overview->attributed_fraction < 1 ? "missed" : "over-counted");
}

static void check_stacks(struct quality *quality, const struct overview *overview) {
    double percent = floor(1000 * overview->complete_fraction) / 10;
    if (overview->complete_fraction >= GOOD_COMPLETENESS)
        add(quality, true, "%.1f%% of stacks are complete", percent);
    else
        add(quality, false, "%.1f%% of stacks are complete; the others hang under %s%s", percent,
            marker_name(MARKER_INCOMPLETE),
            overview->is_imported ? ". If they are deep, record with --call-graph dwarf,65528"
                                  : "");
}

static void check_loss(struct quality *quality, const struct overview *overview) {
    if (overview->lost_samples)
        add(quality, false,
            "%" PRIu64 " samples were lost, as the collector fell behind: leave it a CPU, or raise "
            "%s--knob sampling-interval",
            overview->lost_samples, overview->has_perf ? "ulimit -l, or " : "");
    else
        add(quality, true, "No samples were lost");
}

static void check_symbols(struct quality *quality, const struct overview *overview) {
    CLEANUP(buffer_deinit) struct buffer names = {0};
    uint64_t time_ns = 0;
    for (size_t i = 0; i < overview->stripped.count; i++) {
        const struct overview_module *entry = &overview->stripped.items[i];
        time_ns += entry->self_ns;
        if (i <= LISTED_MODULE_LIMIT)
            buffer_format(&names, "%s%s", i ? ", " : "",
                          i < LISTED_MODULE_LIMIT ? entry->module->name : "and more");
    }
    double share = overview_share(overview, time_ns);
    if (time_ns)
        add(quality, share < TOLERABLE_STRIPPED_SHARE,
            "%.1f%% of the time shown is in modules without a symbol table: %s", 100 * share,
            buffer_text(&names));
    else
        add(quality, true, "No time shown is in a module without symbols");
}

static void check_length(struct quality *quality, const struct overview *overview) {
    const char *finer = "";
    if (overview->has_perf && overview->interval_ns > FINE_INTERVAL_NS)
        finer = ", or use --knob sampling-interval=0.1";
    else if (overview->interval_ns > LONGEST_KERNEL_TICK_NS)
        finer = ", or use a shorter sampling-interval";
    /* Where enough samples were due, their lack has another cause. */
    quality->too_short = overview->samples < QUALITY_ENOUGH_SAMPLES &&
                         overview->cpu_ns / QUALITY_ENOUGH_SAMPLES <= overview->interval_ns;
    if (quality->too_short)
        add(quality, false, "The run is too short for reliable shares (%" PRIu64 " sample%s): %s%s",
            overview->samples, overview->samples == 1 ? "" : "s",
            overview->paused_ns || *result_fact(overview->result, FACT_ATTACHED_PID)
                ? "record for longer"
                : "give the program more work",
            finer);
}

/* Sonde's knobs are no remedy here. */
static void check_import(struct quality *quality, const struct overview *overview) {
    uint64_t samples = overview->samples;
    if (!overview->has_timeline && overview->interval_ns)
        samples = overview->cpu_ns / overview->interval_ns;
    quality->too_short = overview->interval_ns && samples < QUALITY_ENOUGH_SAMPLES;
    if (quality->too_short)
        add(quality, false,
            "The run is too short for reliable shares (%" PRIu64
            " sample%s): give the program more work",
            samples, samples == 1 ? "" : "s");
    if (overview->knows_completeness)
        check_stacks(quality, overview);
    if (overview->has_timeline || overview->stripped.count)
        check_symbols(quality, overview);
    if (overview->lost_samples)
        add(quality, false,
            "Perf lost %" PRIu64
            " records, whose time is missing here: record with a larger -m, or a lower -F",
            overview->lost_samples);
    else if (overview->has_timeline)
        add(quality, true, "No samples were lost");
}

static void check_counting(struct quality *quality, const struct result *result) {
    uint64_t loop_ns = result_number(result, FACT_LOOP_NS);
    const char *mismatch = result_fact(result, FACT_COUNTS_MISMATCH);
    if (loop_ns) {
        double share = (double)result_number(result, FACT_COUNTED_LOOP_NS) / (double)loop_ns;
        add(quality, share >= GOOD_COUNTED_SHARE, "%.1f%% of the time in loops is counted",
            100 * share);
    }
    if (*mismatch)
        add(quality, false,
            "Counts and times may not cover the same work, so no rates are given: %s", mismatch);
}

void quality_init(struct quality *quality, const struct overview *overview) {
    *quality = (struct quality){0};
    if (overview->is_imported) {
        check_import(quality, overview);
        return;
    }
    check_length(quality, overview);
    /* No sample where several were due is a finding too. */
    if (overview->samples || overview->cpu_ns > 4 * overview->interval_ns) {
        check_attribution(quality, overview);
        check_pacing(quality, overview);
    }
    if (overview->samples) {
        check_stacks(quality, overview);
        check_symbols(quality, overview);
    }
    if (overview->samples || overview->lost_samples)
        check_loss(quality, overview);
    check_counting(quality, overview->result);
}

void quality_deinit(struct quality *quality) {
    arena_deinit(&quality->arena);
    vector_deinit(&quality->checks);
}
