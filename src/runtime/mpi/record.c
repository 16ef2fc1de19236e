#include "runtime/mpi/record.h"

/* In stamps, of which a microsecond has one to four thousand. */
enum {
    CLOSE_GAP = 1 << 12,
    INTERRUPTED_GAP = 1 << 20,
    LASTING_POLLS = 1 << 18,
};

enum {
    ROWS_TRIED = 8
};

bool record_traces;
THREAD_LOCAL bool record_has_gap;

struct record *record_open(void) {
    struct record *record = sonde_runtime_share_zeroed(STREAM_MPI_TABLE);
    if (record)
        record->counts_cycles = sonde_runtime_counts_cycles();
    return record;
}

void record_send(const void *record, size_t size) {
    sonde_runtime_record(sonde_runtime_stamp(), SITE_NONE, record, size);
}

void record_trouble(enum mpi_trouble trouble, unsigned function) {
    static atomic_uint told;
    struct mpi_trouble_record record = {MPI_RECORD_TROUBLE, trouble, (uint16_t)function};
    if (!(atomic_fetch_or(&told, 1U << trouble) >> trouble & 1))
        record_send(&record, sizeof record);
}

bool record_bind(struct record *record, struct mpi_row *row, uint32_t key, unsigned site) {
    struct mpi_binding_record binding = {MPI_RECORD_BINDING,
                                         (uint32_t)(row - record->table.rows),
                                         {key, row->binding + 1, row->sums}};
    if (!sonde_runtime_record(sonde_runtime_stamp(), site, &binding, sizeof binding))
        return false;
    row->key = key;
    row->binding++;
    atomic_thread_fence(memory_order_release);
    return true;
}

struct mpi_row *record_find_row(struct record *record, size_t first_row, uint32_t key) {
    struct mpi_row *rows = &record->table.rows[first_row], *victim = &rows[record_home(key)];
    for (size_t i = 0; i < ROWS_TRIED; i++) {
        struct mpi_row *row = &rows[(record_home(key) + i) % MPI_HASHED_ROWS];
        if (row->key == key)
            return row;
        if (row->binding < victim->binding)
            victim = row;
    }
    return record_bind(record, victim, key, SITE_NONE) ? victim : NULL;
}

static bool are_equal(const struct mpi_event *a, const struct mpi_event *b) {
    return a->bytes == b->bytes && a->communicator == b->communicator && a->peer == b->peer &&
           a->tag == b->tag && a->function == b->function && a->kind == b->kind &&
           a->continues == b->continues;
}

void record_event(struct record *record, const struct timing *timing, const struct mpi_event *event,
                  uint32_t request) {
    struct mpi_event *last = &record->sites[timing->site].last_event;
    uint64_t duration = timing->end_stamp - timing->begin_stamp;
    if (!request && !record_has_gap && are_equal(event, last)) {
        record_has_gap =
            !sonde_runtime_event_at(timing->end_stamp, STREAM_MPI_AGAIN, timing->site, duration, 0);
        return;
    }
    struct mpi_event_record whole = {MPI_RECORD_EVENT, request, duration, *event};
    whole.event.follows_gap = record_has_gap;
    record_has_gap = !sonde_runtime_record(timing->end_stamp, timing->site, &whole, sizeof whole);
    if (!record_has_gap)
        *last = *event;
}

/* The longer the polls have gone on, the likelier it is that a gap is only an interrupt. */
static bool follows_closely(const struct record *record, const struct timing *timing) {
    uint64_t gap = timing->begin_stamp - record->table.current.polls_end_stamp;
    return gap < CLOSE_GAP || (gap < INTERRUPTED_GAP && gap < record->polls.duration / 4);
}

uint64_t record_end_polls(struct record *record, const struct timing *timing, bool is_poll) {
    struct mpi_current *current = &record->table.current;
    struct timing polls = {current->polls_begin_stamp, current->polls_end_stamp,
                           record->polls.site};
    current->polls_begin_stamp = 0;
    if (is_poll && follows_closely(record, timing))
        return polls.begin_stamp;
    if (record_traces && polls.end_stamp - polls.begin_stamp >= LASTING_POLLS)
        record_event(record, &polls,
                     &(struct mpi_event){.peer = MPI_NO_RANK, .function = record->polls.function},
                     0);
    return timing->begin_stamp;
}

void record_empty_poll(struct record *record, const struct timing *timing, unsigned function) {
    struct mpi_current *current = &record->table.current;
    if (current->polls_begin_stamp && !follows_closely(record, timing))
        record_end_polls(record, timing, false);
    if (!current->polls_begin_stamp) {
        current->polls_begin_stamp = timing->begin_stamp;
        record->polls.duration = 0;
    }
    current->polls_end_stamp = timing->end_stamp;
    record->polls.duration += timing->end_stamp - timing->begin_stamp;
    record->polls.site = (uint16_t)timing->site;
    record->polls.function = (uint16_t)function;
}
