/* What MPI's totals by function, by rank and by pair of ranks share. They are within the selection,
 * and none reads the trace. Ranks are those of MPI_COMM_WORLD. Release each structure even if its
 * init fails. */
#pragma once

#include "profile/scan.h"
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

#define MPI_AMOUNT_COLUMNS                                                                         \
    (SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_COUNT) | SCAN_COLUMN(SAMPLE_VALUE) |          \
     SCAN_COLUMN(SAMPLE_VALUE_HIGH))
/* Of a scan that has those columns. */
struct mpi_amount mpi_amount_read(const struct scan *scan, size_t index);

/* A time across ranks. Those that were selected but have none of it count as 0. */
struct mpi_spread {
    uint64_t least_ns, mean_ns, most_ns;
    uint32_t least_rank, most_rank;
};

void mpi_spread_consider(struct mpi_spread *spread, bool is_first, uint32_t rank, uint64_t time_ns);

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

/* The selected ranks that ran with the wrappers. */
struct mpi_roster {
    u32_vector numbers; /* in rising order */
    uint32_t *places;   /* by thread: an index into `numbers`, plus 1; or 0 */
};

struct mpi_roster mpi_roster_of(const struct profile *profile);
void mpi_roster_deinit(struct mpi_roster *roster);
