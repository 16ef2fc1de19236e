/* The query engine against a model that looks at every frame of every sample. */
#include "profile/bottom_up.h"
#include "profile/call_graph.h"
#include "profile/grouping.h"
#include "store/sample_block.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define ROUNDS 300
#define FUNCTIONS 9
#define SITES 30
#define STACKS 40 /* but a few models have MANY_STACKS */
#define MANY_STACKS 600
#define SAMPLES 120
#define THREADS 4
#define FRAME_LIMIT (STACKS * SITES)

struct model_sample {
    struct sample sample;
    struct subject frames[FRAME_LIMIT]; /* from the leaf to the root */
    uint32_t functions[FRAME_LIMIT];
    size_t depth;
};

struct model {
    struct result *result;
    struct selection selection;
    struct profile profile;
    /* The filters: 0 where there is none. */
    uint32_t function, other_function, excluded_thread, within;
    struct model_sample samples[SAMPLES]; /* the selected ones */
    size_t count;
    uint64_t total_ns;
};

static uint64_t random_state;

static uint32_t below(uint32_t limit) {
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(random_state >> 33) % limit;
}

static void make_tables(struct result *result) {
    for (uint32_t id = 1; id <= 2; id++) {
        vector_push(&result->modules, (struct result_module){"module"});
        vector_push(&result->files, (struct result_file){"file"});
        vector_push(&result->processes, (struct result_process){id, "process"});
    }
    for (uint32_t id = 1; id <= FUNCTIONS; id++)
        vector_push(
            &result->functions,
            (struct result_function){arena_format(&result->arena, "f%u", id), "", 1 + id % 2});
    for (uint32_t id = 1; id <= SITES; id++) {
        uint32_t function = id <= FUNCTIONS ? id : 1 + below(FUNCTIONS);
        uint32_t host = id > FUNCTIONS && below(2) ? below(id) : 0;
        vector_push(&result->sites, (struct result_site){function, below(3), below(3), host});
        vector_push(&result->locations, (struct result_location){1 + below(2), id, id});
    }
    uint32_t stacks = below(8) ? STACKS : MANY_STACKS;
    for (uint32_t id = 1; id <= stacks; id++)
        vector_push(&result->stacks, (struct result_stack){below(3) ? below(id) : below(MIN(id, 2)),
                                                           1 + below(SITES)});
    for (uint32_t id = 1; id <= THREADS; id++)
        vector_push(&result->threads, (struct result_thread){1 + id % 2, 100 + id, "thread"});
}

static uint32_t maybe_filter(struct model *model, const char *prefix, uint32_t limit) {
    if (below(4))
        return 0;
    uint32_t value = 1 + below(limit);
    vector_push(&model->selection.filters,
                arena_format(&model->result->arena, "%s%u", prefix, value));
    return value;
}

static void choose_selection(struct model *model) {
    model->selection.fold_inlined = below(2);
    model->selection.from_ns = below(3) ? 0 : 1000 * below(SAMPLES);
    model->selection.to_ns = below(3) ? 0 : 1000 * below(SAMPLES);
    model->function = maybe_filter(model, "function=f", FUNCTIONS);
    model->other_function = maybe_filter(model, "function=f", FUNCTIONS);
    model->excluded_thread = maybe_filter(model, "thread!=10", THREADS);
    model->within = maybe_filter(model, "within=f", FUNCTIONS);
}

static void add_if_selected(struct model *model, struct sample sample) {
    const struct result *result = model->result;
    struct model_sample *entry = &model->samples[model->count];
    entry->sample = sample;
    entry->depth = 0;
    bool within = !model->within;
    for (uint32_t stack = sample.stack; stack; stack = result->stacks.items[stack].parent) {
        uint32_t location = result->stacks.items[stack].location;
        for (uint32_t site = result->locations.items[location].site; site;
             site = result->sites.items[site].host) {
            if (model->selection.fold_inlined && result->sites.items[site].host)
                continue;
            entry->frames[entry->depth] = (struct subject){
                location, site, {[SAMPLE_THREAD] = sample.thread, [SAMPLE_CPU] = sample.cpu}};
            entry->functions[entry->depth] = result->sites.items[site].function;
            within |= entry->functions[entry->depth++] == model->within;
        }
    }
    uint32_t leaf = entry->functions[0];
    if (within && sample.thread != model->excluded_thread &&
        (!(model->function || model->other_function) || leaf == model->function ||
         leaf == model->other_function) &&
        sample.time_ns >= model->selection.from_ns &&
        (!model->selection.to_ns || sample.time_ns < model->selection.to_ns)) {
        model->count++;
        model->total_ns += sample.weight_ns;
    }
}

