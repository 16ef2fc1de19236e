#include "analysis/advice.h"

#include "analysis/allocation_advice.h"
#include "analysis/data_advice.h"
#include "analysis/event_advice.h"
#include "analysis/io_advice.h"
#include "analysis/loop_advice.h"
#include "analysis/mpi_advice.h"
#include "analysis/quality.h"
#include "analysis/survey_advice.h"
#include "analysis/threading_advice.h"
#include "base/file.h"

#include <string.h>

#define DOMINANT_SHARE 0.3
#define DOMINANT_LEAD 1.5 /* over the next function */
#define FLAT_SHARE 0.05
#define ALLOCATOR_SHARE 0.15
#define SYSTEM_SHARE 0.25
/* A longer name would drown the sentence. */
#define LONGEST_QUOTED_NAME 60

void advice_add(struct advice *advice, const char *finding, const char *evidence,
                const char *next) {
    vector_push(&advice->items, (struct advice_item){finding, evidence, next});
}

const char *advice_spoken_name(const char *name, const char *stand_in) {
    return strlen(name) <= LONGEST_QUOTED_NAME ? name : stand_in;
}

const char *advice_report_command(struct advice *advice, const struct overview *overview,
                                  const char *report) {
    return arena_format(&advice->arena, "sonde report %s %s", report, overview->result_option);
}

const char *advice_collect_command(struct advice *advice, const struct result *result,
                                   const char *analysis) {
    const char *pid = result_fact(result, FACT_ATTACHED_PID);
    const char *size = result_fact(result, FACT_JOB_SIZE);
    const char *launcher = "";
    if (*result_fact(result, FACT_IMPORTED_FORMAT))
        return arena_format(&advice->arena, "sonde collect %s -- PROGRAM", analysis);
    if (*result_fact(result, FACT_RANK))
        launcher = arena_format(&advice->arena, "mpirun -np %s ",
                                result_number(result, FACT_JOB_SIZE) ? size : "N");
    return arena_format(&advice->arena, "%ssonde collect %s %s %s", launcher, analysis,
                        *pid ? "--target-pid" : "--",
                        *pid ? pid : result_fact(result, FACT_COMMAND));
}

static const struct overview_function *judged_hottest(const struct overview *overview) {
    return overview->has_timeline && overview->samples >= QUALITY_ENOUGH_SAMPLES
               ? overview_hottest(overview)
               : NULL;
}

/* GCC records its options after its version. Other compilers mostly record none. */
static bool is_unoptimized(const char *flags) {
    if ((strncmp(flags, "GNU C", 5) != 0 && strncmp(flags, "GNU Fortran", 11) != 0) ||
        !strstr(flags, " -"))
        return false;
    const char *last = NULL;
    for (const char *option = flags; (option = strstr(option, " -O")); option++)
        last = option;
    return !last || last[3] == '0';
}

uint64_t advice_unoptimized_ns(const struct overview *overview) {
    uint64_t time_ns = 0;
    VECTOR_FOR_EACH (entry, &overview->functions)
        if (is_unoptimized(entry->function->flags))
            time_ns += entry->self_ns;
    return time_ns;
}

static void advise_on_optimization(struct advice *advice, const struct overview *overview) {
    double share = overview_share(overview, advice_unoptimized_ns(overview));
    if (share >= DOMINANT_SHARE)
        advice_add(advice, "The hot code was compiled without optimization",
                   arena_format(&advice->arena,
                                "%.0f%% of the CPU time is in code built without -O", 100 * share),
                   "Rebuild with -O2 -g and profile again: the hotspots will move");
}

static void advise_on_system_time(struct advice *advice, const struct overview *overview) {
    if (overview->cpu_ns < ADVICE_SHORTEST_JUDGED_NS ||
        (double)overview->system_ns < SYSTEM_SHARE * (double)overview->cpu_ns)
        return;
    const char *next = "Look for many small system calls (strace -c counts them) and page faults";
    if (overview->kernel)
        next = arena_format(&advice->arena, "sonde report top-down %s --filter module='%s'",
                            overview->result_option, marker_name(MARKER_KERNEL));
    VECTOR_FOR_EACH (entry, &overview->functions)
        if (entry->function->marker == MARKER_KERNEL && !overview->kernel)
            next = arena_format(&advice->arena, "sonde report callstacks %s --filter function='%s'",
                                overview->result_option, marker_name(MARKER_KERNEL));
    advice_add(advice, "Much time goes to the kernel",
               arena_format(&advice->arena, "%.0f%% of the CPU time is system time",
                            100 * (double)overview->system_ns / (double)overview->cpu_ns),
               next);
}

