/* Rows of every series, with their objects, from the journal's writer to the blocks of a result. */
#include "finalize/finalize.h"
#include "store/journal_writer.h"
#include "store/sample_block.h"
#include "support.h"

enum {
    CHUNKS = 150, /* past two checkpoints */
    OBJECTS = 3
};

static const char *const labels[] = {"", "first", "second", "third"};

static void write_journal(const char *directory) {
    struct journal_writer *writer = NULL;
    assert_succeeds(journal_writer_create(directory, &writer));
    journal_write_module(writer, &(struct journal_module){1, MODULE_ANONYMOUS});
    journal_write_thread(writer, &(struct journal_thread){1, 1, 10, 10, "main", "program"});
    for (uint32_t id = 1; id <= OBJECTS; id++)
        journal_write_object(
            writer, &(struct journal_object){id, ROLE_LOCK, "Mutex", labels[id], .thread = 1});
    for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
        frame_code waiter = frame_make(1, chunk), holder = frame_make(1, chunk + 1000);
        struct sample row = {chunk * UINT64_C(1000), chunk + 1, 1,
                             .object = OBJECTS - chunk % OBJECTS, .count = chunk};
        row.stack = journal_write_stack(writer, 1, &waiter, 1);
        row.holder = journal_write_stack(writer, 1, &holder, 1);
        journal_write_row(writer, SERIES_WAITS, &row);
        journal_write_row(writer, SERIES_CONCURRENCY,
                          &(struct sample){.weight_ns = 5, .value = chunk});
        assert_succeeds(journal_flush(writer, &(struct journal_totals){.time_ns = chunk}));
    }
    journal_writer_destroy(writer);
}

static void read_series(const struct result *result, enum series series,
                        uint32_t columns[SAMPLE_COLUMN_COUNT][CHUNKS]) {
    size_t found = 0;
    VECTOR_FOR_EACH (block, &result->blocks) {
        if (block->series != series)
            continue;
        found++;
        assert_int_equal(block->count, CHUNKS);
        for (enum sample_column column = 0; column < SAMPLE_COLUMN_COUNT; column++)
            assert_succeeds(sample_block_read(result, block, column, columns[column]));
    }
    assert_int_equal(found, 1);
}

static uint64_t leaf_address(const struct result *result, uint32_t stack) {
    return result->locations.items[result->stacks.items[stack].location].address;
}

static void rows_keep_their_fields_across_checkpoints(void **state) {
    const char *directory = *state;
    write_journal(directory);
    struct result *result = NULL;
    assert_succeeds(finalize_open(directory, &(struct finalize_options){0}, &result));
    result_destroy(result);
    assert_succeeds(result_load(directory, &result));
    assert_int_equal(result->objects.count, OBJECTS + 1);
    assert_false(sample_block_has_series(result, SERIES_SAMPLES));
    static uint32_t waits[SAMPLE_COLUMN_COUNT][CHUNKS], levels[SAMPLE_COLUMN_COUNT][CHUNKS];
    read_series(result, SERIES_WAITS, waits);
    read_series(result, SERIES_CONCURRENCY, levels);
    for (uint32_t i = 0; i < CHUNKS; i++) {
        assert_int_equal(waits[SAMPLE_TIME][i], i);
        assert_int_equal(waits[SAMPLE_WEIGHT][i], i + 1);
        assert_int_equal(waits[SAMPLE_COUNT][i], i);
        assert_int_equal(leaf_address(result, waits[SAMPLE_STACK][i]), i);
        assert_int_equal(leaf_address(result, waits[SAMPLE_HOLDER][i]), i + 1000);
        assert_string_equal(result->objects.items[waits[SAMPLE_OBJECT][i]].name,
                            labels[OBJECTS - i % OBJECTS]);
        assert_int_equal(levels[SAMPLE_VALUE][i], i);
        assert_int_equal(
            levels[SAMPLE_THREAD][i] | levels[SAMPLE_STACK][i] | levels[SAMPLE_OBJECT][i], 0);
    }
    result_destroy(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {test_in_scratch(rows_keep_their_fields_across_checkpoints)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
