/* The writer's file: what is pending becomes a chunk at each flush. */
#include "base/file.h"
#include "store/journal_parts.h"
#include "store/journal_pending.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static struct error *write_error(const char *path) {
    return error_failure("cannot write %s: %s; free some space, or choose another place with -r",
                         path, strerror(errno));
}

struct error *journal_writer_create(const char *directory, struct journal_writer **writer) {
    return journal_writer_create_part(directory, 0, writer);
}

struct error *journal_writer_create_part(const char *directory, uint32_t part,
                                         struct journal_writer **writer) {
    AUTO_FREE char *path = journal_part_path(directory, part);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return write_error(path);
    /* Only a sign of life for readers, which have another where locks do not work. */
    flock(descriptor, LOCK_EX | LOCK_NB);
    *writer = memory_allocate(1, sizeof **writer);
    (*writer)->descriptor = descriptor;
    (*writer)->path = memory_copy_string(path);
    (*writer)->compressor = ZSTD_createCCtx();
    (*writer)->checkpoint = 1;
    return NULL;
}

static void release_definitions(definition_vector *definitions) {
    VECTOR_FOR_EACH (definition, definitions)
        buffer_deinit(&definition->encoded);
    vector_deinit(definitions);
}

void journal_writer_destroy(struct journal_writer *writer) {
    if (!writer)
        return;
    close(writer->descriptor);
    free(writer->path);
    ZSTD_freeCCtx(writer->compressor);
    release_definitions(&writer->modules);
    release_definitions(&writer->threads);
    release_definitions(&writer->tasks);
    release_definitions(&writer->objects);
    map_deinit(&writer->locations);
    map_deinit(&writer->stacks);
    for (size_t i = 0; i < RECENT_STACKS; i++)
        vector_deinit(&writer->recent[i]);
    for (size_t i = 0; i < SAMPLE_COLUMN_COUNT; i++) {
        buffer_deinit(&writer->new_locations.columns[i]);
        buffer_deinit(&writer->new_stacks.columns[i]);
        for (size_t series = 0; series < SERIES_COUNT; series++)
            buffer_deinit(&writer->series[series].columns[i]);
        buffer_deinit(&writer->runs.columns[i]);
    }
    VECTOR_FOR_EACH (trace, &writer->traces)
        trace_encoder_deinit(&trace->encoder);
    vector_deinit(&writer->traces);
    id_table_deinit(&writer->trace_indexes);
    buffer_deinit(&writer->facts);
    buffer_deinit(&writer->records);
    buffer_deinit(&writer->scratch);
    free(writer);
}

static void put_traces(struct journal_writer *writer) {
    VECTOR_FOR_EACH (trace, &writer->traces) {
        buffer_put_uleb(journal_empty_scratch(writer), trace->thread);
        trace_encoder_take(&trace->encoder, &writer->scratch);
        journal_put_record(&writer->records, RECORD_TRACE, &writer->scratch);
        trace_encoder_deinit(&trace->encoder);
        id_table_remove(&writer->trace_indexes, trace->thread);
    }
    writer->traces.count = writer->trace_event_count = 0;
}

bool journal_writer_is_full(const struct journal_writer *writer) {
    return writer->row_count >= FULL_SAMPLES || writer->records.size >= FULL_BYTES ||
           writer->stacks.count >= CHECKPOINT_STACKS;
}

/* Completes a record whose head is in the scratch buffer with the columns in a set. */
static void put_columns(struct journal_writer *writer, enum record_kind kind,
                        struct pending_rows *rows, uint32_t set) {
    for (size_t i = 0; i < SAMPLE_COLUMN_COUNT; i++) {
        if (set >> i & 1 && rows->columns[i].size)
            buffer_put_span(&writer->scratch, buffer_span(&rows->columns[i]));
        rows->columns[i].size = 0;
    }
    journal_put_record(&writer->records, kind, &writer->scratch);
    rows->count = rows->highest_id = rows->used_columns = 0;
    rows->previous_time_us = 0;
}

/* `defined` is how many rows of this kind the checkpoint has, these included. */
static void put_rows(struct journal_writer *writer, enum record_kind kind,
                     struct pending_rows *rows, size_t defined) {
    if (!rows->count)
        return;
    struct buffer *head = journal_empty_scratch(writer);
    buffer_put_uleb(head, rows->count);
    buffer_put_uleb(head, defined - rows->count);
    put_columns(writer, kind, rows, UINT32_MAX);
}

