/* Writes the journals of a job call by call, and finalizes them. */
#pragma once

#include "finalize/finalize.h"
#include "store/journal_writer.h"
#include "support.h"

#include <inttypes.h>

#define SCRIPT_RANK_LIMIT 8
#define SCRIPT_ORIGIN_NS UINT64_C(1700000000000000000)

/* The objects that every rank has. */
enum {
    ANY_CALL = 1,
    PROBE,
    INIT,
    ALLREDUCE,
    WORLD,
    WORLD_COPY,
    FIRST_TWO,
};

struct script {
    const char *directory;
    uint32_t size;
    struct journal_writer *writers[SCRIPT_RANK_LIMIT]; /* NULL for a rank that is missing */
    uint64_t end_ns;
};

/* The rank has the threads 1 and 2. */
static inline void script_add_rank(struct script *script, uint32_t rank, uint32_t host,
                                   uint64_t origin_ns) {
    static const char *const names[] = {"", "MPI_Call", "MPI_Probe", "MPI_Init", "MPI_Allreduce"};
    assert_succeeds(journal_writer_create_part(script->directory, rank, &script->writers[rank]));
    struct journal_writer *writer = script->writers[rank];
    journal_write_fact(writer, FACT_ORIGIN_UNIX_NS, "%" PRIu64, origin_ns);
    journal_write_fact(writer, FACT_HOST, "host%" PRIu32, host);
    for (uint32_t thread = 1; thread <= 2; thread++)
        journal_write_thread(writer, &(struct journal_thread){thread, 1, 9, 8 + thread, "t", "p"});
    journal_write_rank(writer, &(struct journal_rank){1, rank, script->size});
    AUTO_FREE char *everyone = memory_format("0-%" PRIu32, script->size - 1);
    for (uint32_t id = ANY_CALL; id < WORLD; id++)
        journal_write_object(writer, &(struct journal_object){id, ROLE_MPI, "", names[id], 1});
    for (uint32_t id = WORLD; id <= FIRST_TWO; id++)
        journal_write_object(writer,
                             &(struct journal_object){id, ROLE_COMMUNICATOR, "",
                                                      id == FIRST_TWO ? "1-0" : everyone, 1, id});
}

/* The first `present` ranks are recorded, on one host. */
static inline struct script script_begin(const char *directory, uint32_t size, uint32_t present) {
    struct script script = {directory, size};
    for (uint32_t rank = 0; rank < present; rank++)
        script_add_rank(&script, rank, 0, SCRIPT_ORIGIN_NS);
    return script;
}

static inline void script_write(struct script *script, uint32_t rank, uint32_t thread,
                                struct trace_event event) {
    event.function = event.function ? event.function : ANY_CALL;
    event.communicator = event.communicator ? event.communicator : WORLD;
    script->end_ns = MAX(script->end_ns, event.end_ns);
    journal_write_trace(script->writers[rank], thread, &event);
}

/* A call of a rank's first thread. The rest are further fields of the event. */
#define CALL(script, rank, from_ns, to_ns, event_kind, ...)                                        \
    script_write(script, rank, 1,                                                                  \
                 (struct trace_event){from_ns, to_ns, .kind = event_kind, __VA_ARGS__})

static inline struct result *script_finish(struct script *script) {
    for (uint32_t rank = 0; rank < script->size; rank++) {
        if (script->writers[rank])
            assert_succeeds(journal_flush(script->writers[rank],
                                          &(struct journal_totals){script->end_ns, .final = true}));
        journal_writer_destroy(script->writers[rank]);
    }
    static const struct finalize_options options;
    struct result *result = NULL;
    assert_succeeds(finalize_open(script->directory, &options, &result));
    return result;
}
