#include "collect/mpi.h"

#include "collect/mpi_threads.h"

#include <inttypes.h>
#include <string.h>

#define WRAPPER_LIBRARY_NAME PRELOAD_LIBRARY_PREFIX "mpi.so"

struct mpi_thread {
    uint32_t table_block;

    struct buffer members; /* of the communicator that it is announcing */
    struct mpi_totals_reader totals;
    struct mpi_trace_reader trace;
};

struct mpi {
    struct mpi_names names;
    const struct collect_options *options;
    ROSTER(struct mpi_thread) threads;
    /* A script may start several jobs. The Nth process to have a rank belongs to the Nth job. */
    struct map job_counts, jobs; /* by size and rank; by process */
    bool saw_library;
    struct awaited_module wrappers;
    uint32_t sampled_inside; /* the thread of the last stack, if that was inside MPI */
    uint32_t inside_object;
};

static void free_thread(struct mpi_thread *thread) {
    buffer_deinit(&thread->members);
    mpi_totals_reader_deinit(&thread->totals);
    free(thread);
}

static void destroy(void *self) {
    struct mpi *mpi = self;
    VECTOR_FOR_EACH (thread, &mpi->threads.list)
        free_thread(*thread);
    roster_deinit(&mpi->threads);
    map_deinit(&mpi->job_counts);
    map_deinit(&mpi->jobs);
    mpi_names_deinit(&mpi->names);
    free(mpi);
}

static struct mpi_thread *add_thread(struct mpi *mpi, const struct annotated_thread *owner,
                                     uint64_t time_ns) {
    struct mpi_thread *thread = memory_allocate(1, sizeof *thread);
    thread->totals.thread = thread->trace.thread = owner->id;
    thread->totals.since_ns = time_ns;
    thread->trace.process = owner->process_id;
    roster_add(&mpi->threads, owner->id, thread);
    mpi->saw_library = true;
    return thread;
}

static void share_table(struct mpi *mpi, struct mpi_thread *thread, uint64_t block) {
    if (thread->totals.table)
        return;
    thread->totals.table = runtime_host_blocks(mpi->names.streams->host, block, 1);
    thread->table_block = (uint32_t)block;
}

static void join_world(struct mpi *mpi, const struct mpi_thread *thread,
                       const struct mpi_world_record *record) {
    if (record->rank >= record->size)
        return;
    uint64_t place = map_pair(record->size, record->rank);
    uint32_t job = map_get(&mpi->job_counts, place) + 1;
    map_set(&mpi->job_counts, place, job);
    map_set(&mpi->jobs, thread->trace.process, job);
    journal_write_rank(mpi_recorder(&mpi->names)->journal,
                       &(struct journal_rank){thread->trace.thread, record->rank, record->size});
}

static void add_members(struct buffer *members, const struct mpi_members_record *record) {
    for (size_t i = 0; i < MIN(record->count, MPI_RUN_LIMIT); i++) {
        const char *separator = !i && record->starts_remote_group ? "|" : ",";
        buffer_format(members, "%s%" PRIu32, members->size ? separator : "", record->runs[i].first);
        if (record->runs[i].last != record->runs[i].first)
            buffer_format(members, "-%" PRIu32, record->runs[i].last);
    }
}

static void add_communicator(struct mpi *mpi, struct mpi_thread *thread,
                             const struct mpi_communicator_record *record) {
    uint32_t process = thread->trace.process;
    struct journal_object object = {.role = ROLE_COMMUNICATOR,
                                    .kind = "Communicator",
                                    .label = buffer_text(&thread->members),
                                    .thread = thread->trace.thread,
                                    .address = record->id + map_get(&mpi->jobs, process)};
    map_set(&mpi->names.communicators, map_pair(process, record->number),
            recorder_add_object(mpi_recorder(&mpi->names), object));
    thread->members.size = 0;
}

static void note_trouble(struct recorder *recorder, const struct mpi_trouble_record *record) {
    if (record->trouble == MPI_UNKNOWN_ABI)
        recorder_note(recorder,
                      "The program's MPI has an unknown ABI, so it was sampled without wrappers; "
                      "Sonde knows those of Open MPI and MPICH, which is also Intel MPI's.");
    else if (record->trouble == MPI_OUT_OF_MEMORY)
        recorder_note(recorder, "MPI messages are missing, as a rank had no memory left to follow "
                                "its requests and communicators.");
    else if (record->function < MPI_FUNCTION_COUNT)
        recorder_note(recorder,
                      "The program called %s, which none of its libraries has, and got an error.",
                      mpi_function_name(record->function));
}

