#include "base/file.h"
#include "base/vector.h"
#include "store/journal_format.h"
#include "store/journal_reader.h"
#include "store/journal_writer.h"
#include "store/result_directory.h"
#include "support.h"

#include <signal.h>
#include <sys/resource.h>
#include <zstd.h>

enum {
    CHUNKS = 140,
    SAMPLES_PER_CHUNK = 12,
    SAMPLES = CHUNKS * SAMPLES_PER_CHUNK,
    DEPTH = 6
};

/* Sample N is at N microseconds, and its stack follows from N. */
static size_t stack_of(uint64_t number, frame_code frames[DEPTH]) {
    uint64_t seed = number % 97;
    size_t depth = 1 + random_below(&seed, DEPTH);
    for (size_t i = 0; i < depth; i++)
        frames[i] = frame_make(1, 4096 + random_below(&seed, 5));
    return depth;
}

static struct journal_writer *start_journal(const char *directory) {
    struct journal_writer *writer = NULL;
    assert_succeeds(journal_writer_create(directory, &writer));
    journal_write_module(writer, &(struct journal_module){1, MODULE_FILE, "/bin/program"});
    journal_write_thread(writer, &(struct journal_thread){1, 1, 10, 10, "main", "program"});
    return writer;
}

static struct error *write_chunk(struct journal_writer *writer, uint64_t chunk) {
    for (uint64_t i = chunk * SAMPLES_PER_CHUNK; i < (chunk + 1) * SAMPLES_PER_CHUNK; i++) {
        frame_code frames[DEPTH];
        size_t depth = stack_of(i, frames);
        journal_write_sample(writer, (struct sample){i * 1000, (uint32_t)i + 7, 1, 0, i % 3},
                             frames, depth);
    }
    return journal_flush(writer, &(struct journal_totals){.time_ns = chunk});
}

struct reading {
    u64_vector frames, stacks; /* by id less one; a stack is its parent and its location */
    size_t exact, damaged, last_exact;
    struct journal_status status;
};

static void on_fact(void *context, const char *key, const char *value) {
    (void)context, (void)key, (void)value;
}
static void on_note(void *context, const char *text) {
    (void)context, (void)text;
}
static void on_module(void *context, const struct journal_module *module) {
    (void)context;
    assert_string_equal(module->path, "/bin/program");
}
static void on_thread(void *context, const struct journal_thread *thread) {
    (void)context;
    assert_int_equal(thread->id, 1);
}
static void on_totals(void *context, const struct journal_totals *totals) {
    (void)context;
    assert_in_range(totals->time_ns, 0, CHUNKS);
}

static void on_location(void *context, uint32_t id, frame_code frame) {
    struct reading *reading = context;
    vector_push(&reading->frames, frame);
    assert_int_equal(id, reading->frames.count);
}

static void on_stack(void *context, uint32_t id, uint32_t parent, uint32_t location) {
    struct reading *reading = context;
    vector_push(&reading->stacks, (uint64_t)parent << 32 | location);
    assert_int_equal(id, reading->stacks.count);
    assert_true(parent < id && location && location <= reading->frames.count);
}

/* A sample's stack is the true one, or the true one up to a [damaged] frame. Never another. */
static void on_samples(void *context, const struct sample *samples, size_t count) {
    struct reading *reading = context;
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        uint64_t number = sample->time_ns / 1000;
        assert_int_equal(sample->weight_ns, number + 7);
        assert_int_equal(sample->cpu, number % 3);
        frame_code expected[DEPTH];
        size_t depth = stack_of(number, expected), level = 0;
        bool damaged = false;
        for (uint64_t stack = sample->stack; stack && !damaged; level++) {
            uint64_t node = reading->stacks.items[stack - 1];
            frame_code frame = reading->frames.items[(uint32_t)node - 1];
            damaged = frame == frame_make(0, MARKER_DAMAGED);
            assert_true(level < depth && (damaged || frame == expected[level]));
            stack = node >> 32;
        }
        assert_true(damaged || level == depth);
        *(damaged ? &reading->damaged : &reading->exact) += 1;
        reading->last_exact = damaged ? reading->last_exact : number;
    }
}

static struct reading read_journal(const char *directory) {
    struct reading reading = {0};
    struct journal_visitor visitor = {&reading,    on_fact,  on_note,    on_module, on_thread,
                                      on_location, on_stack, on_samples, on_totals};
    struct journal_reader *reader = NULL;
    assert_succeeds(journal_reader_create(directory, &visitor, &reader));
    while (journal_read_chunk(reader))
        continue;
    reading.status = journal_reader_status(reader);
    journal_reader_destroy(reader);
    vector_deinit(&reading.frames);
    vector_deinit(&reading.stacks);
    return reading;
}

static struct buffer write_whole(const char *directory) {
    struct journal_writer *writer = start_journal(directory);
    for (uint64_t chunk = 0; chunk < CHUNKS; chunk++)
        assert_succeeds(write_chunk(writer, chunk));
    assert_true(read_journal(directory).status.being_written);
    journal_writer_destroy(writer);
    struct buffer bytes = {0};
    AUTO_FREE char *path = memory_format("%s/" RESULT_JOURNAL_NAME, directory);
    assert_true(file_read(path, SIZE_MAX, &bytes));
    return bytes;
}

static struct reading read_as(const char *directory, const uint8_t *bytes, size_t size) {
    AUTO_FREE char *path = memory_format("%s/" RESULT_JOURNAL_NAME, directory);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return read_journal(directory);
}

