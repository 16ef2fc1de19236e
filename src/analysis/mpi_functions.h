/* MPI's totals by function. */
#pragma once

#include "analysis/mpi_totals.h"
#include "profile/key.h"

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
