/* Waits, measures, deadlocks and traces, on results that are made up. */
#include "analysis/deadlock.h"
#include "analysis/waits.h"
#include "base/clock.h"
#include "export/trace_json.h"
#include "profile/bottom_up.h"
#include "profile/call_graph.h"
#include "profile/grouping.h"
#include "store/sample_block.h"
#include "support.h"

#include <jansson.h>
#include <string.h>

#define THREADS 6
#define ROUNDS 100
#define MS 1000000

/* Each is a function, a site, a location, and a stack below MAIN. */
enum code {
    MAIN = 1,
    WAITER,
    FIRST_HOLDER,
    SECOND_HOLDER,
    LIBRARY,
    CODE_LIMIT
};
enum {
    LIBRARY_IN_WAITER = CODE_LIMIT
};
enum object {
    LOCK = 1,
    LOCK_TWIN,
    OTHER_LOCK,
    LAST_LOCK,
    PIPE,
    QUEUE,
    REGION,
    OBJECT_LIMIT
};

struct world {
    struct result *result;
    struct selection selection;
    struct profile profile;
};

static void world_deinit(struct world *world) {
    profile_deinit(&world->profile);
    vector_deinit(&world->selection.filters);
    result_destroy(world->result);
}

static struct world make_world(const char *directory) {
    static const char *const names[] = {"",      "main",   "waiter",
                                        "first", "second", "std::mutex::lock"};
    static const struct result_object objects[] = {
        {"lock", "Mutex", ROLE_LOCK},         {"lock", "Mutex", ROLE_LOCK},
        {"other_lock", "Mutex", ROLE_LOCK},   {"last_lock", "Mutex", ROLE_LOCK},
        {"\"pipe\\\n\xff", "Input", ROLE_IO}, {"queue", "Condition", ROLE_IDLE},
        {"loop", "Region", ROLE_REGION}};
    struct result *result = NULL;
    assert_succeeds(result_create(directory, &result));
    vector_push(&result->modules, (struct result_module){"program"});
    vector_push(&result->processes, (struct result_process){100, "program"});
    for (uint32_t id = MAIN; id < CODE_LIMIT; id++) {
        vector_push(&result->functions, (struct result_function){names[id], "", 1});
        vector_push(&result->sites, (struct result_site){id});
        vector_push(&result->locations, (struct result_location){1, id, id});
        vector_push(&result->stacks, (struct result_stack){id == MAIN ? 0 : MAIN, id});
    }
    vector_push(&result->stacks, (struct result_stack){WAITER, LIBRARY});
    for (uint32_t id = 1; id <= THREADS; id++)
        vector_push(&result->threads, (struct result_thread){1, 100 + id, "thread"});
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        vector_push(&result->objects, objects[i]);
    return (struct world){result};
}

static void add_rows(struct world *world, enum series series, const struct sample *rows,
                     size_t count) {
    assert_succeeds(sample_block_add(world->result, series, rows, count));
}

/* `filter` may be NULL. */
static struct profile *look(struct world *world, const char *filter) {
    profile_deinit(&world->profile);
    world->selection.filters.count = 0;
    if (filter)
        vector_push(&world->selection.filters, filter);
    result_seal(world->result);
    assert_succeeds(profile_init(&world->profile, world->result, &world->selection));
    return &world->profile;
}

static void add_usual_rows(struct world *world) {
    static const struct sample waits[] = {
        {0, 900 * MS, 1, MAIN, .object = QUEUE, .count = 1},
        {0, 500 * MS, 2, MAIN, .object = PIPE, .count = 1},
        {0, 20 * MS, 3, LIBRARY_IN_WAITER, .object = LOCK, .holder = FIRST_HOLDER, .count = 2},
        {100 * NS_PER_MS, 10 * MS, 3, WAITER, .object = LOCK_TWIN, .holder = FIRST_HOLDER,
         .count = 1},
        {200 * NS_PER_MS, 10 * MS, 3, WAITER, .region = REGION, LOCK, SECOND_HOLDER, 4},
    };
    static const struct sample samples[] = {{0, 4 * MS, 3, LIBRARY_IN_WAITER, .object = LOCK},
                                            {0, 7 * MS, 3, WAITER}};
    add_rows(world, SERIES_WAITS, waits, COUNT_OF(waits));
    add_rows(world, SERIES_SAMPLES, samples, COUNT_OF(samples));
}

