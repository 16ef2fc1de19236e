/* A trace, from the journals of several parts to the cursors of one result. */
#include "finalize/finalize.h"
#include "store/journal_writer.h"
#include "store/trace_block.h"
#include "support.h"

#include <inttypes.h>
#include <string.h>

enum {
    PARTS = 3,
    EVENTS = 40000, /* more than two blocks */
    PART_DELAY_NS = 5000,
};

/* `stack` stands for the offset of its one frame. */
static struct trace_event next_event(uint64_t *seed, const struct trace_event *last) {
    struct trace_event event = {.bytes = random_below(seed, 3) << random_below(seed, 50),
                                .stack = 1 + (uint32_t)random_below(seed, 200),
                                .function = 1,
                                .peer = random_below(seed, 9) ? (uint32_t)random_below(seed, 4)
                                                              : TRACE_ANY,
                                .tag = (uint32_t)random_below(seed, 2) * INT32_MAX,
                                .request = (uint32_t)random_below(seed, 3),
                                .kind = (uint8_t)random_below(seed, TRACE_KIND_COUNT),
                                .continues = last->end_ns && !random_below(seed, 4)};
    event.begin_ns = event.continues ? last->begin_ns : last->end_ns + 1 + random_below(seed, 1000);
    event.end_ns = event.continues ? last->end_ns : event.begin_ns + random_below(seed, 100000);
    return event;
}

static void write_part(const char *directory, uint32_t part) {
    struct journal_writer *writer = NULL;
    assert_succeeds(journal_writer_create_part(directory, part + 1, &writer));
    journal_write_fact(writer, FACT_ORIGIN_UNIX_NS, "%" PRIu32, 1 + part * PART_DELAY_NS);
    journal_write_module(writer,
                         &(struct journal_module){1, MODULE_FILE, "/no/program", .file_size = 1});
    journal_write_thread(writer, &(struct journal_thread){1, 1, 10, 10, "main", "program"});
    journal_write_object(writer, &(struct journal_object){1, ROLE_MPI, MPI_KIND_SETUP, "MPI_Init"});
    journal_write_rank(writer, &(struct journal_rank){1, PARTS - 1 - part, PARTS});
    struct trace_event event = {0};
    for (uint64_t i = 0, seed = part; i < EVENTS; i++) {
        struct trace_event written = event = next_event(&seed, &event);
        if (i % 9000 == 1 && !event.continues)
            assert_succeeds(journal_flush(writer, &(struct journal_totals){0}));
        written.stack =
            journal_write_stack(writer, 1, &(frame_code){frame_make(1, event.stack)}, 1);
        journal_write_trace(writer, 1, &written);
    }
    /* A thread is written again when it ends, and keeps the blocks that it has by then. */
    journal_write_thread(
        writer, &(struct journal_thread){1, 1, 10, 10, "main", "program", .end_ns = event.end_ns});
    assert_succeeds(journal_flush(writer, &(struct journal_totals){event.end_ns, .final = true}));
    journal_writer_destroy(writer);
}

static void check_part(const struct result *result, uint32_t part) {
    const struct result_process *process =
        &result->processes.items[result->threads.items[part + 1].process];
    assert_int_equal(result->ranks.items[process->rank].number, PARTS - 1 - part);
    CLEANUP(trace_cursor_deinit) struct trace_cursor cursor;
    trace_cursor_init(&cursor, result, part + 1, 0);
    struct trace_event wanted = {0}, got;
    for (uint64_t i = 0, seed = part; i < EVENTS; i++) {
        wanted = next_event(&seed, &wanted);
        assert_true(trace_cursor_next(&cursor, &got));
        assert_int_equal(got.begin_ns, wanted.begin_ns + (uint64_t)part * PART_DELAY_NS);
        assert_int_equal(got.end_ns - got.begin_ns, wanted.end_ns - wanted.begin_ns);
        assert_int_equal(result->locations.items[result->stacks.items[got.stack].location].address,
                         wanted.stack);
        assert_string_equal(result->objects.items[got.function].name, "MPI_Init");
        assert_true(got.bytes == wanted.bytes && got.peer == wanted.peer && got.tag == wanted.tag &&
                    got.request == wanted.request && got.kind == wanted.kind &&
                    got.continues == wanted.continues);
    }
    assert_false(trace_cursor_next(&cursor, &got));
    assert_succeeds(trace_cursor_check(&cursor));
}

static void every_event_comes_back_on_the_jobs_clock(void **state) {
    for (uint32_t part = 0; part < PARTS; part++)
        write_part(*state, part);
    struct result *result = NULL;
    assert_succeeds(finalize_open(*state, &(struct finalize_options){0}, &result));
    result_destroy(result);
    assert_succeeds(result_load(*state, &result));
    assert_int_equal(result->modules.count, 2);
    assert_int_equal(result_number(result, FACT_ENDED_CLEANLY), 1);
    for (uint32_t part = 0; part < PARTS; part++)
        check_part(result, part);
    result_destroy(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {test_in_scratch(every_event_comes_back_on_the_jobs_clock)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
