/* The counts and percentiles of runs, against sorting. */
#include "profile/run_statistics.h"
#include "store/sample_block.h"
#include "support.h"

#include <sys/resource.h>

enum {
    ROUNDS = 200,
    MOST_RUNS = 700,
    TASKS = 4,
    OUTER = 1, /* task 3 lies within it and has its name */
    NESTED = 3,
};

static int compare_durations(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The least value that `percent` of them do not exceed. */
static uint64_t percentile(const u64_vector *sorted, size_t percent) {
    size_t rank = 1;
    while (100 * rank < percent * sorted->count)
        rank++;
    return sorted->items[rank - 1];
}

static void check_group(const struct run_group *group, uint32_t name, const struct task_run *runs,
                        size_t count) {
    CLEANUP(vector_deinit) u64_vector sorted = {0};
    uint64_t elapsed_ns = 0;
    for (size_t i = 0; i < count; i++) {
        if ((runs[i].task == NESTED ? OUTER : runs[i].task) != name)
            continue;
        vector_push(&sorted, runs[i].duration_ns);
        elapsed_ns += runs[i].task == NESTED ? 0 : runs[i].duration_ns;
    }
    vector_sort(&sorted, compare_durations);
    assert_int_equal(group->count, sorted.count);
    assert_int_equal(group->elapsed_ns, elapsed_ns);
    if (!sorted.count)
        return;
    assert_int_equal(group->shortest_ns, percentile(&sorted, 0));
    assert_int_equal(group->median_ns, percentile(&sorted, 50));
    assert_int_equal(group->percentile_99_ns, percentile(&sorted, 99));
    assert_int_equal(group->longest_ns, percentile(&sorted, 100));
}

static struct result *create_result(const char *directory, const struct task_run *runs,
                                    size_t count) {
    struct result *result = NULL;
    assert_succeeds(result_create(directory, &result));
    vector_push(&result->processes, (struct result_process){1, "process"});
    vector_push(&result->threads, (struct result_thread){1, 1, "thread"});
    vector_push(&result->tasks, (struct result_task){0, OUTER, "a"});
    vector_push(&result->tasks, (struct result_task){OUTER, 2, "b"});
    vector_push(&result->tasks, (struct result_task){2, OUTER, "a"});
    vector_push(&result->tasks, (struct result_task){0, 4, "c"});
    struct sample rows[MOST_RUNS];
    for (size_t i = 0; i < count; i++)
        rows[i] = sample_from_run(&runs[i]);
    assert_succeeds(sample_block_add_runs(result, rows, count / 2));
    assert_succeeds(sample_block_add_runs(result, rows + count / 2, count - count / 2));
    result_seal(result);
    return result;
}

static void statistics_equal_those_of_sorted_runs(void **state) {
    uint64_t seed = 4;
    for (size_t round = 0; round < ROUNDS; round++) {
        /* From all alike to beyond 32 bits, and sometimes in order already. */
        uint64_t spread_ns = UINT64_C(1) << random_below(&seed, 46);
        size_t count = 1 + random_below(&seed, round % 2 ? MOST_RUNS : 8), counted = 0;
        struct task_run runs[MOST_RUNS];
        for (size_t i = 0; i < count; i++)
            runs[i] = (struct task_run){1000 * i, round % 7 ? random_below(&seed, spread_ns) : i, 1,
                                        1 + (uint32_t)random_below(&seed, TASKS)};
        struct result *result = create_result(*state, runs, count);
        struct selection selection = {0};
        struct profile profile;
        struct run_statistics statistics;
        assert_succeeds(profile_init(&profile, result, &selection));
        assert_succeeds(run_statistics_init(&statistics, &profile, &key_table[KEY_TASK]));
        VECTOR_FOR_EACH (group, &statistics.groups) {
            uint32_t name = result->tasks.items[group->subject.columns[SAMPLE_TASK]].namesake;
            check_group(group, name, runs, count);
            counted += group->count;
        }
        assert_int_equal(counted, count);
        run_statistics_deinit(&statistics);
        profile_deinit(&profile);
        result_destroy(result);
    }
}

static void a_high_frame_number_costs_no_memory(void **state) {
    const struct task_run runs[] = {{0, 7, 1, 0, FRAME_NUMBER_LIMIT}, {1000, 5, 1, 0, 3}};
    struct result *result = create_result(*state, runs, COUNT_OF(runs));
    result_set_fact(result, FACT_LAST_FRAME, "%d", FRAME_NUMBER_LIMIT);
    struct selection selection = {0};
    struct profile profile;
    struct run_statistics statistics;
    assert_succeeds(profile_init(&profile, result, &selection));
    assert_succeeds(run_statistics_init(&statistics, &profile, &key_table[KEY_FRAME]));
    assert_int_equal(statistics.groups.count, 2);
    for (size_t i = 0; i < 2; i++) {
        const struct run_group *group = &statistics.groups.items[i];
        assert_int_equal(group->subject.columns[SAMPLE_FRAME], runs[1 - i].frame);
        assert_int_equal(group->elapsed_ns, runs[1 - i].duration_ns);
    }
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    assert_in_range(usage.ru_maxrss, 1, 2 << 20); /* KB; a group for every number takes far more */
    run_statistics_deinit(&statistics);
    profile_deinit(&profile);
    result_destroy(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {test_in_scratch(statistics_equal_those_of_sorted_runs),
                                       test_in_scratch(a_high_frame_number_costs_no_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
