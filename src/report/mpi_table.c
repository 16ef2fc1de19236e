#include "report/mpi_table.h"

#include <string.h>

void mpi_table_add_rows(struct table *table, const struct report_request *request,
                        const struct sorting *sorting, const struct row_source *rows,
                        bool are_in_order) {
    size_t limit = report_limit(request, MPI_USUAL_ROWS);
    bool sorts = request->sort_column || limit < rows->count || !are_in_order;
    size_t rest = row_source_add(rows, table, sorts ? sorting : NULL, limit);
    if (rest)
        table_note(table, "%zu more row%s, in the order of %s; --limit N shows more.", rest,
                   report_plural(rest), sorting->column->title);
}

static void warn_of_idle_filters(struct table *table, const struct profile *profile,
                                 enum series series) {
    static const char *const keys[] = {
        [SERIES_MPI_CALLS] = "caller, MPI function, rank",
        [SERIES_MPI_MESSAGES] = "the sender's rank",
        [SERIES_MPI_SIZES] = "MPI function, rank",
    };
    for (enum sample_column column = 0; column < SAMPLE_COLUMN_COUNT; column++) {
        bool applies = column == SAMPLE_THREAD ||
                       (column == SAMPLE_STACK && series == SERIES_MPI_CALLS) ||
                       (column == SAMPLE_OBJECT && series != SERIES_MPI_MESSAGES);
        if (profile->passes[column] && !applies) {
            table_warn(table,
                       "a filter was ignored: these totals are kept only by %s, host, process, "
                       "thread and time",
                       keys[series]);
            return;
        }
    }
}

void mpi_table_add_warnings(struct table *table, const struct profile *profile, enum series series,
                            const char *things) {
    const struct selection *selection = profile->selection;
    if (!mpi_totals_exist(profile->result)) {
        report_warn_of_none(table, profile->result, "MPI calls", "trace");
        return;
    }
    if (!table->row_count && selection_is_partial(selection))
        table_warn(table, "no %s match the filters", things);
    else if (!table->row_count)
        table_warn(table, "the program had no %s", things);
    else if (selection->from_ns || selection->to_ns)
        table_note(table, "Totals are kept for stretches of time, and each counts where it began.");
    warn_of_idle_filters(table, profile, series);
    report_warn_if_partial(table, profile);
}

string_vector mpi_table_respell_filters(struct arena *arena, const string_vector *filters) {
    const char *key = key_table[KEY_FUNCTION].name;
    string_vector respelled = {arena_allocate(arena, (filters->count + 1) * sizeof(char *))};
    VECTOR_FOR_EACH (filter, filters) {
        const char *rest = *filter + strcspn(*filter, "!=");
        bool names_mpi = rest == *filter + strlen(key) &&
                         strncasecmp(*filter, key, strlen(key)) == 0 &&
                         strncmp(rest + strspn(rest, "!="), "MPI_", strlen("MPI_")) == 0;
        respelled.items[respelled.count++] =
            names_mpi ? arena_format(arena, "%s%s", key_table[KEY_SYNC_OBJECT].name, rest)
                      : *filter;
    }
    return respelled;
}
