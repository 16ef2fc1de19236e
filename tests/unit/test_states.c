/* Slicing of spans, and the estimate of states from the scheduler's lagging totals. */
#include "collect/state_estimate.h"
#include "collect/state_slices.h"
#include "support.h"

#define TICK_NS (4 * NS_PER_MS)
#define POLL_NS (13 * NS_PER_MS)

struct written {
    uint64_t by_key_ns[STATE_COUNT];
    uint64_t row_count, end_ns, gap_ns;
};

static void take_row(void *context, uint64_t begin_ns, struct state_part part) {
    struct written *written = context;
    assert_true(begin_ns >= written->end_ns && part.duration_ns);
    written->gap_ns += begin_ns - written->end_ns;
    written->end_ns = begin_ns + part.duration_ns;
    written->by_key_ns[part.key] += part.duration_ns;
    written->row_count++;
}

static void slices_keep_sums_and_gaps(void **state) {
    (void)state;
    struct written written = {0}, truth = {0};
    CLEANUP(state_slices_deinit) struct state_slices slices = {take_row, &written};
    for (uint64_t seed = 1, i = 0; i < 100000; i++) {
        uint64_t begin_ns = truth.end_ns + (random_below(&seed, 100) ? 0 : 777);
        uint64_t limit_ns = UINT64_C(10) << random_below(&seed, 22);
        struct state_part part = {random_below(&seed, STATE_COUNT)};
        part.duration_ns = 1 + random_below(&seed, limit_ns);
        take_row(&truth, begin_ns, part);
        state_slices_add(&slices, part.key, begin_ns, truth.end_ns);
        if (!random_below(&seed, 500))
            state_slices_flush(&slices);
    }
    state_slices_flush(&slices);
    truth.row_count = written.row_count;
    assert_memory_equal(&written, &truth, sizeof truth);
}

static void a_busy_second_is_few_rows_and_a_steady_one_is_one(void **state) {
    (void)state;
    for (uint64_t keys = 1; keys <= STATE_COUNT; keys += STATE_COUNT - 1) {
        struct written written = {0};
        CLEANUP(state_slices_deinit) struct state_slices slices = {take_row, &written};
        for (uint64_t i = 0; i < 1000000; i++)
            state_slices_add(&slices, i % keys, i * NS_PER_US, (i + 1) * NS_PER_US);
        state_slices_flush(&slices);
        assert_int_equal(written.row_count, keys == 1 ? 1 : keys * NS_PER_S / STATE_SLICE_NS);
    }
}

static void a_long_span_keeps_its_place(void **state) {
    (void)state;
    struct written written = {0};
    CLEANUP(state_slices_deinit) struct state_slices slices = {take_row, &written};
    state_slices_add(&slices, STATE_WAITING, 0, 10);
    state_slices_add(&slices, STATE_RUNNING, 10, 20);
    state_slices_add(&slices, STATE_WAITING, 20, NS_PER_S);
    assert_int_equal(written.end_ns, 20);
    state_slices_flush(&slices);
    assert_int_equal(written.row_count, 3);
}

/* It works for `work_ns` and then sleeps for `sleep_ns`, again and again. Its CPU total is brought
 * up to date only at a tick, or when it sleeps. */
static struct state_split follow(uint64_t work_ns, uint64_t sleep_ns, bool is_wrapped,
                                 struct state_split *inside) {
    struct state_estimate estimate = {0};
    struct state_split outside = {0};
    struct proc_schedule reading = {0};
    struct state_stretch stretch = {0};
    for (uint64_t time_ns = 0, cpu_ns = 0; time_ns < 1000 * POLL_NS; time_ns += NS_PER_MS) {
        bool sleeps = time_ns % (work_ns + sleep_ns) >= work_ns;
        reading.sleep_count += sleeps && !reading.is_asleep;
        stretch.wait_count += sleeps && !reading.is_asleep && is_wrapped;
        reading.is_asleep = sleeps;
        stretch.ends_inside = sleeps && is_wrapped;
        *(stretch.ends_inside ? &stretch.inside_ns : &stretch.outside_ns) += NS_PER_MS;
        cpu_ns += sleeps ? 0 : NS_PER_MS;
        if (sleeps || (time_ns + NS_PER_MS) % TICK_NS == 0)
            reading.cpu_ns = cpu_ns;
        if ((time_ns + NS_PER_MS) % POLL_NS)
            continue;
        state_estimate_read(&estimate, stretch, &reading, TICK_NS);
        stretch = (struct state_stretch){0};
        outside.on_cpu_ns += estimate.outside.on_cpu_ns;
        outside.ready_ns += estimate.outside.ready_ns;
        outside.blocked_ns += estimate.outside.blocked_ns;
        inside->on_cpu_ns += estimate.inside.on_cpu_ns;
        inside->blocked_ns += estimate.inside.blocked_ns;
    }
    return outside;
}

static void lag_is_not_taken_for_blocking_or_spinning(void **state) {
    (void)state;
    struct state_split inside = {0};
    assert_int_equal(follow(NS_PER_S, 0, true, &inside).on_cpu_ns, 1000 * POLL_NS);
    assert_int_equal(follow(25 * NS_PER_MS, 25 * NS_PER_MS, true, &inside).on_cpu_ns,
                     500 * POLL_NS);
    assert_int_equal(inside.blocked_ns, 500 * POLL_NS);
    assert_int_equal(inside.on_cpu_ns, 0);
}

static void errors_of_unwrapped_blocking_do_not_add_up(void **state) {
    (void)state;
    struct state_split inside = {0};
    struct state_split outside = follow(25 * NS_PER_MS, 25 * NS_PER_MS, false, &inside);
    assert_in_range(outside.blocked_ns, 500 * POLL_NS - TICK_NS, 500 * POLL_NS + TICK_NS);
    assert_int_equal(outside.on_cpu_ns + outside.blocked_ns, 1000 * POLL_NS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_keep_sums_and_gaps),
        cmocka_unit_test(a_busy_second_is_few_rows_and_a_steady_one_is_one),
        cmocka_unit_test(a_long_span_keeps_its_place),
        cmocka_unit_test(lag_is_not_taken_for_blocking_or_spinning),
        cmocka_unit_test(errors_of_unwrapped_blocking_do_not_add_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