static void contention_leads_and_holders_share_the_spin(void **state) {
    CLEANUP(world_deinit) struct world world = make_world(*state);
    add_usual_rows(&world);
    CLEANUP(waits_deinit) struct waits waits = {0};
    struct key_list keys = waits_usual_keys();
    assert_succeeds(waits_init(&waits, look(&world, NULL), &keys));
    static const struct wait_group expected[] = {
        {.count = 3, 30 * NS_PER_MS, 3 * NS_PER_MS, .site = WAITER, FIRST_HOLDER},
        {.count = 4, 10 * NS_PER_MS, NS_PER_MS, .site = WAITER, SECOND_HOLDER},
        {.count = 1, 500 * NS_PER_MS, .site = MAIN},
        {.count = 1, 900 * NS_PER_MS, .site = MAIN},
    };
    assert_int_equal(waits.groups.count, COUNT_OF(expected));
    for (size_t i = 0; i < MIN(waits.groups.count, COUNT_OF(expected)); i++) {
        const struct wait_group *group = &waits.groups.items[i];
        assert_int_equal(group->count, expected[i].count);
        assert_int_equal(group->wait_ns, expected[i].wait_ns);
        assert_int_equal(group->spin_ns, expected[i].spin_ns);
        assert_int_equal(group->site, expected[i].site);
        assert_int_equal(group->holder_site, expected[i].holder_site);
    }
}

static void assert_selects(struct world *world, const char *filter, uint64_t wait_ms,
                           uint64_t count) {
    CLEANUP(waits_deinit) struct waits waits = {0};
    struct key_list keys = waits_usual_keys();
    assert_succeeds(waits_init(&waits, look(world, filter), &keys));
    assert_int_equal(waits.sum.wait_ns, wait_ms * NS_PER_MS);
    assert_int_equal(waits.sum.count, count);
}

static void filters_select_waits_and_time_cuts_them(void **state) {
    CLEANUP(world_deinit) struct world world = make_world(*state);
    add_usual_rows(&world);
    assert_selects(&world, "sync-object=lock", 40, 7);
    assert_selects(&world, "sync-object!=Mutex", 1400, 2);
    assert_selects(&world, "function=waiter", 40, 7);
    assert_selects(&world, "function!=waiter", 1400, 2);
    assert_selects(&world, "holder=first", 30, 3);
    assert_selects(&world, "region=loop", 10, 4);
    assert_selects(&world, "cpuid=3", 1440, 9);
    world.selection.from_ns = 15 * NS_PER_MS;
    world.selection.to_ns = 104 * NS_PER_MS;
    assert_selects(&world, NULL, 89 + 89 + 5 + 4, 1);
    world.selection.from_ns = 800 * NS_PER_MS;
    world.selection.to_ns = 0;
    assert_selects(&world, NULL, 100, 0);
}

static uint32_t pick(uint64_t *seed, size_t limit) {
    return 1 + (uint32_t)random_below(seed, limit - 1);
}

static void add_random_rows(struct world *world, uint64_t *seed) {
    struct result *result = world->result;
    for (size_t i = 0; i < 30; i++)
        vector_push(&result->stacks, (struct result_stack){pick(seed, result->stacks.count),
                                                           pick(seed, CODE_LIMIT)});
    for (enum series series = SERIES_SAMPLES; series <= SERIES_WAITS; series++) {
        struct sample rows[12];
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            rows[i] = (struct sample){0, pick(seed, series ? MS : 100), pick(seed, THREADS),
                                      pick(seed, result->stacks.count),
                                      .object = (uint32_t)random_below(seed, 3)};
        add_rows(world, series, rows, COUNT_OF(rows));
    }
}

/* A sum over a walk's rows in which their paths matter, and their order does not. */
struct digest {
    int measure; /* or -1 for the rows' own times */
    uint64_t paths[64], sum;
};

