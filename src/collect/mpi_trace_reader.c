#include "collect/mpi_threads.h"

#define DURATION_MASK ((UINT64_C(1) << 56) - 1)

#define SAME_KIND(name)                                                                            \
    _Static_assert((int)EVENT_##name == (int)TRACE_##name, "the wire and the store agree");
MPI_EVENT_KINDS(SAME_KIND)

/* The clocks are compared anew for each drain, which must not make a thread's calls overlap. */
static inline void write_event(struct mpi_trace_reader *reader, struct mpi_names *names,
                               const struct annotation *event, uint64_t duration) {
    struct recorder *recorder = mpi_recorder(names);
    struct mpi_known_site *site = &reader->sites[event->slot];
    uint64_t flush_count = journal_writer_flush_count(recorder->journal) + 1;
    if (site->flush_count != flush_count || site->stack != event->stack) {
        site->flush_count = flush_count;
        site->stack = event->stack;
        site->event.stack =
            stack_table_write(&names->annotations->stacks, mpi_program_stack(names, event->stack),
                              reader->thread, recorder->journal);
    }
    if (!site->event.continues) {
        uint64_t end_ns = recorder_elapsed_ns(recorder, event->time_ns - event->early_ns);
        uint64_t duration_ns = (uint64_t)(int64_t)((double)(int64_t)(duration & DURATION_MASK) *
                                                   names->streams->ns_per_stamp);
        end_ns = MAX(end_ns, reader->end_ns);
        reader->begin_ns = end_ns - MIN(duration_ns, end_ns - reader->end_ns);
        reader->end_ns = end_ns;
    }
    site->event.begin_ns = reader->begin_ns;
    site->event.end_ns = reader->end_ns;
    if (journal_write_trace(recorder->journal, reader->thread, &site->event))
        recorder_make_room(recorder, event->time_ns);
}

void mpi_trace_reader_add(struct mpi_trace_reader *reader, struct mpi_names *names,
                          const struct annotation *event, const struct mpi_event_record *record) {
    const struct mpi_event *sent = &record->event;
    if (sent->function >= MPI_FUNCTION_COUNT || sent->kind >= TRACE_KIND_COUNT)
        return;
    struct trace_event *known = &reader->sites[event->slot].event;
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
    write_event(reader, names, event, record->duration);
    known->request = 0;
    known->follows_gap = false;
}

void mpi_trace_reader_repeat(struct mpi_trace_reader *reader, struct mpi_names *names,
                             const struct annotation *event) {
    if (reader->sites[event->slot].event.function)
        write_event(reader, names, event, event->operands[0]);
}
