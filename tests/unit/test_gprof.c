#include "analysis/gprof_graph.h"
#include "import/gmon_file.h"
#include "support.h"

#include <math.h>
#include <string.h>

enum {
    FUNCTIONS = 12
};

static void make_random_graph(struct gprof_graph *graph, uint64_t *seed,
                              bool reaches[][FUNCTIONS + 1]) {
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        uint32_t id = gprof_graph_add_function(graph, "f", "f");
        graph->nodes.items[id].self = (double)random_below(seed, 100);
    }
    for (uint64_t arcs = random_below(seed, 30); arcs; arcs--) {
        struct gprof_arc arc = {.calls = 1 + random_below(seed, 9)};
        arc.caller = 1 + (uint32_t)random_below(seed, FUNCTIONS);
        arc.callee = 1 + (uint32_t)random_below(seed, FUNCTIONS);
        gprof_graph_add_arc(graph, arc);
        reaches[arc.caller][arc.callee] = true;
    }
    for (size_t via = 1; via <= FUNCTIONS; via++)
        for (size_t from = 1; from <= FUNCTIONS; from++)
            for (size_t to = 1; to <= FUNCTIONS; to++)
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
    gprof_graph_finish(graph);
}

static void cycles_are_mutual_reach_and_roots_get_all_time(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        CLEANUP(gprof_graph_deinit) struct gprof_graph graph;
        gprof_graph_init(&graph);
        bool reaches[FUNCTIONS + 1][FUNCTIONS + 1] = {0};
        make_random_graph(&graph, &seed, reaches);
        for (uint32_t a = 1; a <= FUNCTIONS; a++)
            for (uint32_t b = 1; b < a; b++)
                assert_int_equal(gprof_graph_unit(&graph, a) == gprof_graph_unit(&graph, b),
                                 reaches[a][b] && reaches[b][a]);
        double at_roots = 0;
        VECTOR_FOR_EACH (node, &graph.nodes)
            at_roots += node->cycle || node->calls ? 0 : node->self + node->children;
        assert_true(fabs(at_roots - graph.whole) < 1e-6);
    }
}

static void a_long_circle_needs_no_deep_stack(void **state) {
    (void)state;
    const uint32_t length = 300000;
    CLEANUP(gprof_graph_deinit) struct gprof_graph graph;
    gprof_graph_init(&graph);
    for (uint32_t i = 0; i < length; i++)
        gprof_graph_add_function(&graph, "f", "f");
    for (uint32_t id = 1; id <= length; id++)
        gprof_graph_add_arc(&graph, (struct gprof_arc){id, id % length + 1, 1});
    gprof_graph_finish(&graph);
    assert_int_equal(gprof_graph_unit(&graph, 1)->inner_calls, length);
}

static void make_file(struct buffer *file, uint8_t word_size) {
    CLEANUP(gmon_deinit) struct gmon gmon = {.word_size = word_size, .rate_hz = 100};
    struct gmon_histogram histogram = {0x1000, 0x1020};
    for (uint64_t bin = 0; bin < 8; bin++)
        vector_push(&histogram.bins, bin * 10000);
    vector_push(&gmon.histograms, histogram);
    vector_push(&gmon.arcs, (struct gmon_arc){0x1000, 0x1010, UINT64_C(5000000000)});
    gmon_encode(&gmon, file);
}

/* From a copy of the exact size, so that a sanitizer sees a read past the end. */
static bool is_accepted(struct gmon *gmon, const uint8_t *bytes, size_t size) {
    AUTO_FREE uint8_t *copy = memory_allocate(size, 1);
    memcpy(copy, bytes, size);
    struct error *error = gmon_add(gmon, (struct span){copy, size});
    bool accepted = !error;
    assert_true(accepted || strstr(error->message, "offset"));
    error_destroy(error);
    return accepted;
}

static void a_file_is_whole_only_at_the_end_of_a_record(void **state) {
    (void)state;
    for (uint8_t word_size = 4; word_size <= 8; word_size += 4) {
        CLEANUP(buffer_deinit) struct buffer file = {0};
        make_file(&file, word_size);
        size_t accepted = 0;
        for (size_t size = 1; size < file.size; size++) {
            CLEANUP(gmon_deinit) struct gmon part = {.word_size = word_size};
            accepted += is_accepted(&part, file.bytes, size);
        }
        assert_int_equal(accepted, 3); /* the histogram and the arc take two records each */
        CLEANUP(gmon_deinit) struct gmon whole = {.word_size = word_size};
        assert_true(is_accepted(&whole, file.bytes, file.size));
        assert_int_equal(whole.histograms.items[0].bins.items[7], 70000);
        assert_int_equal(whole.arcs.items[0].calls, UINT64_C(5000000000));
    }
}

static void any_changed_byte_is_read_or_refused_with_its_offset(void **state) {
    (void)state;
    CLEANUP(buffer_deinit) struct buffer file = {0};
    make_file(&file, 8);
    size_t refused = 0;
    for (size_t offset = 0; offset < file.size; offset++) {
        for (int step = 0; step < 256; step++) {
            file.bytes[offset]++;
            CLEANUP(gmon_deinit) struct gmon gmon = {.word_size = 8};
            refused += !is_accepted(&gmon, file.bytes, file.size);
        }
    }
    assert_true(refused >= (size_t)8 * 255);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycles_are_mutual_reach_and_roots_get_all_time),
        cmocka_unit_test(a_long_circle_needs_no_deep_stack),
        cmocka_unit_test(a_file_is_whole_only_at_the_end_of_a_record),
        cmocka_unit_test(any_changed_byte_is_read_or_refused_with_its_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