static int compare_functions(const void *left, const void *right, void *context) {
    (void)context;
    return COMPARE(((const struct call_row *)left)->function,
                   ((const struct call_row *)right)->function);
}

static bool digest_row(const struct call_row *row, void *context) {
    struct digest *digest = context;
    struct amounts amounts = digest->measure < 0 ? (struct amounts){row->self_ns, row->total_ns}
                                                 : row->amounts.of[digest->measure];
    uint64_t path = digest->paths[row->depth + 1] = digest->paths[row->depth] * 31 + row->function;
    /* A chain of callers is listed only where it has self time. */
    digest->sum += amounts.self_ns ? path * (amounts.self_ns + 1009 * amounts.total_ns) : 0;
    return true;
}

static uint64_t digest_tree(const struct call_tree *tree, int measure) {
    struct digest digest = {measure};
    call_tree_walk(tree, &(struct call_walk){0, compare_functions, digest_row, &digest});
    CLEANUP(call_graph_deinit) struct call_graph graph;
    call_graph_init(&graph, tree);
    for (size_t i = 0; i < graph.edges.count; i++) {
        const struct call_edge *edge = &graph.edges.items[i];
        struct amounts amounts =
            measure < 0 ? edge->times : amount_table_row(&graph.edge_amounts, i)[measure];
        digest.sum += (edge->caller * 17 + edge->callee) * (amounts.self_ns + 7 * amounts.total_ns);
    }
    bottom_up_walk(tree, &(struct call_walk){0, compare_functions, digest_row, &digest});
    return digest.sum;
}

static uint64_t digest_groups(const struct grouping *grouping, enum measure_id measure) {
    uint64_t sum = 0;
    VECTOR_FOR_EACH (group, &grouping->groups) {
        struct subject subject = grouping_subject(grouping, group);
        struct amounts amounts = grouping_amounts(grouping, group, measure);
        sum += (subject.site * 17 + subject.columns[SAMPLE_THREAD]) *
               (amounts.self_ns + 1009 * amounts.total_ns);
    }
    return sum;
}

static void measures_side_by_side_equal_each_alone(void **state) {
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++) {
        CLEANUP(world_deinit) struct world world = make_world(*state);
        add_random_rows(&world, &seed);
        struct profile *profile = look(&world, NULL);
        struct measure_list measures = measure_list_of(world.result);
        assert_int_equal(measures.count, 3);
        struct key_list keys = {{&key_table[KEY_FUNCTION], &key_table[KEY_THREAD]}, 1 + round % 2};
        CLEANUP(call_tree_deinit) struct call_tree tree = {0};
        CLEANUP(grouping_deinit) struct grouping grouping = {0};
        assert_succeeds(call_tree_init_measures(&tree, profile, &measures));
        assert_succeeds(grouping_init_measures(
            &grouping, profile, &keys, (struct grouping_part){GROUPING_SELF_AND_TOTAL}, &measures));
        for (size_t i = 0; i < measures.count; i++) {
            CLEANUP(call_tree_deinit) struct call_tree alone = {0};
            CLEANUP(grouping_deinit) struct grouping groups = {0};
            profile_set_measure(profile, measures.ids[i]);
            assert_succeeds(call_tree_init(&alone, profile, NULL));
            assert_succeeds(grouping_init(&groups, profile, &keys, GROUPING_SELF_AND_TOTAL));
            assert_int_equal(digest_tree(&tree, measures.ids[i]), digest_tree(&alone, -1));
            assert_int_equal(digest_groups(&grouping, measures.ids[i]),
                             digest_groups(&groups, MEASURE_CPU));
        }
    }
}

static int by_wait(const void *left, const void *right, void *context) {
    int order = COMPARE(grouping_amounts(context, right, MEASURE_WAIT).self_ns,
                        grouping_amounts(context, left, MEASURE_WAIT).self_ns);
    return order ? order : grouping_compare(left, right);
}

static void sort_by_wait(struct grouping *grouping) {
    qsort_r(grouping->groups.items, grouping->groups.count, sizeof(struct group), by_wait,
            grouping);
}

