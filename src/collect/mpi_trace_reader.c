#include "collect/mpi_threads.h"

#define DURATION_MASK ((UINT64_C(1) << 56) - 1)

#define SAME_KIND(name)                                                                            \
    _Static_assert((int)EVENT_##name == (int)TRACE_##name, "the wire and the store agree");
MPI_EVENT_KINDS(SAME_KIND)

enum {
    BATCH_SIZE = 128
};

/* `flush_count` is the journal's, plus one. */
static inline void renew_stack(const struct mpi_trace_reader *reader, struct mpi_names *names,
                               struct mpi_known_site *site, uint64_t flush_count) {
    if (site->flush_count == flush_count)
        return;
    site->flush_count = flush_count;
    site->event.stack =
        stack_table_write(&names->annotations->stacks, mpi_program_stack(names, site->stack),
                          reader->thread, mpi_recorder(names)->journal);
}

/* The clocks are compared anew for each drain, which must not make a thread's calls overlap. */
static inline void set_times(struct mpi_trace_reader *reader, const struct mpi_names *names,
                             struct trace_event *event, uint64_t end_ns, uint64_t duration) {
    if (!event->continues) {
        uint64_t duration_ns = (uint64_t)(int64_t)((double)(int64_t)(duration & DURATION_MASK) *
                                                   names->streams->ns_per_stamp);
        end_ns = MAX(end_ns, reader->end_ns);
        reader->begin_ns = end_ns - MIN(duration_ns, end_ns - reader->end_ns);
        reader->end_ns = end_ns;
    }
    event->begin_ns = reader->begin_ns;
    event->end_ns = reader->end_ns;
}

static void write_events(const struct mpi_trace_reader *reader, struct recorder *recorder,
                         const struct trace_event *events, size_t count) {
    if (count && journal_write_traces(recorder->journal, reader->thread, events, count))
        recorder_make_room(recorder, recorder->origin_ns + reader->end_ns);
}

void mpi_trace_reader_add(struct mpi_trace_reader *reader, struct mpi_names *names,
                          const struct annotation *event, const struct mpi_event_record *record) {
    const struct mpi_event *sent = &record->event;
    if (sent->function >= MPI_FUNCTION_COUNT || sent->kind >= TRACE_KIND_COUNT)
        return;
    struct recorder *recorder = mpi_recorder(names);
    struct mpi_known_site *site = &reader->sites[event->slot];
    if (site->stack != event->stack)
        *site = (struct mpi_known_site){.stack = event->stack};
    renew_stack(reader, names, site, journal_writer_flush_count(recorder->journal) + 1);
    struct trace_event *known = &site->event;
    *known =
        (struct trace_event){.bytes = sent->bytes,
                             .stack = known->stack,
                             .function = mpi_function_object(names, sent->function),
                             .communicator = map_get(&names->communicators,
                                                     map_pair(reader->process, sent->communicator)),
                             .peer = sent->peer,
                             .tag = sent->tag,
                             .request = record->request,
                             .kind = sent->kind,
                             .continues = sent->continues,
                             .follows_gap = sent->follows_gap};
    set_times(reader, names, known, recorder_elapsed_ns(recorder, event->time_ns - event->early_ns),
              record->duration);
    write_events(reader, recorder, known, 1);
    known->request = 0;
}

void mpi_trace_reader_repeat(struct mpi_trace_reader *reader, struct mpi_names *names,
                             const struct annotation *event) {
    struct recorder *recorder = mpi_recorder(names);
    const uint64_t *words = event->record, *end = words + event->operands[0];
    while (words < end) {
        uint64_t flush_count = journal_writer_flush_count(recorder->journal) + 1;
        struct trace_event batch[BATCH_SIZE];
        size_t count = 0;
        for (; words < end && count < BATCH_SIZE; words += 2) {
            struct mpi_known_site *site = &reader->sites[stream_word_slot(words[0])];
            if (!site->event.function)
                continue;
            renew_stack(reader, names, site, flush_count);
            uint64_t end_ns = stream_source_time_ns(names->streams, words[0]);
            batch[count] = site->event;
            set_times(reader, names, &batch[count++], recorder_elapsed_ns(recorder, end_ns),
                      words[1]);
        }
        write_events(reader, recorder, batch, count);
    }
}
