/* The thread goes on adding while its table is read. Sums only grow, so what one reading misses,
 * the next one has. The program may have written anything into the table. */
#include "collect/mpi_threads.h"

#include "base/clock.h"

#define LASTING_CALL_NS (100 * NS_PER_MS)
#define RECENT_POLL_NS (100 * NS_PER_MS)
/* More than one reading can find, and little enough to be written as rows. */
#define COUNT_LIMIT (UINT64_C(1) << 44)
#define DURATION_LIMIT (UINT64_C(1) << 52)

void mpi_totals_reader_deinit(struct mpi_totals_reader *reader) {
    vector_deinit(&reader->pending);
    map_deinit(&reader->pending_indexes);
}

static uint64_t advance(uint64_t *taken, uint64_t now, uint64_t limit) {
    uint64_t growth = now > *taken && now - *taken < limit ? now - *taken : 0;
    *taken += growth;
    return growth;
}

static enum series series_of(size_t row) {
    if (row < MPI_FIRST_SIZE_ROW)
        return SERIES_MPI_CALLS;
    return row < MPI_FIRST_PEER_ROW ? SERIES_MPI_SIZES : SERIES_MPI_MESSAGES;
}

static void take(struct mpi_totals_reader *reader, size_t index, struct mpi_sums now) {
    struct mpi_known_row *known = &reader->rows[index];
    struct mpi_sums *taken = &known->row.sums;
    struct mpi_sums growth = {advance(&taken->count, now.count, COUNT_LIMIT),
                              advance(&taken->duration, now.duration, DURATION_LIMIT),
                              advance(&taken->bytes, now.bytes, UINT64_MAX)};
    if (!known->row.key || !(growth.count | growth.duration | growth.bytes))
        return;
    enum series series = series_of(index);
    uint64_t key = map_pair(known->stack << 2 | (series - SERIES_MPI_CALLS), known->row.key);
    uint32_t place = map_intern(&reader->pending_indexes, key, (uint32_t)reader->pending.count + 1);
    if (place > reader->pending.count)
        vector_push(&reader->pending,
                    (struct mpi_pending_row){series, known->row.key, known->stack});
    struct mpi_sums *sums = &reader->pending.items[place - 1].sums;
    sums->count += growth.count;
    sums->duration += growth.duration;
    sums->bytes += growth.bytes;
}

void mpi_totals_reader_bind(struct mpi_totals_reader *reader,
                            const struct mpi_binding_record *record, uint32_t stack) {
    if (record->row >= MPI_ROW_COUNT ||
        (record->row < MPI_FIRST_PEER_ROW &&
         mpi_key_function(record->from_now.key) >= MPI_FUNCTION_COUNT))
        return;
    take(reader, record->row, record->from_now.sums);
    reader->rows[record->row] = (struct mpi_known_row){record->from_now, stack};
}

/* False if the row counts for a key whose record has not been read yet. */
static bool read_row(const struct mpi_totals_reader *reader, size_t index, struct mpi_sums *sums) {
    const volatile struct mpi_row *row = &reader->table->rows[index];
    *sums = row->sums;
    atomic_thread_fence(memory_order_acquire);
    return reader->rows[index].row.key && row->binding == reader->rows[index].row.binding;
}

/* Up to the last drain, or the thread's exit. */
static uint64_t age_of(const struct mpi_totals_reader *reader, const struct mpi_names *names,
                       uint64_t stamp) {
    const struct stream_source *streams = names->streams;
    uint64_t now = streams->latest.stamp;
    if (reader->exit_ns && reader->exit_ns < streams->latest.time_ns)
        now -=
            (uint64_t)((double)(streams->latest.time_ns - reader->exit_ns) / streams->ns_per_stamp);
    return now > stamp ? MIN(now - stamp, DURATION_LIMIT - 1) : 0;
}

static uint64_t to_ns(const struct mpi_names *names, uint64_t stamps) {
    return (uint64_t)((double)stamps * names->streams->ns_per_stamp + 0.5);
}

/* A long call's time is written as it passes. Its end then finds that much taken already. */
static void take_unfinished(struct mpi_totals_reader *reader, const struct mpi_names *names,
                            const struct mpi_current *current, bool is_last) {
    struct mpi_sums sums;
    if (!read_row(reader, current->row, &sums) ||
        reader->table->current.begin_stamp != current->begin_stamp)
        return;
    sums.duration += age_of(reader, names, current->begin_stamp);
    sums.count += is_last;
    take(reader, current->row, sums);
}

