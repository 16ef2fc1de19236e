/* Which send goes with which receive, and which calls make one collective. */
#include "scripted_job.h"
#include "trace/match.h"

#include <string.h>

/* In these scripts, a message's size is the time at which its receive is posted. */
static void check_message(void *context, const struct trace_message *message) {
    (void)context;
    assert_int_equal(message->bytes, message->receive->start.begin_ns);
}

/* And the members of a collective all leave it at once. */
static void check_collective(void *context, const struct trace_collective *collective) {
    (void)context;
    for (uint32_t i = 0; i < collective->member_count; i++)
        assert_int_equal(collective->members[i].finish.end_ns, collective->members->finish.end_ns);
}

static void expect_within(struct script *script, struct trace_match_options options,
                          struct trace_match_counts wanted) {
    struct result *result = script_finish(script);
    struct trace_match_counts counts;
    assert_succeeds(trace_match(
        result, &options,
        &(struct trace_visitor){.message = check_message, .collective = check_collective},
        &counts));
    assert_memory_equal(&counts, &wanted, sizeof counts);
    AUTO_FREE char *caveat = trace_match_caveat(&counts);
    wanted.messages = wanted.collectives = 0;
    assert_int_equal(!caveat, !memcmp(&wanted, &(struct trace_match_counts){0}, sizeof wanted));
    result_destroy(result);
}

#define EXPECT(script, ...)                                                                        \
    expect_within(script, (struct trace_match_options){0}, (struct trace_match_counts){__VA_ARGS__})

static void tags_and_communicators_keep_messages_apart(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 1, 2, TRACE_SEND, .peer = 1, .tag = 1, .bytes = 30);
    CALL(&job, 0, 3, 4, TRACE_SEND, .peer = 1, .tag = 2, .bytes = 20);
    CALL(&job, 0, 5, 6, TRACE_SEND, .peer = 1, .tag = 1, .bytes = 10, .communicator = WORLD_COPY);
    CALL(&job, 1, 10, 11, TRACE_RECEIVE, .tag = 1, .communicator = WORLD_COPY);
    CALL(&job, 1, 20, 21, TRACE_RECEIVE, .tag = 2);
    CALL(&job, 1, 30, 31, TRACE_RECEIVE, .tag = 1);
    EXPECT(&job, .messages = 3);
}

static void cancelled_requests_take_no_message(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 1, 2, TRACE_SEND, .peer = 1, .request = 1, .bytes = 99);
    CALL(&job, 0, 3, 4, TRACE_SEND, .peer = 1, .bytes = 10);
    CALL(&job, 0, 50, 51, TRACE_CANCELLED, .request = 1);
    CALL(&job, 1, 5, 6, TRACE_POST_RECEIVE, .request = 1);
    CALL(&job, 1, 7, 8, TRACE_POST_RECEIVE, .request = 2, .peer = TRACE_ANY);
    CALL(&job, 1, 10, 11, TRACE_RECEIVE);
    CALL(&job, 1, 20, 21, TRACE_CANCELLED, .request = 1);
    CALL(&job, 1, 60, 61, TRACE_CANCELLED, .request = 2);
    EXPECT(&job, .messages = 1);
}

static void one_thread_may_complete_what_another_posted(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 1, 2, TRACE_SEND, .peer = 1, .bytes = 10);
    CALL(&job, 0, 3, 4, TRACE_SEND, .peer = 1, .bytes = 20);
    script_write(&job, 1, 2, (struct trace_event){10, 11, .request = 1, TRACE_POST_RECEIVE});
    CALL(&job, 1, 20, 21, TRACE_RECEIVE);
    CALL(&job, 1, 30, 31, TRACE_RECEIVE, .request = 1);
    EXPECT(&job, .messages = 2);
}

/* Rank 0 posts batches of receives, some with wildcards, and completes them in any order. */
static void receives_match_in_the_order_of_posting(void **state) {
    enum {
        RANKS = 4,
        BATCHES = 300,
        BATCH = 24
    };
    struct script job = script_begin(*state, RANKS, RANKS);
    uint64_t seed = 7, now = 1;
    uint32_t request = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        struct trace_event open[BATCH];
        for (int i = 0; i < BATCH; i++, now += 2) {
            uint32_t peer = 1 + (uint32_t)random_below(&seed, RANKS - 1);
            uint32_t tag = (uint32_t)random_below(&seed, batch % 2 ? 2 : 1000);
            open[i] = (struct trace_event){.peer = peer, tag, ++request, TRACE_RECEIVE};
            CALL(&job, peer, now, now + 1, TRACE_SEND, .tag = tag, .bytes = now);
            CALL(&job, 0, now, now + 1, TRACE_POST_RECEIVE, .request = request,
                 .peer = random_below(&seed, 3) ? peer : TRACE_ANY,
                 .tag = random_below(&seed, 3) ? tag : TRACE_ANY);
        }
        for (uint64_t left = BATCH; left; left--, now += 2) {
            struct trace_event *done = &open[random_below(&seed, left)];
            done->begin_ns = done->end_ns = now;
            script_write(&job, 0, 1, *done);
            *done = open[left - 1];
        }
    }
    EXPECT(&job, .messages = (uint64_t)BATCHES * BATCH);
}

