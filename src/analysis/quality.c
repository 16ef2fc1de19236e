#include "analysis/quality.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define GOOD_ATTRIBUTION 0.95
#define GOOD_COMPLETENESS 0.99
#define NOTICEABLE_SHARE 0.05
#define MODULES_MENTIONED 3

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

struct module_time {
    const struct result_module *module;
    uint64_t unnamed_ns, lineless_ns;
};

static int compare_modules(const void *left, const void *right) {
    return COMPARE(((const struct module_time *)right)->lineless_ns,
                   ((const struct module_time *)left)->lineless_ns);
}

static void check_modules(struct quality *quality, const struct overview *overview) {
    size_t count = overview->result->modules.count;
    AUTO_FREE struct module_time *times = memory_allocate(count, sizeof(*times));
    VECTOR_FOR_EACH (entry, &overview->functions) {
        struct module_time *time = &times[entry->function->module];
        time->module = &overview->result->modules.items[entry->function->module];
        if (time->module->kind != MODULE_FILE || time->module->names == NAMES_LINES)
            continue;
        time->lineless_ns += entry->self_ns;
        if (time->module->names == NAMES_NONE || strncmp(entry->function->name, "func@", 5) == 0)
            time->unnamed_ns += entry->self_ns;
    }
    qsort(times, count, sizeof(*times), compare_modules);
    for (size_t i = 0; i < MIN(count, MODULES_MENTIONED); i++) {
        double unnamed = overview_share(overview, times[i].unnamed_ns);
        double lineless = overview_share(overview, times[i].lineless_ns);
        if (unnamed >= NOTICEABLE_SHARE)
            add(quality, false,
                "%.0f%% of the time has no function name, as %s lacks symbols: build it with -g "
                "and do not strip it, or install its debug package",
                100 * unnamed, times[i].module->name);
        else if (lineless >= NOTICEABLE_SHARE)
            add(quality, false,
                "%s (%.0f%% of the time) has no source lines: build it with -g, or install its "
                "debug package",
                times[i].module->name, 100 * lineless);
    }
}

void quality_init(struct quality *quality, const struct overview *overview) {
    *quality = (struct quality){0};
    if (!overview->ended_cleanly)
        add(quality, false, "The recording is not whole, so this covers only part of the run");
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
    check_modules(quality, overview);
}

void quality_deinit(struct quality *quality) {
    arena_deinit(&quality->arena);
    vector_deinit(&quality->checks);
}
