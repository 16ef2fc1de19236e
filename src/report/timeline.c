#include "analysis/timeline.h"
#include "base/order.h"

#include "profile/key.h"
#include "report/definitions.h"
#include "report/timeline_chart.h"

enum {
    USUAL_THREADS = 40,
    SLICE_COUNT = 100,
    THREADS_AT_ONCE = 8192 /* bounds the memory */
};

struct ranked_thread {
    uint32_t id;
    uint64_t cpu_ns;
};

struct choice {
    u32_vector threads; /* in the order of their beginning */
    size_t left_out;
    bool of_samples;
};

static void choice_deinit(struct choice *choice) {
    vector_deinit(&choice->threads);
}

static int compare_ranks(const void *left, const void *right) {
    const struct ranked_thread *first = left, *second = right;
    int order = COMPARE(second->cpu_ns, first->cpu_ns);
    return order ? order : COMPARE(first->id, second->id);
}

/* The busiest of those that have any selected time. */
static struct error *choose(const struct profile *profile, size_t limit, struct choice *choice) {
    u32_vector *threads = &choice->threads;
    for (uint32_t id = 0; id < profile->result->threads.count; id++)
        vector_push(threads, id);
    CLEANUP(timeline_deinit) struct timeline totals = {0};
    TRY(timeline_init(&totals, profile, threads->items, threads->count, 1));
    CLEANUP(vector_deinit) VECTOR(struct ranked_thread) ranks = {0};
    VECTOR_FOR_EACH (id, threads) {
        const struct timeline_bin *total = timeline_row(&totals, *id);
        if (timeline_bin_total_ns(total))
            vector_push(&ranks, (struct ranked_thread){*id, total->state_ns[STATE_RUNNING] +
                                                                total->state_ns[STATE_SPINNING]});
    }
    vector_sort(&ranks, compare_ranks);
    threads->count = MIN(ranks.count, limit);
    for (size_t i = 0; i < threads->count; i++)
        threads->items[i] = ranks.items[i].id;
    vector_sort(threads, order_u32);
    choice->left_out = ranks.count - threads->count;
    choice->of_samples = totals.of_samples;
    return NULL;
}

static void add_columns(struct table *table, bool of_samples) {
    static const char *const titles[STATE_COUNT] = {[STATE_RUNNING] = "Running",
                                                    [STATE_SPINNING] = "Spinning",
                                                    [STATE_PREEMPTED] = "Preempted",
                                                    [STATE_WAITING] = "Waiting"};
    for (size_t i = 0; i < KEY_FIELD_LIMIT; i++)
        table_add_column(table, key_table[KEY_THREAD].fields[i].column);
    table_add_column(table, (struct column){"Start", COLUMN_DURATION});
    table_add_column(table, (struct column){"End", COLUMN_DURATION});
    for (size_t state = 0; state < (of_samples ? 1 : STATE_COUNT); state++)
        table_add_column(table,
                         (struct column){of_samples ? TITLE_SELF : titles[state], COLUMN_DURATION});
}

static void add_thread_rows(const struct profile *profile, const struct timeline *timeline,
                            uint32_t thread, const struct timeline_bin *bins, struct table *table) {
    union cell cells[KEY_FIELD_LIMIT + 2 + STATE_COUNT], *times = cells + KEY_FIELD_LIMIT;
    struct subject subject = {.columns[SAMPLE_THREAD] = thread};
    for (size_t i = 0; i < KEY_FIELD_LIMIT; i++)
        cells[i] = key_table[KEY_THREAD].fields[i].read(profile, &subject);
    for (size_t bin = 0; bin < timeline->bin_count; bin++) {
        times[0] = cell_number(timeline_bin_begin_ns(timeline, bin));
        times[1] = cell_number(timeline_bin_begin_ns(timeline, bin + 1));
        for (size_t state = 0; state < STATE_COUNT; state++)
            times[2 + state] = cell_number(bins[bin].state_ns[state]);
        if (timeline_bin_total_ns(&bins[bin]) && !table_add(table, &(struct row){.cells = cells}))
            return;
    }
}

static struct error *add_rows(const struct profile *profile, const u32_vector *threads,
                              struct table *table) {
    for (size_t first = 0; first < threads->count; first += THREADS_AT_ONCE) {
        size_t count = MIN(threads->count - first, THREADS_AT_ONCE);
        CLEANUP(timeline_deinit) struct timeline timeline = {0};
        TRY(timeline_init(&timeline, profile, threads->items + first, count, SLICE_COUNT));
        for (size_t row = 0; row < count; row++)
            add_thread_rows(profile, &timeline, threads->items[first + row],
                            timeline_row(&timeline, row), table);
    }
    return NULL;
}

struct error *timeline_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    if (!result_has_times(profile->result))
        return error_failure("%s was imported from a file without times, so it has no timeline; "
                             "'sonde collect hotspots' records one",
                             profile->result->directory);
    CLEANUP(choice_deinit) struct choice choice = {0};
    TRY(choose(profile, report_limit(request, USUAL_THREADS), &choice));
    add_columns(table, choice.of_samples);
    table_begin(table, 0);
    if (!choice.threads.count) {
        AUTO_FREE char *reason = profile_explain_emptiness(profile);
        table_warn(table, "%s", reason);
    } else if (table->for_people) {
        TRY(timeline_chart_write(profile, &choice.threads, table));
    } else {
        TRY(add_rows(profile, &choice.threads, table));
    }
    if (choice.left_out)
        table_note(table, "%zu less busy thread%s left out; raise --limit to see more.",
                   choice.left_out, choice.left_out == 1 ? " is" : "s are");
    if (!choice.of_samples && result_number(profile->result, FACT_STATES_ESTIMATED))
        table_note(table,
                   "States are estimated from the scheduler's totals, as perf was not used.");
    report_warn_if_partial(table, profile);
    return NULL;
}