static void what_has_no_partner_is_counted(void **state) {
    struct script job = script_begin(*state, 3, 2);
    CALL(&job, 0, 1, 2, TRACE_SEND, .peer = 2);
    CALL(&job, 0, 3, 4, TRACE_SEND, .peer = 1, .tag = 5);
    CALL(&job, 0, 5, 6, TRACE_RECEIVE, .peer = 2);
    CALL(&job, 1, 1, 2, TRACE_POST_RECEIVE, .tag = 6, .request = 1);
    CALL(&job, 1, 3, 4, TRACE_POST_RECEIVE, .peer = TRACE_ANY, .tag = 7, .request = 2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        CALL(&job, rank, 10, 20, TRACE_BARRIER);
        CALL(&job, rank, 30, 40, TRACE_BARRIER, .communicator = FIRST_TWO);
    }
    CALL(&job, 0, 50, 60, TRACE_ONE_TO_ALL, .communicator = FIRST_TWO);
    EXPECT(&job, .collectives = 3, .unreceived = 2, .unanswered = 2, .unsent = 1,
           .partial_collectives = 2);
}

static void collectives_match_in_the_order_of_starting(void **state) {
    struct script job = script_begin(*state, 2, 2);
    CALL(&job, 0, 1, 2, TRACE_BARRIER, .request = 1);
    CALL(&job, 0, 3, 4, TRACE_BARRIER, .request = 2, .communicator = WORLD_COPY);
    CALL(&job, 1, 1, 2, TRACE_BARRIER, .request = 1, .communicator = WORLD_COPY);
    CALL(&job, 1, 3, 4, TRACE_BARRIER, .request = 2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        CALL(&job, rank, 5, 10, TRACE_BARRIER);
        CALL(&job, rank, 11, 20, TRACE_COMPLETE, .request = 1 + rank);
        CALL(&job, rank, 21, 30, TRACE_COMPLETE, .request = 2 - rank);
    }
    EXPECT(&job, .collectives = 3);
}

/* In each round, rank 0 sends to rank 1, and both meet. Ranks miss the rounds in their sets. */
static struct script play_rounds(const char *directory, const unsigned missed[2]) {
    struct script job = script_begin(directory, 2, 2);
    for (uint64_t round = 0, now = 100; round < 8; round++, now += 100) {
        for (uint32_t rank = 0; rank < 2; rank++) {
            if (missed[rank] >> round & 1)
                continue;
            CALL(&job, rank, now + rank, now + 10, rank ? TRACE_RECEIVE : TRACE_SEND,
                 .peer = 1 - rank, .bytes = now + 1, .follows_gap = missed[rank] << 1 >> round & 1);
            CALL(&job, rank, now + 20, now + 30, TRACE_BARRIER);
        }
    }
    return job;
}

static void lost_sends_shift_no_later_match(void **state) {
    struct script job = play_rounds(*state, (unsigned[]){0x0c, 0});
    EXPECT(&job, 6, 8, .unsent = 2, .partial_collectives = 2, .doubtful = 10);
}

static void lost_receives_shift_no_later_match(void **state) {
    struct script job = play_rounds(*state, (unsigned[]){0, 0x0c});
    EXPECT(&job, 6, 8, .unreceived = 2, .partial_collectives = 2, .doubtful = 10);
}

static void a_common_pause_leaves_nothing_unmatched(void **state) {
    struct script job = play_rounds(*state, (unsigned[]){0x0c, 0x0c});
    EXPECT(&job, 6, 6, .doubtful = 8);
}

static void a_range_gives_what_overlaps_it(void **state) {
    struct script job = play_rounds(*state, (unsigned[]){0, 0});
    expect_within(&job, (struct trace_match_options){215, 401}, (struct trace_match_counts){2, 2});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(tags_and_communicators_keep_messages_apart),
        test_in_scratch(cancelled_requests_take_no_message),
        test_in_scratch(one_thread_may_complete_what_another_posted),
        test_in_scratch(receives_match_in_the_order_of_posting),
        test_in_scratch(what_has_no_partner_is_counted),
        test_in_scratch(collectives_match_in_the_order_of_starting),
        test_in_scratch(lost_sends_shift_no_later_match),
        test_in_scratch(lost_receives_shift_no_later_match),
        test_in_scratch(a_common_pause_leaves_nothing_unmatched),
        test_in_scratch(a_range_gives_what_overlaps_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
