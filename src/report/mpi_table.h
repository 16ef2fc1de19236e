/* What the reports on MPI's totals share. */
#pragma once

#include "analysis/mpi_totals.h"
#include "profile/key.h"
#include "report/definitions.h"
#include "report/row_source.h"

#define MPI_USUAL_ROWS 30

#define MPI_BYTES_COLUMN(title, flags, match)                                                      \
    { title, COLUMN_INTEGER, COLUMN_IN_BYTES | (flags), match }

/* Sorts and limits the rows, and says how many were left out. Rows that `are_in_order` stay so,
 * unless the user asks for another order or some have to be left out. */
void mpi_table_add_rows(struct table *table, const struct report_request *request,
                        const struct sorting *sorting, const struct row_source *rows,
                        bool are_in_order);

/* Says what the table of this series lacks. `things` is what its rows are made of. */
void mpi_table_add_warnings(struct table *table, const struct profile *profile, enum series series,
                            const char *things);

/* People take function=MPI_Send to mean the function that was called, which is stored as an object.
 * Gives the filters with those respelled. They live in `arena`. */
string_vector mpi_table_respell_filters(struct arena *arena, const string_vector *filters);