static void take_record(struct mpi *mpi, struct mpi_thread *thread,
                        const struct annotation *event) {
    union {
        uint32_t type;
        struct mpi_world_record world;
        struct mpi_binding_record binding;
        struct mpi_members_record members;
        struct mpi_communicator_record communicator;
        struct mpi_event_record event;
        struct mpi_trouble_record trouble;
    } record;

    size_t size = MIN(event->operands[0] * sizeof(uint64_t), sizeof record);
    memset(&record, 0, sizeof record);
    memcpy(&record, event->record, size);
    switch ((enum mpi_record_type)record.type) {
    case MPI_RECORD_EVENT:
        mpi_trace_reader_add(&thread->trace, &mpi->names, event, &record.event);
        break;
    case MPI_RECORD_BINDING:
        mpi_totals_reader_bind(&thread->totals, &record.binding,
                               mpi_program_stack(&mpi->names, event->stack));
        break;
    case MPI_RECORD_WORLD:
        join_world(mpi, thread, &record.world);
        break;
    case MPI_RECORD_MEMBERS:
        add_members(&thread->members, &record.members);
        break;
    case MPI_RECORD_COMMUNICATOR:
        add_communicator(mpi, thread, &record.communicator);
        break;
    case MPI_RECORD_TROUBLE:
        note_trouble(mpi_recorder(&mpi->names), &record.trouble);
        break;
    }
}

static void take_event(void *self, const struct annotated_thread *owner,
                       const struct annotation *event) {
    struct mpi *mpi = self;
    if (event->kind < STREAM_MPI_TABLE || event->kind > STREAM_MPI_AGAIN)
        return;
    struct mpi_thread *thread = roster_find(&mpi->threads, owner->id);
    if (!thread)
        thread = add_thread(mpi, owner, event->time_ns);
    if (event->kind == STREAM_MPI_AGAIN)
        mpi_trace_reader_repeat(&thread->trace, &mpi->names, event);
    else if (event->kind == STREAM_MPI_RECORD)
        take_record(mpi, thread, event);
    else
        share_table(mpi, thread, event->operands[0]);
}

/* A wrapper stays in a stack only as its leaf, where it stands for its own cost. A tick's stack
 * begins with the kernel's marker, which is cut off again for its user time. */
static void edit_stack(void *self, uint32_t thread, u64_vector *frames) {
    struct mpi *mpi = self;
    mpi->sampled_inside = 0;
    const struct module_table *modules = &mpi->names.annotations->tracker->modules;
    uint32_t wrapper = mpi->saw_library ? module_table_await(modules, &mpi->wrappers) : 0;
    if (!wrapper)
        return;
    size_t kept = 0, leaf = frames->count && frames->items[0] == frame_make(0, MARKER_KERNEL);
    for (size_t i = 0; i < frames->count; i++) {
        if (frame_module(frames->items[i]) == wrapper) {
            mpi->sampled_inside = thread;
            if (i != leaf)
                continue;
        }
        frames->items[kept++] = frames->items[i];
    }
    frames->count = kept;
}

/* Where spinning is told from work, a sample inside MPI is not the program's work. */
static void label(void *self, struct sample *row) {
    struct mpi *mpi = self;
    if (row->thread != mpi->sampled_inside || !row->weight_ns || row->object ||
        !(mpi->options->sources & SOURCE_WAITS))
        return;
    if (!mpi->inside_object)
        mpi->inside_object = recorder_add_object(
            mpi_recorder(&mpi->names),
            (struct journal_object){.role = ROLE_SIGNAL, .kind = "MPI", .label = "MPI"});
    row->object = mpi->inside_object;
}

static void flush(void *self, uint64_t time_ns, bool final) {
    (void) final;
    struct mpi *mpi = self;
    VECTOR_FOR_EACH (thread, &mpi->threads.list)
        mpi_totals_reader_write(&(*thread)->totals, &mpi->names, time_ns, false);
}

static void thread_exit(void *self, uint32_t id, uint64_t time_ns) {
    const struct mpi *mpi = self;
    struct mpi_thread *thread = roster_find(&mpi->threads, id);
    if (thread)
        thread->totals.exit_ns = time_ns;
}

static void stream_end(void *self, const struct annotated_thread *owner) {
    struct mpi *mpi = self;
    struct mpi_thread *thread = roster_find(&mpi->threads, owner->id);
    if (!thread)
        return;
    mpi_totals_reader_write(&thread->totals, &mpi->names, mpi->names.streams->watermark_ns, true);
    if (thread->totals.table && owner->is_gone)
        pool_give_back(&mpi->names.streams->host->streams, thread->table_block, 1);
    roster_remove(&mpi->threads, owner->id);
    free_thread(thread);
}

static void conclude(void *self, uint64_t time_ns) {
    (void)time_ns;
    const struct mpi *mpi = self;
    if (!mpi->saw_library && (mpi->options->sources & SOURCE_MPI_TRACE || mpi->options->place.key))
        recorder_note(mpi_recorder(&mpi->names),
                      "No MPI call was seen. An MPI that is linked statically is sampled without "
                      "wrappers; link its shared library to see calls and messages.");
}

struct observing mpi_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .label = label,
                                             .edit_stack = edit_stack,
                                             .thread_exit = thread_exit,
                                             .stream_end = stream_end,
                                             .conclude = conclude,
                                             .flush = flush};
    struct mpi *mpi = memory_allocate(1, sizeof *mpi);
    mpi->names.annotations = &collector->annotations;
    mpi->names.streams = &collector->samplers.runtime.streams;
    mpi->options = collector->options;
    mpi->wrappers.name = WRAPPER_LIBRARY_NAME;
    if (collector->samplers.host.channel)
        collector->samplers.host.channel->traces_mpi = mpi->options->sources & SOURCE_MPI_TRACE;
    return (struct observing){&observer, mpi};
}
