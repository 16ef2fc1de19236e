#include "analysis/quality.h"

#include <inttypes.h>
#include <math.h>

#define GOOD_ATTRIBUTION 0.95
#define GOOD_COMPLETENESS 0.99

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

static void check_stacks(struct quality *quality, const struct overview *overview) {
    double percent = floor(1000 * overview->complete_fraction) / 10;
    if (overview->complete_fraction >= GOOD_COMPLETENESS)
        add(quality, true, "%.1f%% of stacks are complete%s", percent,
            overview->lost_samples ? "" : ", and no samples were lost");
    else
        add(quality, false, "%.1f%% of stacks are complete; the others hang under %s", percent,
            marker_name(MARKER_INCOMPLETE));
}

void quality_init(struct quality *quality, const struct overview *overview) {
    *quality = (struct quality){0};
    if (overview->samples < QUALITY_ENOUGH_SAMPLES)
        add(quality, false,
            "The run is too short for reliable shares (%" PRIu64 " sample%s): give the program "
            "more work%s",
            overview->samples, overview->samples == 1 ? "" : "s",
            overview->interval_ns > 100000 ? ", or use --knob sampling-interval=0.1" : "");
    if (overview->samples) {
        check_attribution(quality, overview);
        check_stacks(quality, overview);
    }
    if (overview->lost_samples)
        add(quality, false,
            "%" PRIu64 " samples were lost: raise ulimit -l, or --knob sampling-interval",
            overview->lost_samples);
}

void quality_deinit(struct quality *quality) {
    arena_deinit(&quality->arena);
    vector_deinit(&quality->checks);
}
