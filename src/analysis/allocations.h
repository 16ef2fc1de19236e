/* The selected bytes by any keys: allocated, live at the peak, and never freed. Keys of code read
 * the innermost frame of the program's own. */
#pragma once

#include "profile/classifier.h"

enum allocation_kind {
    ALLOCATION_TOTAL,
    ALLOCATION_AT_PEAK,
    ALLOCATION_AT_EXIT,
    ALLOCATION_KIND_COUNT,
};

struct allocation_amount {
    uint64_t bytes, blocks;
    double variance; /* of the bytes; 0 if they are exact */
};

struct allocation_group {
    struct subject subject;
    struct allocation_amount of[ALLOCATION_KIND_COUNT];
};

struct allocations {
    bool recorded;
    VECTOR(struct allocation_group) groups; /* by falling bytes at the peak, then allocated */
    struct allocation_amount sums[ALLOCATION_KIND_COUNT];
    size_t process_count;   /* that allocated; each has its own peak */
    uint64_t peak_resident; /* the largest of any process; 0 if none was read */
};

bool allocations_exist(const struct result *result);

/* Release them even if this fails. */
MUST_USE struct error *allocations_init(struct allocations *allocations,
                                        const struct profile *profile, const struct key_list *keys);
void allocations_deinit(struct allocations *allocations);

/* Two standard errors of the bytes. */
uint64_t allocation_error(struct allocation_amount amount);