static void put_series(struct journal_writer *writer, enum series series) {
    struct pending_rows *rows = &writer->series[series];
    if (!rows->count)
        return;
    uint32_t set = rows->used_columns | 1U << SAMPLE_TIME;
    struct buffer *head = journal_empty_scratch(writer);
    buffer_put_uleb(head, series);
    buffer_put_uleb(head, rows->count);
    buffer_put_uleb(head, set);
    put_columns(writer, RECORD_SAMPLES, rows, set);
}

static void start_checkpoint(struct journal_writer *writer) {
    writer->checkpoint++;
    writer->chunks_since_checkpoint = 0;
    map_deinit(&writer->locations);
    map_deinit(&writer->stacks);
    for (size_t i = 0; i < RECENT_STACKS; i++)
        writer->recent[i].count = 0;
    VECTOR_FOR_EACH (thread, &writer->threads) {
        if (thread->ended)
            buffer_deinit(&thread->encoded);
    }
    buffer_append(&writer->records, writer->facts.bytes, writer->facts.size);
}

static struct error *write_chunk(struct journal_writer *writer, uint64_t end_ns,
                                 bool has_dense_trace) {
    int level = writer->records.size < FULL_BYTES ? COMPRESSION_LEVEL : HURRIED_COMPRESSION_LEVEL;
    struct chunk_header header = {.magic = CHUNK_MAGIC,
                                  .checkpoint = writer->checkpoint,
                                  .raw_size = (uint32_t)writer->records.size,
                                  .begin_ns = writer->begin_ns,
                                  .end_ns = end_ns};
    size_t room = ZSTD_compressBound(header.raw_size);
    uint8_t *chunk = buffer_reserve(journal_empty_scratch(writer), sizeof header + room);
    size_t stored =
        ZSTD_compressCCtx(writer->compressor, chunk + sizeof header, room, writer->records.bytes,
                          header.raw_size, has_dense_trace ? DENSE_TRACE_COMPRESSION_LEVEL : level);
    if (ZSTD_isError(stored))
        return error_failure("cannot compress %s: %s", writer->path, ZSTD_getErrorName(stored));
    header.stored_size = (uint32_t)stored;
    header.payload_crc = chunk_crc(chunk + sizeof header, stored);
    header.header_crc = chunk_header_crc(&header);
    memcpy(chunk, &header, sizeof header);
    if (!file_write_all(writer->descriptor, chunk, sizeof header + stored)) {
        struct error *error = write_error(writer->path);
        /* Should this fail too, readers skip the torn chunk. */
        (void)!ftruncate(writer->descriptor, (off_t)writer->size);
        return error;
    }
    writer->size += sizeof header + stored;
    return NULL;
}

struct error *journal_flush(struct journal_writer *writer, const struct journal_totals *totals) {
    put_rows(writer, RECORD_LOCATIONS, &writer->new_locations, writer->locations.count);
    put_rows(writer, RECORD_STACKS, &writer->new_stacks, writer->stacks.count);
    for (enum series series = 0; series < SERIES_COUNT; series++)
        put_series(writer, series);
    writer->row_count = 0;
    put_rows(writer, RECORD_RUNS, &writer->runs, writer->runs.count);
    bool has_dense_trace = writer->trace_event_count >= DENSE_TRACE_EVENTS;
    put_traces(writer);
    writer->flush_count++;
    journal_put_totals(journal_empty_scratch(writer), totals);
    journal_put_record(&writer->records, RECORD_TOTALS, &writer->scratch);

    struct error *error = write_chunk(writer, totals->time_ns, has_dense_trace);
    writer->records.size = 0;
    writer->begin_ns = totals->time_ns;
    if (error || ++writer->chunks_since_checkpoint >= CHECKPOINT_CHUNKS ||
        writer->stacks.count >= CHECKPOINT_STACKS)
        start_checkpoint(writer);
    return error;
}

uint64_t journal_writer_size(const struct journal_writer *writer) {
    return writer->size;
}

uint64_t journal_writer_flush_count(const struct journal_writer *writer) {
    return writer->flush_count;
}