static void for_random_models(void (*check)(struct model *model)) {
    char directory[] = "/tmp/sonde-test-XXXXXX";
    assert_non_null(mkdtemp(directory));
    size_t selected = 0;
    for (random_state = 1; selected < ROUNDS * SAMPLES / 4;) {
        AUTO_FREE struct model *model = memory_allocate(1, sizeof(*model));
        assert_null(result_create(directory, &model->result));
        make_tables(model->result);
        choose_selection(model);
        uint32_t stacks = (uint32_t)model->result->stacks.count - 1;
        struct sample samples[SAMPLES];
        for (uint32_t i = 0; i < SAMPLES; i++) {
            samples[i] = (struct sample){UINT64_C(1000) * (i + below(5)), 1 + below(UINT32_MAX),
                                         1 + below(THREADS), 1 + below(stacks), below(3)};
            add_if_selected(model, samples[i]);
        }
        for (size_t start = 0; start < SAMPLES; start += SAMPLES / 4)
            assert_null(
                sample_block_add(model->result, SERIES_SAMPLES, samples + start, SAMPLES / 4));
        result_seal(model->result);
        assert_null(profile_init(&model->profile, model->result, &model->selection));
        check(model);
        selected += model->count;
        profile_deinit(&model->profile);
        vector_deinit(&model->selection.filters);
        result_destroy(model->result);
    }
    assert_int_equal(rmdir(directory), 0);
}

static bool same_group(const struct model *model, const struct key_list *keys,
                       const struct subject *left, const struct subject *right) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->identify(&model->profile, left) !=
            keys->keys[i]->identify(&model->profile, right))
            return false;
    return true;
}

static void check_grouping(struct model *model) {
    struct key_list keys = {0};
    while (!keys.count)
        for (size_t id = 0; id < KEY_COUNT; id++)
            if (!below(5))
                keys.keys[keys.count++] = &key_table[id];
    enum grouping_times times = below(4) ? GROUPING_SELF_AND_TOTAL : GROUPING_SELF;
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    assert_null(grouping_init(&grouping, &model->profile, &keys, times));
    assert_int_equal(grouping.total_ns, model->total_ns);
    uint64_t sum_ns = 0;
    /* The model has no code, and what is outside loops and blocks has no total of its own. */
    bool only_leaves = times == GROUPING_SELF || key_list_has(&keys, KEY_LOOP) ||
                       key_list_has(&keys, KEY_BASIC_BLOCK);
    size_t frames_met = 0;
    size_t frames = 0;
    VECTOR_FOR_EACH (group, &grouping.groups) {
        struct subject subject = grouping_subject(&grouping, group);
        struct amounts expected = {0};
        frames = 0;
        for (struct model_sample *at = model->samples; at < model->samples + model->count; at++) {
            size_t matches = 0;
            for (size_t i = 0; i < (only_leaves ? 1 : at->depth); i++, frames++)
                matches += same_group(model, &keys, &subject, &at->frames[i]);
            expected.self_ns +=
                same_group(model, &keys, &subject, at->frames) * at->sample.weight_ns;
            expected.total_ns += matches ? at->sample.weight_ns : 0;
            frames_met += matches;
        }
        assert_int_equal(group->self_ns, expected.self_ns);
        assert_int_equal(group->total_ns, expected.total_ns);
        sum_ns += group->self_ns;
    }
    assert_int_equal(sum_ns, model->total_ns);
    assert_int_equal(frames_met, frames);
}

static uint32_t function_of(const struct model *model, const struct grouping *grouping,
                            const struct group *group) {
    return model->result->sites.items[grouping_subject(grouping, group).site].function;
}

/* A part against the whole grouping, which check_grouping holds to the model. */
static void check_part(struct model *model) {
    struct key_list keys = {{&key_table[KEY_FUNCTION]}, 1};
    for (size_t id = KEY_FUNCTION + 1; id < KEY_COUNT; id++)
        if (!below(5))
            keys.keys[keys.count++] = &key_table[id];
    struct grouping_part part = {below(4) ? GROUPING_SELF_AND_TOTAL : GROUPING_SELF};
    part.leaders = below(12);
    part.function = below(2) ? 0 : 1 + below(FUNCTIONS);
    CLEANUP(grouping_deinit) struct grouping whole = {0};
    CLEANUP(grouping_deinit) struct grouping some = {0};
    assert_null(grouping_init(&whole, &model->profile, &keys, part.times));
    assert_null(grouping_init_part(&some, &model->profile, &keys, part));
    assert_int_equal(whole.count, whole.groups.count);
    assert_int_equal(some.total_ns, model->total_ns);
    vector_sort(&whole.groups, grouping_compare);
    vector_sort(&some.groups, grouping_compare);
    size_t count = 0;
    VECTOR_FOR_EACH (expected, &whole.groups) {
        if (part.function && function_of(model, &whole, expected) != part.function)
            continue;
        if (count++ >= part.leaders && part.leaders)
            continue;
        assert_true(count <= some.groups.count);
        const struct group *group = &some.groups.items[count - 1];
        assert_int_equal(group->self_ns, expected->self_ns);
        assert_int_equal(group->total_ns, expected->total_ns);
        assert_int_equal(group->sample_class, expected->sample_class);
        assert_int_equal(function_of(model, &some, group), function_of(model, &whole, expected));
    }
    assert_int_equal(some.count, count);
}

