/* The table of a result that holds the limits of the machine that it was collected on. */
#pragma once

#include "base/macros.h"

enum roof_kind {
    /* FLOP a second. Each precision has its three in rising order. */
    ROOF_SINGLE_SCALAR,
    ROOF_SINGLE_VECTOR, /* additions and multiplications, not fused */
    ROOF_SINGLE_FMA,
    ROOF_DOUBLE_SCALAR,
    ROOF_DOUBLE_VECTOR,
    ROOF_DOUBLE_FMA,
    /* Bytes a second that instructions load and store. */
    ROOF_L1,
    ROOF_L2,
    ROOF_L3,
    ROOF_DRAM,
    ROOF_KIND_COUNT,
};

/* A kind that the machine lacks has no row. */
struct result_roof {
    uint32_t kind;              /* enum roof_kind, or one from a later version */
    uint32_t threads;           /* that ran at once, each on a CPU of its own */
    uint64_t rate;              /* of all of them together */
    uint64_t working_set_bytes; /* likewise; 0 for arithmetic */
    uint32_t is_disturbed;      /* other work took the CPUs meanwhile, so it may be too low */
    const char *kernel;         /* that reached the rate, such as "AVX load" */
};

static inline bool roof_is_bandwidth(enum roof_kind kind) {
    return kind >= ROOF_L1;
}