static void the_leaders_of_several_measures_are_those_of_all_groups(void **state) {
    size_t left_out = 0;
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++) {
        CLEANUP(world_deinit) struct world world = make_world(*state);
        add_random_rows(&world, &seed);
        struct profile *profile = look(&world, NULL);
        struct measure_list measures = measure_list_of(world.result);
        struct key_list keys = {{&key_table[KEY_FUNCTION], &key_table[KEY_THREAD]}, 2};
        CLEANUP(grouping_deinit) struct grouping all = {0};
        CLEANUP(grouping_deinit) struct grouping some = {0};
        struct grouping_part part = {GROUPING_SELF_AND_TOTAL, .compare = by_wait, .context = &some};
        assert_succeeds(grouping_init_measures(&all, profile, &keys, part, &measures));
        part.leaders = 1 + round % 4;
        part.is_by_self = round % 3;
        part.measure = MEASURE_WAIT;
        assert_succeeds(grouping_init_measures(&some, profile, &keys, part, &measures));
        assert_int_equal(some.count, all.groups.count);
        assert_true(some.groups.count >= part.leaders);
        left_out += some.count - some.groups.count;
        sort_by_wait(&all);
        sort_by_wait(&some);
        for (size_t i = 0; i < part.leaders; i++) {
            const struct group *expected = &all.groups.items[i], *found = &some.groups.items[i];
            assert_int_equal(grouping_compare(found, expected), 0);
            for (enum measure_id id = 0; id < MEASURE_COUNT; id++) {
                assert_int_equal(grouping_amounts(&some, found, id).self_ns,
                                 grouping_amounts(&all, expected, id).self_ns);
                assert_int_equal(grouping_amounts(&some, found, id).total_ns,
                                 grouping_amounts(&all, expected, id).total_ns);
            }
        }
    }
    assert_true(left_out > ROUNDS);
}

/* Each lock has one holder, so following holders either comes back or does not. */
static bool is_in_cycle(const uint32_t *awaited, const uint32_t *holders, uint32_t thread) {
    uint32_t reached = thread;
    for (size_t step = 0; step < THREADS; step++)
        if ((reached = holders[awaited[reached]]) == thread)
            return true;
    return false;
}

static void exactly_the_cycles_are_deadlocks(void **state) {
    size_t deadlocked = 0;
    for (uint64_t seed = 1, round = 0; round < ROUNDS; round++) {
        CLEANUP(world_deinit) struct world world = make_world(*state);
        uint32_t awaited[THREADS + 1] = {0}, holders[LAST_LOCK + 1] = {0};
        for (uint32_t thread = 1; thread <= THREADS; thread++)
            if ((awaited[thread] = (uint32_t)random_below(&seed, LAST_LOCK + 1)))
                add_rows(&world, SERIES_BLOCKED,
                         &(struct sample){.thread = thread, .object = awaited[thread]}, 1);
        for (uint32_t lock = LOCK; lock <= LAST_LOCK; lock++)
            if ((holders[lock] = (uint32_t)random_below(&seed, THREADS + 1)))
                add_rows(&world, SERIES_HELD,
                         &(struct sample){.thread = holders[lock], .object = lock}, 1);
        CLEANUP(deadlocks_deinit) struct deadlocks found = {0};
        assert_succeeds(deadlocks_init(&found, look(&world, "thread=101")));
        VECTOR_FOR_EACH (thread, &found.threads) {
            assert_int_equal(thread->cycle != 0, is_in_cycle(awaited, holders, thread->thread));
            assert_int_equal(thread->selected, thread->thread == 1);
            uint32_t holder = thread->holder ? found.held.items[thread->holder - 1].thread : 0;
            assert_int_equal(holder, holders[thread->object]);
            if (thread->cycle && thread < vector_last(&found.threads) &&
                thread[1].cycle == thread->cycle)
                assert_int_equal(holder, thread[1].thread);
            deadlocked += thread->cycle != 0;
        }
    }
    assert_true(deadlocked > ROUNDS / 4);
}

