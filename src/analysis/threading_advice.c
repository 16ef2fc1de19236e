#include "analysis/threading_advice.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/own_code.h"

/* Of the recorded time: */
#define CONTENTION_SHARE 0.1
#define OVERSUBSCRIBED_SHARE 0.25
#define GAIN_SHARE 0.05
#define SERIAL_SHARE 0.25
#define WAITING_BUSY_SHARE 0.5
/* Of the CPU time: */
#define RUNTIME_SHARE 0.15

static bool is_much(const struct overview *overview, uint64_t time_ns, double share) {
    uint64_t recorded_ns = overview_recorded_ns(overview);
    return recorded_ns >= ADVICE_SHORTEST_JUDGED_NS &&
           (double)time_ns >= share * (double)recorded_ns;
}

static const char *filtered_command(struct advice *advice, const struct overview *overview,
                                    const char *report, const char *key, const char *value) {
    CLEANUP(buffer_deinit) struct buffer word = {0};
    text_append_shell_word(&word, value);
    return arena_format(&advice->arena, "%s --filter %s=%s",
                        advice_report_command(advice, overview, report), key, buffer_text(&word));
}

void threading_advise_on_deadlock(struct advice *advice, const struct overview *overview) {
    size_t count = 0;
    VECTOR_FOR_EACH (thread, &overview->threading.deadlocks.threads)
        count += thread->cycle != 0;
    if (count)
        advice_add(advice, "The program was deadlocked",
                   count == 1 ? "a thread waits for a lock that it holds"
                              : arena_format(&advice->arena,
                                             "%zu threads wait for locks in a cycle, which taking "
                                             "the locks in one order everywhere would prevent",
                                             count),
                   advice_report_command(advice, overview, "blocked"));
}

static const char *function_at(const struct result *result, uint32_t site) {
    return advice_spoken_name(waits_function(result, site), "a function");
}

void threading_advise_on_contention(struct advice *advice, const struct overview *overview) {
    const struct waits *waits = &overview->threading.waits;
    const struct result *result = overview->result;
    uint64_t contention_ns = waits->sum.tier_ns[WAIT_TIER_CONTENTION];
    if (overview->threading.deadlocks.cycle_count ||
        !is_much(overview, contention_ns, CONTENTION_SHARE))
        return;
    const struct wait_group *worst = &waits->groups.items[0];
    const char *lock = result->objects.items[worst->subject.columns[SAMPLE_OBJECT]].name;
    const char *evidence = arena_format(
        &advice->arena, "%s waited %.3f s for %s%s%s%s", function_at(result, worst->site),
        clock_to_s(worst->wait_ns), lock, worst->holder_site ? " while " : "",
        worst->holder_site ? function_at(result, worst->holder_site) : "",
        worst->holder_site ? " held it" : "");
    if (worst->wait_ns < contention_ns - contention_ns / 10)
        evidence = arena_format(&advice->arena, "%s, of %.3f s in all", evidence,
                                clock_to_s(contention_ns));
    advice_add(advice, "Threads contend for a lock", evidence,
               filtered_command(advice, overview, "top-down", "sync-object", lock));
}

void threading_advise_on_oversubscription(struct advice *advice, const struct overview *overview) {
    const struct concurrency *concurrency = &overview->threading.concurrency;
    if (is_much(overview, concurrency->oversubscribed_ns, OVERSUBSCRIBED_SHARE))
        advice_add(advice, "There are more busy threads than cores",
                   arena_format(&advice->arena, "for %.3f s, up to %u threads competed for %u",
                                clock_to_s(concurrency->oversubscribed_ns),
                                concurrency->most_threads, concurrency->cpu_count),
                   advice_report_command(advice, overview, "timeline"));
}

