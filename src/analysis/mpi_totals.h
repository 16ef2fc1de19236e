/* MPI's totals within the selection: by function, by rank, and by pair of ranks. None of this reads
 * the trace. Ranks are those of MPI_COMM_WORLD. Release each structure even if its init fails. */
#pragma once

#include "profile/key.h"
#include "trace/match.h"

#define MPI_NO_RANK UINT32_MAX

struct mpi_amount {
    uint64_t count; /* of calls or messages */
    uint64_t time_ns, bytes;
};

static inline void mpi_amount_add(struct mpi_amount *sum, struct mpi_amount more) {
    sum->count += more.count;
    sum->time_ns += more.time_ns;
    sum->bytes += more.bytes;
}

/* A time across ranks. Those that were selected but have none of it count as 0. */
struct mpi_spread {
    uint64_t least_ns, mean_ns, most_ns;
    uint32_t least_rank, most_rank;
};

enum mpi_kind {
    MPI_IS_POINT_TO_POINT,
    MPI_IS_COLLECTIVE,
    MPI_IS_ONE_SIDED,
    MPI_IS_FILE,
    MPI_IS_SETUP,
    MPI_KIND_COUNT,
};
/* The MPI_KIND_ names. */
extern const char *const mpi_kind_names[MPI_KIND_COUNT];

enum mpi_kind mpi_kind_of(const struct result_object *function);

/* Whether any MPI call was counted. */
bool mpi_totals_exist(const struct result *result);
/* Or MPI_NO_RANK. */
uint32_t mpi_thread_rank(const struct result *result, uint32_t thread);

/* Whether the filters let this call of a trace pass, but for that of time. */
bool mpi_call_passes(const struct profile *profile, const struct trace_call *call);
/* With that of time too, which like the totals goes by a call's beginning. */
bool mpi_call_is_selected(const struct profile *profile, const struct trace_call *call);

/* Where several threads of a rank call MPI at once, its time in MPI may exceed its elapsed time. */
struct mpi_rank {
    uint32_t number;
    const char *host;
    uint64_t elapsed_ns, outside_ns;
    struct mpi_amount calls;
    uint64_t kind_ns[MPI_KIND_COUNT]; /* they add up to the calls' time */
};

/* The selected ranks whose calls were counted. */
struct mpi_ranks {
    VECTOR(struct mpi_rank) ranks; /* by number */
    struct mpi_rank sum;
    struct mpi_spread inside, outside;
};

MUST_USE struct error *mpi_ranks_init(struct mpi_ranks *ranks, const struct profile *profile);
void mpi_ranks_deinit(struct mpi_ranks *ranks);

struct mpi_function {
    const char *name; /* "MPI_Send" */
    enum mpi_kind kind;
    struct subject subject; /* a member, from which the keys read their fields */
    unsigned size_class;    /* by size: calls of 2^(this - 1) to below 2^this bytes; 0 for none */
    struct mpi_amount calls;
    struct mpi_spread spread;
    uint32_t rank_count; /* of those that made such calls */
};

struct mpi_functions {
    VECTOR(struct mpi_function) functions; /* by falling time */
    struct mpi_amount sum;
};

/* One row for each function and combination of `keys`, which may be empty. A key of frames looks at
 * the program's own frame. */
MUST_USE struct error *mpi_functions_init(struct mpi_functions *functions,
                                          const struct profile *profile,
                                          const struct key_list *keys);
/* Likewise, and for each size class. Only keys of threads tell these rows apart. */
MUST_USE struct error *mpi_functions_init_sizes(struct mpi_functions *functions,
                                                const struct profile *profile,
                                                const struct key_list *keys);
void mpi_functions_deinit(struct mpi_functions *functions);

struct mpi_pair {
    uint32_t sender, receiver;
    struct mpi_amount messages; /* the time is that of the sender's calls */
};

/* The point-to-point messages that the selected ranks sent. */
struct mpi_pairs {
    VECTOR(struct mpi_pair) pairs; /* by sender, then receiver; each has some messages */
    struct mpi_amount sum;
    uint32_t rank_limit; /* the size of the job: above every sender and receiver */
};

MUST_USE struct error *mpi_pairs_init(struct mpi_pairs *pairs, const struct profile *profile);
void mpi_pairs_deinit(struct mpi_pairs *pairs);
