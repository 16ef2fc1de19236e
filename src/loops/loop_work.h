/* A tally of the work in some blocks: how much of it is packed, and how it walks through memory. */
#pragma once

#include "loops/loop_traits.h"

struct loop_work {
    struct loop_traits traits; /* as if its packed work made it vectorized */
    uint32_t packed_count;     /* of arithmetic instructions */
    uint32_t scalar_count;     /* of floating-point ones, other than additions */
    uint32_t scalar_sum_count; /* of floating-point additions */
    uint32_t branch_count;     /* conditional */
    uint32_t store_count;      /* to anything but the stack */
    uint32_t access_count;     /* to anything but the stack and constants */
    bool calls_scalar_code, calls_vector_code;
    bool tests_lanes;       /* it turns a vector's lanes into flags or bits */
    bool moves_lanes;       /* it loads or stores a vector's elements one by one */
    bool has_packed_access; /* to anything but the stack and constants */
    /* In a loop, packed accesses that leave no gap from one trip to the next, */
    bool has_packed_stream;
    bool has_packed_strides; /* or that step evenly with gaps, */
    bool has_packed_lookups; /* or whose addresses follow no rule. */
    bool has_scalar_stream;  /* the same fields of each element are worked on one by one */
    bool has_unit_counter;   /* a register counts its trips */
    uint32_t step_bytes;     /* the least that a stream without gaps advances in a trip, or 0 */
    uint32_t kinds;          /* a bit for each enum operation_kind of floating-point arithmetic */
};

/* The blocks are in the order in which they run. */
struct loop_work loop_work_of_blocks(const struct code_map *map,
                                     const struct mapped_function *function,
                                     const u32_vector *blocks, bool is_loop);
/* Of a machine loop's own blocks. */
struct loop_work loop_work_of(const struct code_map *map, uint32_t loop);
/* The verdict on a machine loop with this work. */
struct loop_traits loop_traits_of_work(const struct code_map *map, uint32_t loop,
                                       const struct loop_work *work);