struct tree_check {
    const struct model *model;
    uint32_t path[FRAME_LIMIT];
    uint64_t sum_ns; /* of self time in top-down; of self time times depth in bottom-up */
};

static int by_function(const void *left, const void *right, void *context) {
    (void)context;
    return COMPARE(((const struct call_row *)left)->function,
                   ((const struct call_row *)right)->function);
}

static bool check_top_down_row(const struct call_row *row, void *context) {
    struct tree_check *check = context;
    check->path[row->depth] = row->function;
    struct amounts expected = {0};
    for (size_t i = 0; i < check->model->count; i++) {
        const struct model_sample *at = &check->model->samples[i];
        bool matches = at->depth > row->depth;
        for (size_t depth = 0; matches && depth <= row->depth; depth++)
            matches = at->functions[at->depth - 1 - depth] == check->path[depth];
        expected.total_ns += matches ? at->sample.weight_ns : 0;
        expected.self_ns += matches && at->depth == row->depth + 1 ? at->sample.weight_ns : 0;
    }
    assert_int_equal(row->self_ns, expected.self_ns);
    assert_int_equal(row->total_ns, expected.total_ns);
    check->sum_ns += row->self_ns;
    return true;
}

static bool check_bottom_up_row(const struct call_row *row, void *context) {
    struct tree_check *check = context;
    check->path[row->depth] = row->function;
    struct amounts expected = {0};
    for (size_t i = 0; i < check->model->count; i++) {
        const struct model_sample *at = &check->model->samples[i];
        size_t innermost = 0;
        while (innermost < at->depth && at->functions[innermost] != check->path[0])
            innermost++;
        if (innermost + row->depth >= at->depth || memcmp(at->functions + innermost, check->path,
                                                          (row->depth + 1) * sizeof(uint32_t)) != 0)
            continue;
        expected.total_ns += at->sample.weight_ns;
        expected.self_ns += innermost ? 0 : at->sample.weight_ns;
    }
    assert_int_equal(row->self_ns, expected.self_ns);
    assert_int_equal(row->total_ns, expected.total_ns);
    check->sum_ns += row->self_ns;
    return true;
}

static void check_trees(struct model *model) {
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    assert_null(call_tree_init(&tree, &model->profile, NULL));
    struct tree_check check = {model};
    call_tree_walk(&tree, &(struct call_walk){0, by_function, check_top_down_row, &check});
    assert_int_equal(check.sum_ns, model->total_ns);

    check.sum_ns = 0;
    bottom_up_walk(&tree, &(struct call_walk){0, by_function, check_bottom_up_row, &check});
    for (size_t i = 0; i < model->count; i++)
        check.sum_ns -= model->samples[i].depth * model->samples[i].sample.weight_ns;
    assert_int_equal(check.sum_ns, 0);
}

/* Caller 0 stands for any caller, or none. */
static struct amounts model_call(const struct model *model, uint32_t caller, uint32_t callee) {
    struct amounts times = {0};
    for (const struct model_sample *at = model->samples; at < model->samples + model->count; at++) {
        for (size_t i = 0; i < at->depth; i++) {
            if (at->functions[i] == callee &&
                (!caller || (i + 1 < at->depth && at->functions[i + 1] == caller))) {
                times.self_ns += i ? 0 : at->sample.weight_ns;
                times.total_ns += at->sample.weight_ns;
                break;
            }
        }
    }
    return times;
}

static void check_graph(struct model *model) {
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    assert_null(call_tree_init(&tree, &model->profile, NULL));
    CLEANUP(call_graph_deinit) struct call_graph graph = {0};
    call_graph_init(&graph, &tree);
    for (uint32_t callee = 1; callee <= FUNCTIONS; callee++) {
        struct amounts found[FUNCTIONS + 1] = {graph.functions[callee]};
        VECTOR_FOR_EACH (edge, &graph.edges)
            if (edge->callee == callee)
                found[edge->caller] = edge->times;
        for (uint32_t caller = 0; caller <= FUNCTIONS; caller++) {
            struct amounts expected = model_call(model, caller, callee);
            assert_int_equal(found[caller].self_ns, expected.self_ns);
            assert_int_equal(found[caller].total_ns, expected.total_ns);
        }
    }
}

static void groups_match_the_model(void **state) {
    (void)state;
    for_random_models(check_grouping);
}

static void parts_match_the_whole_grouping(void **state) {
    (void)state;
    for_random_models(check_part);
}

static void trees_match_the_model(void **state) {
    (void)state;
    for_random_models(check_trees);
}

static void call_graph_matches_the_model(void **state) {
    (void)state;
    for_random_models(check_graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_match_the_model),
        cmocka_unit_test(parts_match_the_whole_grouping),
        cmocka_unit_test(trees_match_the_model),
        cmocka_unit_test(call_graph_matches_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