static void write_standing(struct mpi_totals_reader *reader, struct mpi_names *names) {
    struct sample row = reader->standing;
    struct recorder *recorder = mpi_recorder(names);
    row.stack =
        stack_table_write(&names->annotations->stacks, row.stack, row.thread, recorder->journal);
    recorder_add_span(recorder, SERIES_MPI_STANDING, row, 0);
}

static void update_standing(struct mpi_totals_reader *reader, struct mpi_names *names,
                            const struct mpi_current *current, uint64_t time_ns, bool is_last) {
    uint64_t stamp = current->begin_stamp;
    if (current->polls_begin_stamp &&
        to_ns(names, age_of(reader, names, current->polls_end_stamp)) < RECENT_POLL_NS)
        stamp = current->polls_begin_stamp;
    if (reader->standing_stamp && reader->standing_stamp != stamp) {
        reader->standing_stamp = reader->standing.count = 0;
        reader->standing.time_ns = time_ns;
        write_standing(reader, names);
    }
    const struct mpi_known_row *known = &reader->rows[current->row];
    uint64_t age_ns = to_ns(names, age_of(reader, names, stamp));
    if (!stamp || reader->standing_stamp || !known->row.key ||
        (age_ns < LASTING_CALL_NS && !is_last))
        return;
    /* Its row must come after the one that ended the last. */
    uint64_t begin_ns = MAX(time_ns - MIN(age_ns, time_ns), reader->standing.time_ns + NS_PER_US);
    reader->standing_stamp = stamp;
    reader->standing =
        (struct sample){begin_ns,
                        .thread = reader->thread,
                        .stack = known->stack,
                        .cpu = CPU_UNKNOWN,
                        .object = mpi_function_object(names, mpi_key_function(known->row.key)),
                        .count = 1,
                        .value = current->tag + 1,
                        .peer = current->peer + 1};
    write_standing(reader, names);
}

static void write_pending(const struct mpi_totals_reader *reader, struct mpi_names *names,
                          const struct mpi_pending_row *pending) {
    struct recorder *recorder = mpi_recorder(names);
    bool is_peer = pending->series == SERIES_MPI_MESSAGES;
    struct sample row = {
        recorder_elapsed_ns(recorder, reader->since_ns),
        .thread = reader->thread,
        .stack = stack_table_write(&names->annotations->stacks, pending->stack, reader->thread,
                                   recorder->journal),
        .cpu = CPU_UNKNOWN,
        .object = is_peer ? 0 : mpi_function_object(names, mpi_key_function(pending->key)),

        .peer = is_peer ? pending->key : mpi_key_size_class(pending->key)};
    /* A thread's calls fit into the run, and none is shorter than 1 ns. Garbage in its table would
     * else become millions of rows. */
    uint64_t most = recorder_elapsed_ns(recorder, names->streams->latest.time_ns) + SPAN_LIMIT_NS;
    uint64_t duration_ns = to_ns(names, MIN(pending->sums.duration, DURATION_LIMIT));
    recorder_add_calls(recorder, pending->series, row, MIN(pending->sums.count, most),
                       MIN(duration_ns, most), pending->sums.bytes);
}

void mpi_totals_reader_write(struct mpi_totals_reader *reader, struct mpi_names *names,
                             uint64_t time_ns, bool is_last) {
    if (!reader->table)
        return;
    if (reader->exit_ns)
        time_ns = MAX(reader->exit_ns, reader->since_ns);
    struct mpi_sums sums;
    for (size_t i = 0; i < MPI_ROW_COUNT; i++)
        if (reader->rows[i].row.key && read_row(reader, i, &sums))
            take(reader, i, sums);
    struct mpi_current current = {reader->table->current.begin_stamp};
    atomic_thread_fence(memory_order_acquire);
    current.row = reader->table->current.row % MPI_FIRST_SIZE_ROW;
    current.peer = reader->table->current.peer;
    current.tag = reader->table->current.tag;
    current.polls_begin_stamp = reader->table->current.polls_begin_stamp;
    current.polls_end_stamp = reader->table->current.polls_end_stamp;
    if (current.begin_stamp)
        take_unfinished(reader, names, &current, is_last);
    update_standing(reader, names, &current, time_ns, is_last);
    VECTOR_FOR_EACH (pending, &reader->pending)
        write_pending(reader, names, pending);
    reader->pending.count = 0;
    map_deinit(&reader->pending_indexes);
    reader->since_ns = time_ns;
}
