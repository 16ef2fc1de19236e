/* What the parts of MPI's observer share. */
#pragma once

#include "collect/stream_source.h"
#include "wire/mpi.h"

/* Set `streams` and `annotations`, and zero the rest. */
struct mpi_names {
    const struct stream_source *streams;
    struct annotations *annotations;
    uint32_t functions[MPI_FUNCTION_COUNT]; /* objects, or 0 */
    struct map communicators;               /* objects, by process and number */
    struct map program_stacks;              /* by the stack that a wrapper saw */
};

void mpi_names_deinit(struct mpi_names *names);

/* Numbers must be below MPI_FUNCTION_COUNT. */
const char *mpi_function_name(uint32_t number);
uint32_t mpi_function_object(struct mpi_names *names, uint32_t number);
/* Without the frames of a language binding at its leaf. Both are ids in the stack table. */
uint32_t mpi_program_stack(struct mpi_names *names, uint32_t stack);

static inline struct recorder *mpi_recorder(const struct mpi_names *names) {
    return names->annotations->tracker->recorder;
}

struct mpi_pending_row {
    enum series series;
    uint32_t key, stack;
    struct mpi_sums sums;
};

/* One thread's totals. A zeroed one has no table yet. */
struct mpi_totals_reader {
    const volatile struct mpi_table *table;
    uint32_t thread;
    struct mpi_known_row {
        struct mpi_row row; /* its sums are those that have been taken */
        uint32_t stack;
    } rows[MPI_ROW_COUNT];
    /* Taken, and not yet written. */
    VECTOR(struct mpi_pending_row) pending;
    struct map pending_indexes;
    uint64_t since_ns;
    uint64_t exit_ns;        /* 0 while the thread lives */
    uint64_t standing_stamp; /* of the call that the journal has the thread in, or 0 */
    struct sample standing;
};

void mpi_totals_reader_deinit(struct mpi_totals_reader *reader);
void mpi_totals_reader_bind(struct mpi_totals_reader *reader,
                            const struct mpi_binding_record *record, uint32_t stack);
/* Writes what is new since the last time. With `is_last`, a call that the thread is in counts. */
void mpi_totals_reader_write(struct mpi_totals_reader *reader, struct mpi_names *names,
                             uint64_t time_ns, bool is_last);

/* One thread's trace. Zero all but the first two. */
struct mpi_trace_reader {
    uint32_t thread, process;
    uint64_t begin_ns, end_ns; /* of the last call */
    struct mpi_known_site {
        struct trace_event event; /* the last one, if it has a function */
        uint32_t stack;           /* in the stack table */
        uint64_t flush_count;     /* plus one, at which `event.stack` was looked up */
    } sites[STREAM_SLOT_LIMIT];
};

void mpi_trace_reader_add(struct mpi_trace_reader *reader, struct mpi_names *names,
                          const struct annotation *event, const struct mpi_event_record *record);
/* For STREAM_MPI_AGAIN. */
void mpi_trace_reader_repeat(struct mpi_trace_reader *reader, struct mpi_names *names,
                             const struct annotation *event);
