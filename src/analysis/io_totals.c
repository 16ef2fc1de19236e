#include "analysis/io_totals.h"

#include "profile/classifier.h"
#include "profile/scan.h"

#include <string.h>

bool io_totals_exist(const struct result *result) {
    return result_number(result, FACT_IO_RECORDED) || sample_block_has_series(result, SERIES_IO);
}

bool io_totals_is_storage(const struct result_object *file) {
    return strcmp(file->kind, FILE_KIND_STORAGE) == 0;
}

const struct result_object *io_totals_file(const struct result *result,
                                           const struct io_group *group) {
    return &result->objects.items[group->subject.columns[SAMPLE_OBJECT]];
}

struct key_list io_totals_usual_keys(void) {
    return (struct key_list){{&key_table[KEY_FILE], &key_table[KEY_FUNCTION]}, 2};
}

static void add_row(struct io_sums *sums, const struct sample *row) {
    uint64_t bytes = (uint64_t)row->value_high << 32 | row->value;
    sums->read_bytes += row->peer == IO_READ ? bytes : 0;
    sums->written_bytes += row->peer == IO_WRITE ? bytes : 0;
    sums->calls += row->count;
    sums->time_ns += row->weight_ns;
}

static void take_row(struct io_totals *totals, struct classifier *classes, const struct scan *scan,
                     size_t index) {
    struct sample row = scan_row(scan, index);
    const struct result_object *file = &scan->profile->result->objects.items[row.object];
    if (strcmp(file->kind, FILE_KIND_UNSEEN) == 0) {
        add_row(&totals->unseen, &row);
        return;
    }
    struct subject subject = subject_at_own_frame(scan, index);
    uint32_t class = classifier_add(classes, &subject);
    if (class > totals->groups.count)
        vector_push(&totals->groups, (struct io_group){subject});
    struct io_group *group = &totals->groups.items[class - 1];
    add_row(&group->sums, &row);
    add_row(&totals->all, &row);
    if (io_totals_is_storage(file)) {
        add_row(&totals->storage, &row);
        group->storage_ns += row.weight_ns;
    }
}

static int compare_groups(const void *left, const void *right) {
    const struct io_sums *first = &((const struct io_group *)left)->sums;
    const struct io_sums *second = &((const struct io_group *)right)->sums;
    int order = COMPARE(second->time_ns, first->time_ns);
    return order ? order : COMPARE(second->read_bytes, first->read_bytes);
}

struct error *io_totals_init(struct io_totals *totals, const struct profile *profile,
                             const struct key_list *keys) {
    *totals = (struct io_totals){0};
    CLEANUP(classifier_deinit) struct classifier classes = {profile, *keys};
    CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, SERIES_IO, SCAN_ALL_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            take_row(totals, &classes, &scan, i);
    }
    vector_sort(&totals->groups, compare_groups);
    return NULL;
}

void io_totals_deinit(struct io_totals *totals) {
    vector_deinit(&totals->groups);
}
