/* Each pattern of waiting, and what a job left pending, on scripted traces. */
#include "analysis/mpi_pending.h"
#include "analysis/mpi_waits.h"
#include "scripted_job.h"

struct wanted {
    enum mpi_pattern pattern;
    uint32_t rank, culprit_rank;
    uint64_t wait_ns, count;
};

static void expect_groups(struct script *script, struct selection selection,
                          const struct wanted *wanted, size_t count) {
    struct result *result = script_finish(script);
    struct profile profile;
    assert_succeeds(profile_init(&profile, result, &selection));
    CLEANUP(mpi_waits_deinit) struct mpi_waits waits;
    assert_succeeds(mpi_waits_init(&waits, &profile));
    assert_int_equal(waits.groups.count, count);
    uint64_t sum_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mpi_wait_group *group = &waits.groups.items[i];
        assert_int_equal(group->pattern, wanted[i].pattern);
        assert_int_equal(group->rank, wanted[i].rank);
        assert_int_equal(group->culprit_rank, wanted[i].culprit_rank);
        assert_int_equal(group->wait_ns, wanted[i].wait_ns);
        assert_int_equal(group->count, wanted[i].count);
        sum_ns += group->wait_ns;
    }
    assert_int_equal(waits.wait_ns, sum_ns);
    profile_deinit(&profile);
    result_destroy(result);
}

#define EXPECT_IN(script, selection, ...)                                                          \
    expect_groups(script, selection, (struct wanted[]){__VA_ARGS__},                               \
                  sizeof((struct wanted[]){__VA_ARGS__}) / sizeof(struct wanted))
#define EXPECT(script, ...) EXPECT_IN(script, (struct selection){0}, __VA_ARGS__)

static struct script send_late_twice(const char *directory) {
    struct script job = script_begin(directory, 2, 2);
    CALL(&job, 1, 100, 510, TRACE_RECEIVE);
    CALL(&job, 0, 500, 505, TRACE_SEND, .peer = 1);
    CALL(&job, 1, 600, 910, TRACE_RECEIVE);
    CALL(&job, 0, 900, 905, TRACE_SEND, .peer = 1);
    return job;
}

static void a_receive_waits_for_a_late_sender(void **state) {
    struct script job = send_late_twice(*state);
    EXPECT(&job, {MPI_PATTERN_LATE_SENDER, 1, 0, 700, 2});
}

static void the_time_filter_cuts_waits_and_counts_their_beginnings(void **state) {
    struct script job = send_late_twice(*state);
    struct selection selection = {.from_ns = 450, .to_ns = 620};
    EXPECT_IN(&job, selection, {MPI_PATTERN_LATE_SENDER, 1, 0, 70, 1});
}

static void a_probe_waits_in_place_of_its_receive(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 1, 100, 510, TRACE_CALL, .function = PROBE);
    CALL(&job, 1, 520, 530, TRACE_RECEIVE);
    CALL(&job, 0, 500, 505, TRACE_SEND, .peer = 1);
    EXPECT(&job, {MPI_PATTERN_LATE_SENDER, 1, 0, 400, 1});
}

static void only_a_send_that_blocks_waits_for_a_late_receiver(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 10, 20, TRACE_SEND, .peer = 1);
    CALL(&job, 0, 100, 450, TRACE_SEND, .peer = 1);
    CALL(&job, 1, 300, 310, TRACE_RECEIVE);
    CALL(&job, 1, 400, 460, TRACE_RECEIVE);
    EXPECT(&job, {MPI_PATTERN_LATE_RECEIVER, 0, 1, 300, 1});
}

static void a_wait_for_many_counts_once_and_blames_the_last(void **state) {
    struct script job = script_begin(*state, 4, 4);
    CALL(&job, 0, 1, 2, TRACE_POST_RECEIVE, .peer = 1, .request = 1);
    CALL(&job, 0, 3, 4, TRACE_POST_RECEIVE, .peer = 2, .request = 2);
    CALL(&job, 0, 5, 6, TRACE_SEND, .peer = 3, .request = 3);
    CALL(&job, 0, 100, 900, TRACE_RECEIVE, .peer = 1, .request = 1);
    CALL(&job, 0, 100, 900, TRACE_RECEIVE, .peer = 2, .request = 2, .continues = true);
    CALL(&job, 0, 100, 900, TRACE_COMPLETE, .request = 3, .continues = true);
    CALL(&job, 1, 800, 810, TRACE_SEND);
    CALL(&job, 2, 300, 310, TRACE_SEND);
    CALL(&job, 3, 500, 510, TRACE_RECEIVE);
    EXPECT(&job, {MPI_PATTERN_LATE_SENDER, 0, 1, 700, 1});
}