/* The program's own threads can explain only the time in which they outnumbered the cores. */
void threading_advise_on_preemption(struct advice *advice, const struct overview *overview) {
    const struct concurrency *concurrency = &overview->threading.concurrency;
    uint64_t preempted_ns = concurrency->state_ns[STATE_PREEMPTED];
    uint64_t excess =
        concurrency->most_threads - MIN(concurrency->most_threads, concurrency->cpu_count);
    uint64_t explained_ns = MIN(preempted_ns, concurrency->oversubscribed_ns * excess +
                                                  concurrency->state_ns[STATE_SPINNING]);
    if (is_much(overview, preempted_ns - explained_ns, OVERSUBSCRIBED_SHARE) &&
        (double)(preempted_ns - explained_ns) >= OVERSUBSCRIBED_SHARE * (double)overview->cpu_ns)
        advice_add(advice, "Threads were kept from running, which stretches waits too",
                   arena_format(&advice->arena, "they were ready for %.3f s without a core",
                                clock_to_s(preempted_ns)),
                   "Look for other load on the machine, a CPU quota, or threads that are pinned to "
                   "one core");
}

void threading_advise_on_imbalance(struct advice *advice, const struct overview *overview) {
    const struct openmp *openmp = &overview->threading.openmp;
    const struct openmp_region *worst = NULL;
    VECTOR_FOR_EACH (region, &openmp->regions)
        if (!worst || region->costs.gain_ns > worst->costs.gain_ns)
            worst = region;
    if (!worst || worst->costs.imbalance_ns < worst->costs.lock_wait_ns ||
        !is_much(overview, openmp->gain_ns, GAIN_SHARE))
        return;
    advice_add(
        advice, "An OpenMP region is out of balance",
        arena_format(&advice->arena,
                     "threads waited %.3f s at the barriers of %s, where sharing the work "
                     "evenly could save %.3f s",
                     clock_to_s(worst->costs.imbalance_ns), worst->name,
                     clock_to_s(worst->costs.gain_ns / MAX(openmp->processes, 1))),
        filtered_command(advice, overview, "hotspots --group-by thread", "region", worst->name));
}

void threading_advise_on_serial_time(struct advice *advice, const struct overview *overview) {
    const struct openmp *openmp = &overview->threading.openmp;
    if (openmp->regions.count && is_much(overview, openmp->serial_ns, SERIAL_SHARE))
        advice_add(advice, "Serial code limits the speed-up",
                   arena_format(&advice->arena, "%.3f s of %.3f s is outside all OpenMP regions",
                                clock_to_s(openmp->serial_ns), clock_to_s(openmp->recorded_ns)),
                   filtered_command(advice, overview, "hotspots", "region", "[no region]"));
}

void threading_advise_on_waiting(struct advice *advice, const struct overview *overview) {
    uint64_t recorded_ns = overview_recorded_ns(overview);
    /* An import's samples may leave out the kernel, or count something other than time. */
    if (recorded_ns < ADVICE_SHORTEST_JUDGED_NS || !overview->ended_cleanly ||
        overview->is_imported || overview->threading.deadlocks.cycle_count ||
        is_much(overview, overview->cpu_ns, WAITING_BUSY_SHARE))
        return;
    advice_add(advice, "The program was mostly not running",
               arena_format(&advice->arena, "it used %.3f s of CPU time in %.3f s",
                            clock_to_s(overview->cpu_ns), clock_to_s(recorded_ns)),
               overview->threading.concurrency.recorded
                   ? advice_report_command(advice, overview, "waits")
                   : advice_collect_command(advice, overview->result, "threading"));
}

void threading_advise_on_runtime(struct advice *advice, const struct overview *overview) {
    uint64_t time_ns = 0;
    VECTOR_FOR_EACH (entry, &overview->functions)
        if (own_code_is_openmp(overview->result->modules.items[entry->function->module].name))
            time_ns += entry->self_ns;
    double share = overview_share(overview, time_ns);
    if (share >= RUNTIME_SHARE && !overview->threading.has_waits &&
        overview->cpu_ns >= ADVICE_SHORTEST_JUDGED_NS)
        advice_add(advice, "Threads probably spin while they wait for each other",
                   arena_format(&advice->arena, "%.0f%% of the CPU time is in the OpenMP runtime",
                                100 * share),
                   advice_collect_command(advice, overview->result, "threading"));
}
