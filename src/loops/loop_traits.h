/* What a machine loop does, judged from its own instructions: not from those of loops within it. */
#pragma once

#include "decode/operation.h"
#include "loops/code_map.h"

/* Bits of a set. */
enum element_type {
    ELEMENT_INT8 = 1 << 0,
    ELEMENT_INT16 = 1 << 1,
    ELEMENT_INT32 = 1 << 2,
    ELEMENT_INT64 = 1 << 3,
    ELEMENT_FLOAT32 = 1 << 4,
    ELEMENT_FLOAT64 = 1 << 5,
};

enum loop_trait {
    TRAIT_FMA = 1 << 0,
    TRAIT_GATHER = 1 << 1,
    TRAIT_SCATTER = 1 << 2,
    TRAIT_MASKS = 1 << 3,
    TRAIT_DIVISION = 1 << 4,
    TRAIT_SQUARE_ROOT = 1 << 5,
    TRAIT_CONVERSIONS = 1 << 6,
    TRAIT_SPILLS = 1 << 7,
    TRAIT_CALLS = 1 << 8,
};

struct loop_traits {
    bool is_vectorized; /* its lanes are different iterations, or it is a hand-written vector kernel
                         */
    enum vector_isa isa;  /* of its packed work, if it is vectorized */
    uint16_t vector_bits; /* likewise */
    uint16_t lanes;       /* likewise: iterations in one vector; 0 if that is not known */
    uint16_t unroll;      /* 1 if it is not unrolled, or that is not known */
    unsigned elements;    /* a set of enum element_type */
    unsigned traits;      /* a set of enum loop_trait */
    bool
        is_doubtful; /* irreducible, or with undecodable bytes or unknown jumps: no verdict holds */
    bool sums_in_order; /* it is vectorized, but adds a vector's lanes to a sum one by one */
};