static bool has_rival(const struct overview *overview, const struct overview_function *hottest) {
    VECTOR_FOR_EACH (entry, &overview->functions)
        if (entry != hottest && !entry->function->marker)
            return DOMINANT_LEAD * (double)entry->self_ns > (double)hottest->self_ns;
    return false;
}

static void advise_on_dominance(struct advice *advice, const struct overview *overview) {
    /* Where allocations are many, their wrappers may be the hottest code. */
    if (overview->allocations.recorded)
        return;
    const struct overview_function *hottest = judged_hottest(overview);
    double share = hottest ? overview_share(overview, hottest->self_ns) : 0;
    if (!hottest || share < DOMINANT_SHARE || has_rival(overview, hottest))
        return;
    bool has_source = overview->result->files.items[hottest->function->file].source;
    advice_add(
        advice, "One function dominates",
        arena_format(&advice->arena, "%.0f%% of the CPU time is in %s", 100 * share,
                     advice_spoken_name(hottest->function->name, "the hottest function")),
        overview_is_generated(overview, hottest)
            ? "Sonde keeps no listing of generated code; its generator may be able to print one."
            : arena_format(&advice->arena, "sonde report %s %s", has_source ? "source" : "assembly",
                           overview->result_option));
}

static void advise_on_flatness(struct advice *advice, const struct overview *overview) {
    const struct overview_function *hottest = judged_hottest(overview);
    double share = hottest ? overview_share(overview, hottest->self_ns) : 0;
    if (!hottest || share >= FLAT_SHARE || overview->attributed_fraction < 0.5)
        return;
    advice_add(advice, "The time is spread thin, so look for costly callers",
               arena_format(&advice->arena, "no function has more than %.1f%% of it", 100 * share),
               arena_format(&advice->arena, "sonde report top-down %s", overview->result_option));
}

static bool is_allocator(const struct result *result, const struct result_function *function) {
    static const char *const names[] = {
        "malloc",       "free",
        "cfree",        "calloc",
        "realloc",      "_int_malloc",
        "_int_free",    "_int_realloc",
        "tcache_get",   "tcache_put",
        "unlink_chunk", "malloc_consolidate",
        "operator new", "operator delete",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(function->name, names[i]) == 0)
            return true;
    return strcmp(file_base_name(result->files.items[function->file].path), "malloc.c") == 0;
}

static void advise_on_allocation(struct advice *advice, const struct overview *overview) {
    uint64_t time_ns = 0;
    VECTOR_FOR_EACH (entry, &overview->functions)
        if (is_allocator(overview->result, entry->function))
            time_ns += entry->self_ns;
    double share = overview_share(overview, time_ns);
    if (judged_hottest(overview) && share >= ALLOCATOR_SHARE)
        advice_add(
            advice, "Allocating memory is costly",
            arena_format(&advice->arena, "%.0f%% of the CPU time is in malloc, free and their kin",
                         100 * share),
            arena_format(&advice->arena, "sonde report callstacks %s", overview->result_option));
}

/* In the order in which to act on them. */
static advice_rule *const rules[] = {
    threading_advise_on_deadlock,
    mpi_advise_on_hang,
    advise_on_optimization,
    threading_advise_on_oversubscription,
    threading_advise_on_preemption,
    mpi_advise_on_imbalance,
    mpi_advise_on_waits,
    mpi_advise_on_time,
    mpi_advise_on_samples,
    threading_advise_on_contention,
    threading_advise_on_imbalance,
    threading_advise_on_serial_time,
    threading_advise_on_waiting,
    threading_advise_on_runtime,
    event_advise,
    io_advise,
    allocations_advise_on_unfreed,
    allocations_advise_on_churn,
    advise_on_system_time,
    advise_on_allocation,
    data_advise,
    loop_advise_on_threads,
    survey_advise_on_scalar_loops,
    survey_advise_on_isa,
    loop_advise_on_roofs,
    loop_advise_on_dependences,
    loop_advise_on_short_trips,
    advise_on_dominance,
    advise_on_flatness,
    loop_advise_on_next_analyses,
};

void advice_init(struct advice *advice, const struct overview *overview) {
    *advice = (struct advice){0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i](advice, overview);
}

void advice_deinit(struct advice *advice) {
    arena_deinit(&advice->arena);
    vector_deinit(&advice->items);
}
