#include "base/clock.h"
#include "finalize/ledger.h"

#include <setjmp.h>

#include <cmocka.h>

static void add_second(struct ledger *ledger, uint64_t counted_ns, uint64_t sampled_ns) {
    ledger->attributed_ns += sampled_ns;
    ledger_add_totals(ledger,
                      &(struct journal_totals){.time_ns = ledger->totals.time_ns + NS_PER_S,
                                               .cpu_ns = ledger->totals.cpu_ns + counted_ns});
}

static uint64_t spread_between(const struct ledger *ledger, uint64_t begin_s, uint64_t end_s) {
    CLEANUP(vector_deinit) sample_vector samples = {0};
    ledger_spread(ledger, 7, &samples);
    uint64_t sum_ns = 0;
    VECTOR_FOR_EACH (sample, &samples) {
        assert_true(sample->stack == 7 && sample->thread == 0 && sample->cpu == CPU_UNKNOWN);
        if (sample->time_ns >= begin_s * NS_PER_S && sample->time_ns < end_s * NS_PER_S)
            sum_ns += sample->weight_ns;
    }
    return sum_ns;
}

static void test_missing_time_goes_where_it_was_missed(void **state) {
    (void)state;
    CLEANUP(ledger_deinit) struct ledger ledger = {0};
    add_second(&ledger, 900 * NS_PER_MS, 300 * NS_PER_MS);
    add_second(&ledger, 100 * NS_PER_MS, 500 * NS_PER_MS);
    add_second(&ledger, 900 * NS_PER_MS, 700 * NS_PER_MS);
    assert_int_equal(spread_between(&ledger, 0, 1), 300 * NS_PER_MS);
    assert_int_equal(spread_between(&ledger, 1, 2), 0);
    assert_int_equal(spread_between(&ledger, 2, 3), 100 * NS_PER_MS);
}

static void test_no_time_appears_within_a_pause(void **state) {
    (void)state;
    CLEANUP(ledger_deinit) struct ledger ledger = {0};
    ledger_add_totals(&ledger, &(struct journal_totals){.time_ns = 3 * NS_PER_S,
                                                        .paused_ns = 2 * NS_PER_S,
                                                        .cpu_ns = 500 * NS_PER_MS});
    assert_int_equal(spread_between(&ledger, 0, 2), 0);
    assert_int_equal(spread_between(&ledger, 2, 3), 500 * NS_PER_MS);
}

static void test_the_sum_is_exact_and_never_negative(void **state) {
    (void)state;
    unsigned seed = 1;
    for (int run = 0; run < 200; run++) {
        CLEANUP(ledger_deinit) struct ledger ledger = {0};
        uint64_t scale = run % 2 ? 1 : 257; /* up to hundreds of busy cores */
        for (int second = 0; second < 10; second++) {
            uint64_t counted_ns = (uint64_t)rand_r(&seed) * scale;
            add_second(&ledger, counted_ns, (uint64_t)rand_r(&seed) * scale);
        }
        assert_int_equal(ledger.attributed_ns + spread_between(&ledger, 0, 10),
                         MAX(ledger.totals.cpu_ns, ledger.attributed_ns));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_missing_time_goes_where_it_was_missed),
        cmocka_unit_test(test_no_time_appears_within_a_pause),
        cmocka_unit_test(test_the_sum_is_exact_and_never_negative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