static void everything_comes_back_across_checkpoints(void **state) {
    CLEANUP(buffer_deinit) struct buffer bytes = write_whole(*state);
    struct reading reading = read_journal(*state);
    assert_int_equal(reading.exact, SAMPLES);
    assert_int_equal(reading.status.offset, bytes.size);
    assert_false(reading.status.damaged_bytes || reading.status.being_written);
}

static void a_torn_tail_costs_one_chunk(void **state) {
    CLEANUP(buffer_deinit) struct buffer bytes = write_whole(*state);
    for (size_t cut = 1; cut < 60; cut++) {
        struct reading reading = read_as(*state, bytes.bytes, bytes.size - cut);
        assert_int_equal(reading.exact, SAMPLES - SAMPLES_PER_CHUNK);
        assert_true(reading.status.offset < reading.status.size);
    }
}

static void damage_ends_at_the_next_checkpoint(void **state) {
    CLEANUP(buffer_deinit) struct buffer bytes = write_whole(*state);
    for (uint64_t seed = 3, round = 0; round < 200; round++) {
        size_t offset = random_below(&seed, bytes.size * 3 / 4);
        uint8_t flip = (uint8_t)(1 << random_below(&seed, 8));
        bytes.bytes[offset] ^= flip;
        struct reading reading = read_as(*state, bytes.bytes, bytes.size);
        bytes.bytes[offset] ^= flip;
        assert_int_equal(reading.exact + reading.damaged, SAMPLES - SAMPLES_PER_CHUNK);
        assert_true(reading.exact >= SAMPLES - 64 * SAMPLES_PER_CHUNK);
        assert_int_equal(reading.last_exact, SAMPLES - 1);
        assert_true(reading.status.damaged_bytes && reading.status.first_damage_offset <= offset);
    }
}

static void a_failed_write_costs_its_own_chunk(void **state) {
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    struct journal_writer *writer = start_journal(*state);
    for (uint64_t chunk = 0; chunk < CHUNKS; chunk++) {
        bool fails = chunk % 4 == 0;
        struct rlimit limit = {journal_writer_size(writer) + chunk / 2, usual.rlim_max};
        setrlimit(RLIMIT_FSIZE, fails ? &limit : &usual);
        struct error *error = write_chunk(writer, chunk);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(error != NULL, fails);
        error_destroy(error);
    }
    journal_writer_destroy(writer);
    struct reading reading = read_journal(*state);
    assert_int_equal(reading.exact, SAMPLES * 3 / 4);
    assert_false(reading.damaged || reading.status.damaged_bytes);
}

static void a_record_of_too_many_rows_is_damage(void **state) {
    CLEANUP(buffer_deinit) struct buffer body = {0};
    buffer_put_uleb(&body, SERIES_WAITS);
    buffer_put_uleb(&body, RECORD_ROW_LIMIT + 1);
    buffer_put_uleb(&body, 1U << SAMPLE_TIME);
    AUTO_FREE uint8_t *times = memory_allocate(RECORD_ROW_LIMIT + 1, 1);
    buffer_put_span(&body, (struct span){times, RECORD_ROW_LIMIT + 1});
    CLEANUP(buffer_deinit) struct buffer records = {0};
    buffer_put_uleb(&records, RECORD_SAMPLES);
    buffer_put_span(&records, buffer_span(&body));

    static struct {
        struct chunk_header header;
        uint8_t stored[16384];
    } chunk = {{CHUNK_MAGIC, 1}};
    size_t size = ZSTD_compress(chunk.stored, sizeof chunk.stored, records.bytes, records.size, 1);
    assert_false(ZSTD_isError(size));
    chunk.header.stored_size = (uint32_t)size;
    chunk.header.raw_size = (uint32_t)records.size;
    chunk.header.payload_crc = chunk_crc(chunk.stored, size);
    chunk.header.header_crc = chunk_header_crc(&chunk.header);
    assert_true(
        read_as(*state, (uint8_t *)&chunk, sizeof chunk.header + size).status.damaged_bytes);
}

static void on_task(void *context, const struct journal_task *task) {
    assert_int_equal(task->parent, MIN(task->id, TASK_DEPTH_LIMIT) - 1);
    ++*(size_t *)context;
}

static void tasks_past_the_depth_limit_are_siblings(void **state) {
    struct journal_writer *writer = NULL;
    assert_succeeds(journal_writer_create(*state, &writer));
    for (uint32_t id = 1; id <= 2 * TASK_DEPTH_LIMIT; id++) {
        AUTO_FREE char *name = memory_format("%u", id);
        journal_write_task(writer, &(struct journal_task){id, id - 1, name});
    }
    journal_write_row(writer, SERIES_WAITS, &(struct sample){.task = 2 * TASK_DEPTH_LIMIT});
    assert_succeeds(journal_flush(writer, &(struct journal_totals){0}));
    journal_writer_destroy(writer);
    size_t count = 0;
    struct journal_reader *reader = NULL;
    assert_succeeds(journal_reader_create(
        *state, &(struct journal_visitor){&count, .totals = on_totals, .task = on_task}, &reader));
    assert_true(journal_read_chunk(reader));
    journal_reader_destroy(reader);
    assert_int_equal(count, 2 * TASK_DEPTH_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_scratch(everything_comes_back_across_checkpoints),
        test_in_scratch(a_torn_tail_costs_one_chunk),
        test_in_scratch(damage_ends_at_the_next_checkpoint),
        test_in_scratch(a_failed_write_costs_its_own_chunk),
        test_in_scratch(a_record_of_too_many_rows_is_damage),
        test_in_scratch(tasks_past_the_depth_limit_are_siblings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
