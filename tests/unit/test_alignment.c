/* Hosts whose clocks are apart and drift, against the true times of a generated job. */
#include "base/clock.h"
#include "scripted_job.h"
#include "trace/match.h"

#include <math.h>
#include <string.h>

enum {
    RANKS = 6,
    HOSTS = 3,
    ROUNDS = 2000
};
#define ROUND_NS (50 * NS_PER_MS)
#define LATENCY_NS (5 * NS_PER_US)
#define JITTER_NS (20 * NS_PER_US)

struct scene {
    int64_t skews_s[HOSTS];
    double drifts_ppm[HOSTS];
    double later_drifts_ppm[HOSTS]; /* which are added from the middle of the run on */
    bool has_messages, has_collectives, is_one_way;
};

/* Rank N's collector starts at N milliseconds. */
static uint64_t local_ns(const struct scene *scene, uint32_t rank, uint64_t true_ns) {
    uint32_t host = rank % HOSTS;
    double later_ns = MAX((double)true_ns - (double)(ROUNDS * ROUND_NS) / 2, 0);
    double drift_ns =
        ((double)true_ns * scene->drifts_ppm[host] + later_ns * scene->later_drifts_ppm[host]) /
        1e6;
    return true_ns + (uint64_t)(int64_t)drift_ns - rank * NS_PER_MS;
}

/* An event's `bytes` is the true time of its beginning. */
static void write_call(struct script *job, const struct scene *scene, uint32_t rank,
                       struct trace_event event) {
    event.bytes = event.begin_ns;
    event.begin_ns = local_ns(scene, rank, event.begin_ns);
    event.end_ns = local_ns(scene, rank, event.end_ns);
    script_write(job, rank, 1, event);
}

static void write_round(struct script *job, const struct scene *scene, uint64_t now_ns,
                        uint64_t *seed) {
    for (uint32_t from = 0; scene->has_messages && from < RANKS; from++, now_ns += NS_PER_MS) {
        uint32_t to = (from + 1 + (uint32_t)random_below(seed, RANKS - 1)) % RANKS;
        if (scene->is_one_way && to % HOSTS < from % HOSTS)
            continue;
        uint64_t end_ns = now_ns + LATENCY_NS + random_below(seed, JITTER_NS);
        write_call(job, scene, from,
                   (struct trace_event){now_ns, now_ns + 1, .peer = to, .kind = TRACE_SEND});
        write_call(job, scene, to,
                   (struct trace_event){now_ns - 9, end_ns, .peer = from, .kind = TRACE_RECEIVE});
    }
    for (uint32_t rank = 0; scene->has_collectives && rank < RANKS; rank++)
        write_call(job, scene, rank,
                   (struct trace_event){now_ns - random_below(seed, JITTER_NS),
                                        now_ns + LATENCY_NS + random_below(seed, JITTER_NS),
                                        .function = ALLREDUCE, .kind = TRACE_ALL_TO_ALL});
}

static struct result *play(const char *directory, const struct scene *scene) {
    struct script job = {directory, RANKS};
    uint64_t seed = 11;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        script_add_rank(&job, rank, rank % HOSTS,
                        SCRIPT_ORIGIN_NS + rank * NS_PER_MS +
                            (uint64_t)scene->skews_s[rank % HOSTS] * NS_PER_S);
        uint64_t end_ns = 20 * NS_PER_MS + random_below(&seed, 10 * NS_PER_MS);
        write_call(&job, scene, rank,
                   (struct trace_event){10 * NS_PER_MS, end_ns, .function = INIT});
        journal_write_mark(
            job.writers[rank],
            &(struct journal_mark){local_ns(scene, rank, NS_PER_S), MARK_PLAIN, "m"});
    }
    for (uint64_t round = 1; round <= ROUNDS; round++)
        write_round(&job, scene, round * ROUND_NS, &seed);
    return script_finish(&job);
}

/* Only differences between ranks at one time matter, so each round has its own reference. */
struct errors {
    uint64_t round;
    int64_t reference_ns;
    uint64_t worst_ns;
};

