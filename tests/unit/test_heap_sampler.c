#include "runtime/heap/sampler.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static uint64_t weigh(struct stratum *stratum, uint32_t size, uint64_t *seed) {
    return sampler_meets_point(stratum, size) ? sampler_weigh(stratum, size, seed) : 0;
}

static void first_blocks_stand_for_themselves(void **state) {
    (void)state;
    struct stratum stratum = {0};
    uint64_t seed = 1;
    for (uint32_t size = 1; size <= SAMPLER_EXACT_BLOCKS; size++)
        assert_int_equal(weigh(&stratum, size, &seed), size);
}

static void a_total_is_always_within_two_percent(void **state) {
    (void)state;
    struct stratum stratum = {0};
    uint64_t seed = 2, bytes = 0, weights = 0, samples = 0;
    for (uint32_t i = 0; i < 1000000; i++) {
        uint64_t weight = weigh(&stratum, 16 + i % 200, &seed);
        bytes += 16 + i % 200;
        weights += weight;
        samples += weight != 0;
        assert_in_range(weights, bytes - bytes / 50, bytes + bytes / 50);
    }
    assert_in_range(samples, 5000, 15000);
}

static void sizes_that_alternate_get_their_shares(void **state) {
    (void)state;
    static const uint32_t sizes[] = {64, 64, 128, 768};
    struct stratum stratum = {0};
    uint64_t seed = 3, weights[4] = {0}, rounds = 4000000;
    for (uint64_t i = 0; i < 4 * rounds; i++)
        weights[i % 4] += weigh(&stratum, sizes[i % 4], &seed);
    for (size_t i = 0; i < 4; i++)
        assert_in_range(weights[i], sizes[i] * rounds * 95 / 100, sizes[i] * rounds * 105 / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(first_blocks_stand_for_themselves),
                                       cmocka_unit_test(a_total_is_always_within_two_percent),
                                       cmocka_unit_test(sizes_that_alternate_get_their_shares)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
