#include "store/packed_column.h"
#include "store/sample_block.h"
#include "support.h"

#include <string.h>

static void packed_columns_come_back(void **state) {
    (void)state;
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    for (uint64_t seed = 4, round = 0; round < 500; round++) {
        uint64_t in[200] = {0}, out[200] = {0};
        size_t size = round % 2 ? 4 : 8, stride = round % 4 == 1 ? 4 : 8;
        size_t count = random_below(&seed, COUNT_OF(in)), shift = random_below(&seed, 64);
        for (size_t i = 0; i < count; i++) {
            uint64_t value = (random_below(&seed, UINT64_MAX) >> shift) + round;
            memcpy((char *)in + i * stride, &value, size);
        }
        packed_column_encode((struct column_view){in, count, size, stride}, &packed);
        struct column_view target = {out, count, size, stride};
        assert_true(packed_column_decode(buffer_span(&packed), target));
        assert_memory_equal(in, out, sizeof in);
        packed.size--;
        assert_false(packed_column_decode(buffer_span(&packed), target));
    }
}

static struct result *small_result(const char *directory) {
    struct result *result = NULL;
    assert_succeeds(result_create(directory, &result));
    result_set_fact(result, "answer", "%d", 42);
    vector_push(&result->functions, (struct result_function){"f", .address = UINT64_MAX - 1});
    vector_push(&result->sites, (struct result_site){.function = 1, .line = 12});
    vector_push(&result->locations, (struct result_location){.site = 1, .address = 1ULL << 50});
    vector_push(&result->stacks, (struct result_stack){0, 1});
    return result;
}

static void tables_and_samples_come_back(void **state) {
    enum {
        COUNT = SAMPLE_BLOCK_CAPACITY + 1000
    };
    AUTO_FREE struct sample *samples = memory_allocate(COUNT, sizeof *samples);
    /* Slightly out of order, and with a gap that no block can span. */
    for (uint64_t seed = 5, i = 0; i < COUNT; i++)
        samples[i] =
            (struct sample){(i * 10 + random_below(&seed, 30) + (i > 500 ? 1ULL << 33 : 0)) * 1000,
                            (uint32_t)i, 0, 1, CPU_UNKNOWN};
    struct result *result = small_result(*state);
    assert_succeeds(sample_block_add(result, SERIES_SAMPLES, samples, COUNT));
    assert_succeeds(result_save(result));
    result_destroy(result);

    assert_succeeds(result_load(*state, &result));
    assert_int_equal(result_number(result, "answer"), 42);
    assert_string_equal(result->functions.items[1].full_name, "");
    assert_int_equal(result->functions.items[1].address, UINT64_MAX - 1);
    assert_int_equal(result->locations.items[1].address, 1ULL << 50);
    AUTO_FREE uint32_t *times = memory_allocate(SAMPLE_BLOCK_CAPACITY, sizeof *times);
    AUTO_FREE uint32_t *weights = memory_allocate(SAMPLE_BLOCK_CAPACITY, sizeof *weights);
    uint32_t next = 0;
    VECTOR_FOR_EACH (block, &result->blocks) {
        assert_succeeds(sample_block_read(result, block, SAMPLE_TIME, times));
        assert_succeeds(sample_block_read(result, block, SAMPLE_WEIGHT, weights));
        for (size_t i = 0; i < block->count; i++, next++) {
            assert_int_equal(weights[i], next);
            assert_int_equal(block->begin_ns + times[i] * UINT64_C(1000), samples[next].time_ns);
        }
    }
    assert_int_equal(next, COUNT);
    result_destroy(result);
}

static void a_stack_that_is_its_own_caller_is_refused(void **state) {
    struct result *result = small_result(*state);
    vector_push(&result->stacks, (struct result_stack){2, 1});
    assert_succeeds(result_save(result));
    result_destroy(result);
    struct error *error = result_load(*state, &result);
    assert_true(error && error->kind == ERROR_DAMAGED && strstr(error->message, "stacks"));
    error_destroy(error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_columns_come_back),
        test_in_scratch(tables_and_samples_come_back),
        test_in_scratch(a_stack_that_is_its_own_caller_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
