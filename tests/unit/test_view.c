/* Answers that would be too large get coarser, and lose no count. */
#include "base/clock.h"
#include "store/sample_block.h"
#include "support.h"
#include "view/view.h"

#include <jansson.h>

enum {
    THREADS = 64,
    RUNS_PER_THREAD = 2000,
    MARKS = 30000
};

static int create_crowded_result(void **state) {
    struct result *result = NULL;
    assert_succeeds(result_create("unsaved", &result));
    result_set_fact(result, FACT_ELAPSED_NS, "%d000000", RUNS_PER_THREAD);
    vector_push(&result->processes, (struct result_process){1, "crowd"});
    for (uint32_t id = 1; id <= THREADS; id++)
        vector_push(&result->threads, (struct result_thread){1, id, "thread"});
    CLEANUP(vector_deinit) VECTOR(struct sample) runs = {0};
    for (uint32_t i = 0; i < THREADS * RUNS_PER_THREAD; i++) {
        const char *name = arena_format(&result->arena, "%0150u", i);
        vector_push(&result->tasks, (struct result_task){0, i + 1, name});
        if (i < MARKS)
            vector_push(&result->marks, (struct result_mark){i * NS_PER_US * 50, MARK_PLAIN, name});
        struct task_run run = {i / THREADS * NS_PER_MS, NS_PER_MS / 2, 1 + i % THREADS, i + 1};
        vector_push(&runs, sample_from_run(&run));
    }
    assert_succeeds(sample_block_add_runs(result, runs.items, runs.count));
    result_seal(result);
    *state = result;
    return 0;
}

static int destroy_result(void **state) {
    result_destroy(*state);
    return 0;
}

static json_t *ask(const struct result *result, const char *view) {
    CLEANUP(vector_deinit) view_parameters parameters = {0};
    vector_push(&parameters, (struct view_parameter){"bins", "2000"});
    CLEANUP(buffer_deinit) struct buffer text = {0};
    assert_succeeds(view_run(result, view, &parameters, &text));
    assert_in_range(text.size, VIEW_SIZE_LIMIT / 4, VIEW_SIZE_LIMIT);
    json_t *answer = json_loads(buffer_text(&text), 0, NULL);
    assert_non_null(answer);
    return answer;
}

static void a_crowded_timeline_counts_every_run(void **state) {
    json_t *answer = ask(*state, "timeline"), *tracks = json_object_get(answer, "tracks");
    assert_int_equal(json_array_size(tracks), THREADS);
    for (size_t track = 0; track < THREADS; track++) {
        json_t *tasks = json_object_get(json_array_get(tracks, track), "tasks");
        json_t *counts = json_object_get(tasks, "count");
        json_int_t sum = 0;
        for (size_t i = 0; i < json_array_size(counts); i++)
            sum += json_integer_value(json_array_get(counts, i));
        assert_int_equal(sum, RUNS_PER_THREAD);
    }
    json_decref(answer);
}

static void a_crowded_summary_has_fewer_marks(void **state) {
    json_t *answer = ask(*state, "summary");
    assert_in_range(json_array_size(json_object_get(answer, "marks")), 1, MARKS - 1);
    json_decref(answer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowded_timeline_counts_every_run),
        cmocka_unit_test(a_crowded_summary_has_fewer_marks),
    };
    return cmocka_run_group_tests(tests, create_crowded_result, destroy_result);
}
