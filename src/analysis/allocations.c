#include "analysis/allocations.h"

#include "analysis/footprint.h"
#include "profile/scan.h"

#include <math.h>

static const enum series series_of[ALLOCATION_KIND_COUNT] = {SERIES_ALLOCATED, SERIES_AT_PEAK,
                                                             SERIES_AT_EXIT};

bool allocations_exist(const struct result *result) {
    return sample_block_has_series(result, SERIES_ALLOCATED);
}

uint64_t allocation_error(struct allocation_amount amount) {
    return (uint64_t)ceil(2 * sqrt(amount.variance));
}

static void add_row(struct allocation_amount *amount, const struct sample *row) {
    amount->bytes += row->weight_ns;
    amount->blocks += row->count;
    amount->variance += (double)row->value * row->value;
}

static struct error *add_kind(struct allocations *allocations, struct classifier *classifier,
                              struct map *processes, enum allocation_kind kind) {
    const struct profile *profile = classifier->profile;
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, series_of[kind], SCAN_ALL_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            struct subject subject = subject_at_own_frame(&scan, i);
            uint32_t class = classifier_add(classifier, &subject);
            if (class > allocations->groups.count)
                vector_push(&allocations->groups, (struct allocation_group){subject});
            add_row(&allocations->groups.items[class - 1].of[kind], &row);
            add_row(&allocations->sums[kind], &row);
            map_set(processes, profile->result->threads.items[row.thread].process, true);
        }
    }
    return NULL;
}

static struct error *find_peak_resident(struct allocations *allocations,
                                        const struct profile *profile) {
    CLEANUP(vector_deinit) footprint_vector readings = {0};
    TRY(footprint_read(profile, &readings));
    VECTOR_FOR_EACH (reading, &readings)
        if (reading->kind == FOOTPRINT_RESIDENT)
            allocations->peak_resident = MAX(allocations->peak_resident, reading->bytes);
    return NULL;
}

static int compare_groups(const void *left, const void *right) {
    const struct allocation_group *a = left, *b = right;
    int order = COMPARE(b->of[ALLOCATION_AT_PEAK].bytes, a->of[ALLOCATION_AT_PEAK].bytes);
    order = order ? order : COMPARE(b->of[ALLOCATION_TOTAL].bytes, a->of[ALLOCATION_TOTAL].bytes);
    return order ? order : COMPARE(a->subject.site, b->subject.site);
}

struct error *allocations_init(struct allocations *allocations, const struct profile *profile,
                               const struct key_list *keys) {
    *allocations = (struct allocations){allocations_exist(profile->result)};
    if (!allocations->recorded)
        return NULL;
    CLEANUP(classifier_deinit) struct classifier classifier = {profile, *keys};
    CLEANUP(map_deinit) struct map processes = {0};
    for (enum allocation_kind kind = 0; kind < ALLOCATION_KIND_COUNT; kind++)
        TRY(add_kind(allocations, &classifier, &processes, kind));
    allocations->process_count = processes.count;
    vector_sort(&allocations->groups, compare_groups);
    return find_peak_resident(allocations, profile);
}

void allocations_deinit(struct allocations *allocations) {
    vector_deinit(&allocations->groups);
}
