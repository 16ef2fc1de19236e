#include "analysis/mpi_functions.h"

#include "profile/classifier.h"

#include <string.h>

#define LARGEST_SIZE_CLASS 63

/* One rank's part of a row. */
struct share {
    uint32_t row, place;
    uint64_t time_ns;
};

struct tally {
    struct mpi_functions *functions;
    const struct profile *profile;
    struct mpi_roster roster;
    struct classifier classes;
    struct map sized, rows, share_ids;
    VECTOR(struct share) shares;
};

static void tally_deinit(struct tally *tally) {
    mpi_roster_deinit(&tally->roster);
    classifier_deinit(&tally->classes);
    map_deinit(&tally->sized);
    map_deinit(&tally->rows);
    map_deinit(&tally->share_ids);
    vector_deinit(&tally->shares);
}

static uint32_t index_of(struct map *map, uint32_t high, uint32_t low) {
    return map_number(map, map_pair(high, low)) - 1;
}

static uint32_t find_row(struct tally *tally, const struct subject *subject) {
    uint32_t object = tally->profile->object_namesakes[subject->columns[SAMPLE_OBJECT]];
    unsigned size_class = MIN(subject->columns[SAMPLE_PEER], LARGEST_SIZE_CLASS);
    uint32_t row = index_of(&tally->rows, index_of(&tally->sized, object, size_class),
                            classifier_add(&tally->classes, subject));
    const struct result_object *function = &tally->profile->result->objects.items[object];
    if (row == tally->functions->functions.count)
        vector_push(
            &tally->functions->functions,
            (struct mpi_function){function->name, mpi_kind_of(function), *subject, size_class});
    return row;
}

static void add_calls(struct tally *tally, const struct scan *scan, size_t index) {
    struct subject subject = subject_at_own_frame(scan, index);
    uint32_t row = find_row(tally, &subject);
    struct mpi_amount amount = mpi_amount_read(scan, index);
    mpi_amount_add(&tally->functions->functions.items[row].calls, amount);
    mpi_amount_add(&tally->functions->sum, amount);
    uint32_t place = tally->roster.places[subject.columns[SAMPLE_THREAD]];
    if (!place)
        return;
    uint32_t share = index_of(&tally->share_ids, row, place);
    if (share == tally->shares.count)
        vector_push(&tally->shares, (struct share){row, place});
    tally->shares.items[share].time_ns += amount.time_ns;
}

static void spread_rows(struct tally *tally) {
    const u32_vector *numbers = &tally->roster.numbers;
    struct mpi_function *rows = tally->functions->functions.items;
    VECTOR_FOR_EACH (share, &tally->shares) {
        struct mpi_function *row = &rows[share->row];
        mpi_spread_consider(&row->spread, !row->rank_count++, numbers->items[share->place - 1],
                            share->time_ns);
        row->spread.mean_ns += share->time_ns;
    }
    for (uint32_t row = 0; row < tally->functions->functions.count; row++) {
        rows[row].spread.mean_ns /= MAX(numbers->count, 1);
        uint32_t absent = 1;
        while (map_get(&tally->share_ids, map_pair(row, absent)))
            absent++;
        if (absent <= numbers->count)
            mpi_spread_consider(&rows[row].spread, false, numbers->items[absent - 1], 0);
    }
}

static int compare_functions(const void *left, const void *right) {
    const struct mpi_function *first = left, *second = right;
    int order = COMPARE(second->calls.time_ns, first->calls.time_ns);
    return order ? order : strcmp(first->name, second->name);
}

static struct error *tally_series(struct mpi_functions *functions, const struct profile *profile,
                                  const struct key_list *keys, enum series series) {
    *functions = (struct mpi_functions){0};
    CLEANUP(tally_deinit)
    struct tally tally = {functions, profile, mpi_roster_of(profile), {profile, *keys}};
    unsigned wanted = MPI_AMOUNT_COLUMNS | SCAN_COLUMN(SAMPLE_OBJECT) |
                      (series == SERIES_MPI_SIZES ? SCAN_COLUMN(SAMPLE_PEER) : 0);
    for (size_t i = 0; i < keys->count; i++)
        wanted |= SCAN_COLUMN(keys->keys[i]->column);
    CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, series, wanted);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            add_calls(&tally, &scan, i);
    }
    spread_rows(&tally);
    vector_sort(&functions->functions, compare_functions);
    return NULL;
}

struct error *mpi_functions_init(struct mpi_functions *functions, const struct profile *profile,
                                 const struct key_list *keys) {
    return tally_series(functions, profile, keys, SERIES_MPI_CALLS);
}

struct error *mpi_functions_init_sizes(struct mpi_functions *functions,
                                       const struct profile *profile, const struct key_list *keys) {
    return tally_series(functions, profile, keys, SERIES_MPI_SIZES);
}

void mpi_functions_deinit(struct mpi_functions *functions) {
    vector_deinit(&functions->functions);
}