static void a_cycle_through_one_of_many_readers_is_found(void **state) {
    CLEANUP(world_deinit) struct world world = make_world(*state);
    static const struct sample blocked[] = {{.thread = 1, .object = LOCK},
                                            {.thread = 3, .object = PIPE},
                                            {.thread = 4, .object = OTHER_LOCK}};
    static const struct sample held[] = {{.thread = 2, .object = LOCK},
                                         {.thread = 3, .object = LOCK},
                                         {.thread = 4, .object = LOCK},
                                         {.thread = 1, .object = OTHER_LOCK}};
    add_rows(&world, SERIES_BLOCKED, blocked, COUNT_OF(blocked));
    add_rows(&world, SERIES_HELD, held, COUNT_OF(held));
    CLEANUP(deadlocks_deinit) struct deadlocks found = {0};
    assert_succeeds(deadlocks_init(&found, look(&world, NULL)));
    assert_int_equal(found.cycle_count, 1);
    assert_string_equal(deadlocks_describe(&world.result->arena, &found, found.threads.items),
                        "Thread 101 (thread) holds other_lock and has waited 0.000 s for lock, "
                        "which thread 104 holds.");
    assert_int_equal(found.threads.items[2].cycle, 0);
}

static uint64_t field_ns(json_t *event, const char *field) {
    return (uint64_t)(json_number_value(json_object_get(event, field)) * NS_PER_US + 0.5);
}

static void assert_nested(json_t *first, json_t *second) {
    if (!json_equal(json_object_get(first, "tid"), json_object_get(second, "tid")))
        return;
    uint64_t end_ns = field_ns(first, "ts") + field_ns(first, "dur"),
             begin_ns = field_ns(second, "ts");
    assert_true(begin_ns >= end_ns || (begin_ns >= field_ns(first, "ts") &&
                                       begin_ns + field_ns(second, "dur") <= end_ns));
}

static void a_trace_nests_whatever_overlaps_and_keeps_all_wait_time(void **state) {
    CLEANUP(world_deinit) struct world world = make_world(*state);
    vector_push(&world.result->tasks, (struct result_task){0, 1, "outer"});
    vector_push(&world.result->tasks, (struct result_task){1, 2, "inner"});
    result_set_fact(world.result, FACT_LAST_FRAME, "1");
    uint64_t seed = 1, wait_ns = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        struct sample row = {random_below(&seed, 200) * NS_PER_US, pick(&seed, 20000),
                             pick(&seed, 3), .task = (uint32_t)random_below(&seed, 3), .frame = 1};
        assert_succeeds(sample_block_add_runs(world.result, &row, 1));
        row.object = pick(&seed, REGION);
        row.count = 1;
        add_rows(&world, SERIES_WAITS, &row, 1);
        wait_ns += row.weight_ns;
    }
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_succeeds(trace_json_write(look(&world, NULL), out));
    fclose(out);
    json_t *document = json_loads(text, 0, NULL), *slices = json_array();
    assert_non_null(document);
    json_t *events = json_object_get(document, "traceEvents");
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (!json_object_get(event, "dur"))
            continue;
        for (size_t earlier = 0; earlier < json_array_size(slices); earlier++)
            assert_nested(json_array_get(slices, earlier), event);
        json_array_append(slices, event);
        if (strcmp(json_string_value(json_object_get(event, "cat")), "wait") == 0)
            wait_ns -= field_ns(event, "dur");
    }
    assert_int_equal(json_array_size(slices), 2 * ROUNDS);
    assert_int_equal(wait_ns, 0);
    json_decref(slices);
    json_decref(document);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(contention_leads_and_holders_share_the_spin),
        test_in_scratch(filters_select_waits_and_time_cuts_them),
        test_in_scratch(measures_side_by_side_equal_each_alone),
        test_in_scratch(the_leaders_of_several_measures_are_those_of_all_groups),
        test_in_scratch(exactly_the_cycles_are_deadlocks),
        test_in_scratch(a_cycle_through_one_of_many_readers_is_found),
        test_in_scratch(a_trace_nests_whatever_overlaps_and_keeps_all_wait_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
