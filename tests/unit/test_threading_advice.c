/* Each rule on threads speaks above its threshold and not below, on made-up runs of one second. */
#include "analysis/pauses.h"
#include "analysis/threading_advice.h"
#include "support.h"

#include <string.h>

struct run {
    struct result *result;
    struct overview overview;
};

static void run_deinit(struct run *run) {
    vector_deinit(&run->overview.functions);
    vector_deinit(&run->overview.threading.waits.groups);
    vector_deinit(&run->overview.threading.openmp.regions);
    result_destroy(run->result);
}

static struct run make_run(const char *directory) {
    static char option[] = "-r r";
    struct result *result = NULL;
    assert_succeeds(result_create(directory, &result));
    vector_push(&result->modules, (struct result_module){"program"});
    vector_push(&result->modules, (struct result_module){"libgomp.so.1"});
    static const char *const names[] = {"victim", "holder", "spin"};
    for (uint32_t id = 1; id <= COUNT_OF(names); id++) {
        vector_push(&result->functions, (struct result_function){names[id - 1], "", 1 + id / 3});
        vector_push(&result->sites, (struct result_site){id});
    }
    vector_push(&result->objects, (struct result_object){"table lock", "Mutex", ROLE_LOCK});
    result_set_fact(result, FACT_COMMAND, "./program");
    return (struct run){
        result,
        {result, NS_PER_S, .cpu_ns = NS_PER_S, .selected_ns = NS_PER_S, .result_option = option}};
}

/* `evidence` is NULL if the rule should say nothing. */
static void expect(const struct run *run, void (*rule)(struct advice *, const struct overview *),
                   const char *evidence, const char *next) {
    CLEANUP(advice_deinit) struct advice advice = {0};
    rule(&advice, &run->overview);
    assert_int_equal(advice.items.count, evidence != NULL);
    VECTOR_FOR_EACH (item, &advice.items) {
        assert_string_equal(item->evidence, evidence);
        assert_string_equal(item->next, next);
    }
}

static void contention_names_waiter_lock_and_holder(void **state) {
    CLEANUP(run_deinit) struct run run = make_run(*state);
    struct waits *waits = &run.overview.threading.waits;
    vector_push(&waits->groups, (struct wait_group){.subject.columns[SAMPLE_OBJECT] = 1,
                                                    .wait_ns = 90 * NS_PER_MS,
                                                    .site = 1,
                                                    .holder_site = 2});
    waits->sum.tier_ns[WAIT_TIER_CONTENTION] = 90 * NS_PER_MS;
    expect(&run, threading_advise_on_contention, NULL, NULL);
    waits->sum.tier_ns[WAIT_TIER_CONTENTION] = 110 * NS_PER_MS;
    expect(&run, threading_advise_on_contention,
           "victim waited 0.090 s for table lock while holder held it, of 0.110 s in all",
           "sonde report top-down -r r --filter sync-object='table lock'");
    run.overview.threading.deadlocks.cycle_count = 1;
    expect(&run, threading_advise_on_contention, NULL, NULL);
}

static void crowding_by_the_program_is_not_blamed_on_others(void **state) {
    CLEANUP(run_deinit) struct run run = make_run(*state);
    struct concurrency *concurrency = &run.overview.threading.concurrency;
    *concurrency = (struct concurrency){
        .cpu_count = 2, .most_threads = 4, .oversubscribed_ns = 240 * NS_PER_MS};
    expect(&run, threading_advise_on_oversubscription, NULL, NULL);
    concurrency->oversubscribed_ns = 260 * NS_PER_MS;
    concurrency->state_ns[STATE_PREEMPTED] = 520 * NS_PER_MS;
    expect(&run, threading_advise_on_oversubscription,
           "for 0.260 s, up to 4 threads competed for 2", "sonde report timeline -r r");
    expect(&run, threading_advise_on_preemption, NULL, NULL);
}

static void imbalance_and_serial_time_are_judged_by_their_share(void **state) {
    CLEANUP(run_deinit) struct run run = make_run(*state);
    struct openmp *openmp = &run.overview.threading.openmp;
    *openmp = (struct openmp){
        .recorded_ns = NS_PER_S, .serial_ns = 240 * NS_PER_MS, .gain_ns = 40 * NS_PER_MS};
    vector_push(&openmp->regions, (struct openmp_region){"even"});
    vector_push(&openmp->regions,
                (struct openmp_region){"skewed", .costs = {.imbalance_ns = 120 * NS_PER_MS,
                                                           .gain_ns = 60 * NS_PER_MS}});
    expect(&run, threading_advise_on_imbalance, NULL, NULL);
    expect(&run, threading_advise_on_serial_time, NULL, NULL);
    openmp->gain_ns = 60 * NS_PER_MS;
    openmp->serial_ns = 260 * NS_PER_MS;
    expect(&run, threading_advise_on_imbalance,
           "threads waited 0.120 s at the barriers of skewed, where sharing the work evenly could "
           "save 0.060 s",
           "sonde report hotspots --group-by thread -r r --filter region=skewed");
    expect(&run, threading_advise_on_serial_time,
           "0.260 s of 1.000 s is outside all OpenMP regions",
           "sonde report hotspots -r r --filter region='[no region]'");
    vector_last(&openmp->regions)->costs.lock_wait_ns = 130 * NS_PER_MS;
    expect(&run, threading_advise_on_imbalance, NULL, NULL);
}

static void a_busy_runtime_calls_for_the_threading_analysis(void **state) {
    CLEANUP(run_deinit) struct run run = make_run(*state);
    const struct result_function *functions = run.result->functions.items;
    vector_push(&run.overview.functions,
                (struct overview_function){&functions[1], 840 * NS_PER_MS});
    vector_push(&run.overview.functions,
                (struct overview_function){&functions[3], 140 * NS_PER_MS});
    expect(&run, threading_advise_on_runtime, NULL, NULL);
    vector_last(&run.overview.functions)->self_ns = 160 * NS_PER_MS;
    expect(&run, threading_advise_on_runtime, "16% of the CPU time is in the OpenMP runtime",
           "sonde collect threading -- ./program");
    run.overview.threading.has_waits = true;
    expect(&run, threading_advise_on_runtime, NULL, NULL);
}

static void pauses_without_marks_are_spread_over_the_rest(void **state) {
    CLEANUP(run_deinit) struct run run = make_run(*state);
    result_set_fact(run.result, FACT_ELAPSED_NS, "1000");
    result_set_fact(run.result, FACT_PAUSED_NS, "500");
    vector_push(&run.result->marks, (struct result_mark){100, MARK_PAUSE, "by the program"});
    vector_push(&run.result->marks, (struct result_mark){200, MARK_RESUME, "by the program"});
    assert_int_equal(pauses_recorded_ns(run.result, 0, 1000), 500);
    assert_int_equal(pauses_recorded_ns(run.result, 50, 200), 50);
    assert_int_equal(pauses_recorded_ns(run.result, 600, 1000), 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(contention_names_waiter_lock_and_holder),
        test_in_scratch(crowding_by_the_program_is_not_blamed_on_others),
        test_in_scratch(imbalance_and_serial_time_are_judged_by_their_share),
        test_in_scratch(a_busy_runtime_calls_for_the_threading_analysis),
        test_in_scratch(pauses_without_marks_are_spread_over_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