static void measure(void *context, const struct trace_call *call, const struct trace_event *event) {
    struct errors *errors = context;
    uint64_t round = (event->bytes + NS_PER_MS) / ROUND_NS + 1;
    int64_t error_ns = (int64_t)(call->begin_ns - event->bytes);
    errors->reference_ns = round == errors->round ? errors->reference_ns : error_ns;
    errors->round = round;
    errors->worst_ns = MAX(errors->worst_ns, (uint64_t)llabs(error_ns - errors->reference_ns));
}

static void check(const struct result *result, uint64_t tolerance_ns) {
    struct errors errors = {0};
    struct trace_match_counts counts;
    assert_succeeds(trace_match(result, &(struct trace_match_options){0},
                                &(struct trace_visitor){&errors, measure}, &counts));
    assert_true(counts.messages + counts.collectives >= ROUNDS);
    assert_null(trace_match_caveat(&counts));
    assert_in_range(errors.worst_ns, 0, tolerance_ns);
    assert_int_equal(result_number(result, FACT_CLOCK_ERROR_NS), 0);
    assert_in_range(result_number(result, FACT_ELAPSED_NS), ROUNDS * ROUND_NS,
                    (ROUNDS + 1) * ROUND_NS);
    assert_int_equal(result->marks.count, RANKS + 1);
    for (size_t id = 1; id <= RANKS; id++)
        assert_in_range(
            llabs((int64_t)(result->marks.items[id].time_ns - result->marks.items[1].time_ns)), 0,
            tolerance_ns);
}

static void clocks_that_agree_are_left_alone(void **state) {
    struct result *result = play(*state, &(struct scene){.has_messages = true});
    check(result, 0);
    assert_string_equal(result_fact(result, FACT_CLOCK_OFFSET_NS), "");
    result_destroy(result);
}

static void messages_undo_skew_and_drift(void **state) {
    struct result *result =
        play(*state, &(struct scene){{0, 5000, -7000}, {0, 80, -40}, .has_messages = true});
    check(result, LATENCY_NS);
    assert_int_equal((result_number(result, FACT_CLOCK_OFFSET_NS) + NS_PER_S / 2) / NS_PER_S,
                     12000);
    assert_true(fabs(strtod(result_fact(result, FACT_CLOCK_DRIFT_PPM), NULL) - 120) < 1);
    result_destroy(result);
}

static void collectives_alone_do_too(void **state) {
    struct result *result =
        play(*state, &(struct scene){{3000, 0, 1}, {20, 0, 50}, .has_collectives = true});
    check(result, LATENCY_NS);
    result_destroy(result);
}

static void a_drift_that_changes_is_followed(void **state) {
    struct result *result =
        play(*state, &(struct scene){{0, 0, 9}, {0, 10, 0}, {0, -3, 2}, true, true});
    check(result, 2 * JITTER_NS);
    result_destroy(result);
}

static void traffic_in_one_direction_gives_an_estimate_and_a_note(void **state) {
    struct result *result =
        play(*state, &(struct scene){{0, 4000, -4000}, .has_messages = true, .is_one_way = true});
    check(result, 10 * NS_PER_MS);
    size_t notes = 0;
    for (size_t id = 1; id < result->notes.count; id++)
        notes += strstr(result->notes.items[id].text, "only estimates") != NULL;
    assert_int_equal(notes, 1);
    result_destroy(result);
}

static void a_contradiction_that_remains_is_stated(void **state) {
    struct script job = {*state, 2};
    for (uint32_t rank = 0; rank < 2; rank++) {
        script_add_rank(&job, rank, rank, SCRIPT_ORIGIN_NS);
        CALL(&job, rank, 1000, 2000, TRACE_RECEIVE, .peer = 1 - rank);
        CALL(&job, rank, 9000, 9500, TRACE_SEND, .peer = 1 - rank);
    }
    struct result *result = script_finish(&job);
    assert_in_range(result_number(result, FACT_CLOCK_ERROR_NS), 6800, 15000);
    assert_non_null(strstr(vector_last(&result->notes)->text, "could not be aligned"));
    result_destroy(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(clocks_that_agree_are_left_alone),
        test_in_scratch(messages_undo_skew_and_drift),
        test_in_scratch(collectives_alone_do_too),
        test_in_scratch(a_drift_that_changes_is_followed),
        test_in_scratch(traffic_in_one_direction_gives_an_estimate_and_a_note),
        test_in_scratch(a_contradiction_that_remains_is_stated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