/* Ranks 0, 1 and 2 arrive at 100, 300 and 700. */
static struct script gather(const char *directory, enum trace_kind kind, uint32_t root) {
    static const uint64_t arrivals_ns[] = {100, 300, 700};
    struct script job = script_begin(directory, 3, 3);
    for (uint32_t rank = 0; rank < 3; rank++)
        CALL(&job, rank, arrivals_ns[rank], 800, kind, .peer = root);
    return job;
}

static void all_wait_at_a_barrier_for_the_last(void **state) {
    struct script job = gather(*state, TRACE_BARRIER, TRACE_ANY);
    EXPECT(&job, {MPI_PATTERN_BARRIER, 0, 2, 600, 1}, {MPI_PATTERN_BARRIER, 1, 2, 400, 1});
}

static void all_wait_in_an_exchange_for_the_last(void **state) {
    struct script job = gather(*state, TRACE_ALL_TO_ALL, TRACE_ANY);
    EXPECT(&job, {MPI_PATTERN_ALL_TO_ALL, 0, 2, 600, 1}, {MPI_PATTERN_ALL_TO_ALL, 1, 2, 400, 1});
}

static void a_broadcast_waits_for_its_root_only(void **state) {
    struct script job = gather(*state, TRACE_ONE_TO_ALL, 1);
    EXPECT(&job, {MPI_PATTERN_LATE_BROADCAST, 0, 1, 200, 1});
}

static void only_the_root_of_a_reduction_waits(void **state) {
    struct script job = gather(*state, TRACE_ALL_TO_ONE, 1);
    EXPECT(&job, {MPI_PATTERN_EARLY_REDUCE, 1, 2, 400, 1});
}

static void a_started_collective_waits_where_it_is_completed(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 10, 20, TRACE_BARRIER, .request = 1);
    CALL(&job, 0, 200, 600, TRACE_COMPLETE, .request = 1);
    CALL(&job, 1, 500, 510, TRACE_BARRIER, .request = 1);
    CALL(&job, 1, 520, 600, TRACE_COMPLETE, .request = 1);
    EXPECT(&job, {MPI_PATTERN_BARRIER, 0, 1, 300, 1});
}

static void only_calls_that_were_not_left_are_pending(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 10, 20, TRACE_SEND, .peer = 1, .tag = 3, .bytes = 8);
    CALL(&job, 0, 30, 9000, TRACE_SEND, .peer = 1, .tag = 3, .bytes = 8);
    struct sample standing = {2000, 0, 1, .object = ANY_CALL, .count = 1, .value = 5, .peer = 1};
    for (uint32_t rank = 0; rank < 2; rank++)
        journal_write_row(job.writers[rank], SERIES_MPI_STANDING, &standing);
    journal_write_row(job.writers[0], SERIES_MPI_STANDING, &(struct sample){2000, 0, 1});
    struct result *result = script_finish(&job);
    assert_true(mpi_pending_applies(result));
    const struct selection all = {0};
    struct profile profile;
    assert_succeeds(profile_init(&profile, result, &all));
    CLEANUP(mpi_pending_deinit) struct mpi_pending pending;
    assert_succeeds(mpi_pending_init(&pending, &profile, true));
    assert_int_equal(pending.items.count, 2);
    const struct mpi_pending_item *call = pending.items.items, *sent = call + 1;
    assert_true(call->state == MPI_PENDING_IN_CALL && call->rank == 1 && call->peer == 0 &&
                call->tag == 4 && call->age_ns == 7000);
    assert_true(sent->state == MPI_PENDING_NOT_RECEIVED && sent->rank == 0 && sent->peer == 1 &&
                sent->tag == 3 && sent->count == 2 && sent->bytes == 16);
    profile_deinit(&profile);
    result_destroy(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(a_receive_waits_for_a_late_sender),
        test_in_scratch(the_time_filter_cuts_waits_and_counts_their_beginnings),
        test_in_scratch(a_probe_waits_in_place_of_its_receive),
        test_in_scratch(only_a_send_that_blocks_waits_for_a_late_receiver),
        test_in_scratch(a_wait_for_many_counts_once_and_blames_the_last),
        test_in_scratch(all_wait_at_a_barrier_for_the_last),
        test_in_scratch(all_wait_in_an_exchange_for_the_last),
        test_in_scratch(a_broadcast_waits_for_its_root_only),
        test_in_scratch(only_the_root_of_a_reduction_waits),
        test_in_scratch(a_started_collective_waits_where_it_is_completed),
        test_in_scratch(only_calls_that_were_not_left_are_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
