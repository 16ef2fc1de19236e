/* Blocks and loops of hand-assembled code, and of random graphs. */
#include "loops/loop_forest.h"
#include "support.h"

#include <elf.h>

#define BASE 0x1000

struct analyzed {
    struct flow_graph graph;
    struct loop_forest forest;
};

static void analyzed_deinit(struct analyzed *code) {
    flow_graph_deinit(&code->graph);
    loop_forest_deinit(&code->forest);
}

static struct analyzed analyze(struct span bytes, const struct flow_table_entry *entries,
                               size_t entry_count) {
    struct analyzed code;
    flow_graph_init(&code.graph, &(struct flow_input){EM_X86_64, &(struct flow_piece){BASE, bytes},
                                                      1, entries, entry_count});
    loop_forest_init(&code.forest, &code.graph);
    return code;
}

/* -1 outside all loops. */
static int depth_at(const struct analyzed *code, uint64_t offset) {
    uint32_t block =
        code->graph.instructions.items[flow_graph_find(&code->graph, BASE + offset)].block;
    uint32_t loop = code->forest.innermost.items[block];
    return loop == FLOW_NONE ? -1 : (int)code->forest.loops.items[loop].depth;
}

static void loops_nest_and_padding_is_no_entry(void **state) {
    (void)state;
    /* 0: jmp 5; 2: nop; 3: jne 3; 5: jne 3; 7: ret */
    static const uint8_t bytes[] = {0xeb, 3, 0x90, 0x75, 0xfe, 0x75, 0xfc, 0xc3};
    CLEANUP(analyzed_deinit)
    struct analyzed code = analyze((struct span){bytes, sizeof bytes}, NULL, 0);
    assert_int_equal(code.forest.loops.count, 2);
    assert_false(code.forest.loops.items[0].is_irreducible);
    assert_true(depth_at(&code, 2) == -1 && depth_at(&code, 3) == 1 && depth_at(&code, 5) == 0 &&
                depth_at(&code, 7) == -1);
}

static void a_loop_with_two_entries_is_marked(void **state) {
    (void)state;
    /* 0: jne 3; 2: clc; 3: jne 2; 5: an invalid byte */
    static const uint8_t bytes[] = {0x75, 1, 0xf8, 0x75, 0xfd, 0x06};
    CLEANUP(analyzed_deinit)
    struct analyzed code = analyze((struct span){bytes, sizeof bytes}, NULL, 0);
    assert_int_equal(code.forest.loops.count, 1);
    assert_true(code.forest.loops.items[0].is_irreducible && code.graph.has_invalid_bytes);
}

static void a_loop_closes_through_its_jump_table(void **state) {
    (void)state;
    /* 0: jmp *0x2000(,%rax,8); 7: jmp 0; 9: ret */
    static const uint8_t bytes[] = {0xff, 0x24, 0xc5, 0, 0x20, 0, 0, 0xeb, 0xf7, 0xc3};
    static const struct flow_table_entry entries[] = {{0x2000, BASE + 7}, {0x2000, BASE + 9}};
    CLEANUP(analyzed_deinit)
    struct analyzed code = analyze((struct span){bytes, sizeof bytes}, entries, 2);
    assert_true(depth_at(&code, 7) == 0 && depth_at(&code, 9) == -1);
    CLEANUP(analyzed_deinit)
    struct analyzed blind = analyze((struct span){bytes, sizeof bytes}, NULL, 0);
    assert_true(!blind.forest.loops.count && blind.graph.blocks.items[0].has_unknown_exit);
}

static void outermost_loops_are_the_blocks_that_reach_each_other(void **state) {
    (void)state;
    enum {
        JUMPS = 24
    };
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        uint8_t bytes[2 * JUMPS];
        uint32_t reach[JUMPS]; /* a bit for each block */
        for (size_t i = 0; i < JUMPS; i++) {
            size_t target = random_below(&seed, 4) ? MIN(i + random_below(&seed, 3), JUMPS - 1)
                                                   : random_below(&seed, JUMPS);
            bool falls = random_below(&seed, 4);
            bytes[2 * i] = falls ? 0x75 : 0xeb;
            bytes[2 * i + 1] = (uint8_t)(2 * (target - i - 1));
            reach[i] = 1U << target | (falls && i + 1 < JUMPS ? 2U << i : 0);
        }
        for (size_t via = 0; via < JUMPS; via++)
            for (size_t i = 0; i < JUMPS; i++)
                reach[i] |= reach[i] >> via & 1 ? reach[via] : 0;
        CLEANUP(analyzed_deinit)
        struct analyzed code = analyze((struct span){bytes, sizeof bytes}, NULL, 0);
        for (uint32_t i = 0; i < JUMPS; i++) {
            uint32_t loop = code.forest.innermost.items[i];
            assert_int_equal(loop != FLOW_NONE, reach[i] >> i & 1);
            while (loop != FLOW_NONE && code.forest.loops.items[loop].depth)
                loop = code.forest.loops.items[loop].parent;
            for (uint32_t j = 0; loop != FLOW_NONE && j < JUMPS; j++)
                assert_int_equal(loop_holds(&code.forest, loop, j),
                                 reach[i] >> j & reach[j] >> i & 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_nest_and_padding_is_no_entry),
        cmocka_unit_test(a_loop_with_two_entries_is_marked),
        cmocka_unit_test(a_loop_closes_through_its_jump_table),
        cmocka_unit_test(outermost_loops_are_the_blocks_that_reach_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
