/* What the unit tests share: cmocka, a seeded generator, and a scratch folder. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static inline void assert_succeeds(struct error *error) {
    if (error)
        fail_msg("%s", error->message);
}

/* SplitMix64. */
static inline uint64_t random_below(uint64_t *seed, uint64_t limit) {
    uint64_t value = *seed += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return (value ^ value >> 31) % limit;
}

/* A cmocka set-up and tear-down whose state is the path of an empty folder. */
static inline int scratch_create(void **state) {
    const char *parent = getenv("TMPDIR");
    *state = memory_format("%s/sonde-unit-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(*state) ? 0 : -1;
}

static inline int scratch_remove_entry(const char *path, const struct stat *status, int kind,
                                       struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static inline int scratch_destroy(void **state) {
    int failed = nftw(*state, scratch_remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

#define test_in_scratch(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_destroy)
