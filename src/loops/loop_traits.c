/* Packed instructions alone do not make a loop vectorized: compilers also pack two fields of one
 * iteration, and copy structures through vector registers. Such a loop still does part of its
 * arithmetic in scalars, or branches on single values, or leaves gaps in what it walks through. */
#include "loops/loop_work.h"

enum {
    KERNEL_LEAST_PACKED = 12,     /* instructions */
    KERNEL_PACKED_PER_SCALAR = 4, /* likewise */
};

/* Written with intrinsics, it may branch, call and look up addresses as it likes. */
static bool is_vector_kernel(const struct loop_work *work) {
    return work->packed_count >= KERNEL_LEAST_PACKED && work->traits.lanes >= 4 &&
           work->packed_count >=
               KERNEL_PACKED_PER_SCALAR *
                   (work->scalar_count + work->scalar_sum_count + work->branch_count);
}

static bool has_vector_work(const struct loop_work *work) {
    if (work->calls_vector_code || work->traits.traits & (TRAIT_GATHER | TRAIT_SCATTER) ||
        is_vector_kernel(work))
        return true;
    if (work->calls_scalar_code || work->scalar_count || work->has_scalar_stream)
        return false;
    if (work->branch_count > 1 && !work->tests_lanes &&
        !(work->has_packed_stream && work->packed_count))
        return false;
    /* A sum that must keep its order adds a vector's lanes one by one. */
    if (work->has_packed_stream)
        return true;
    if (!work->packed_count)
        return false;
    if (work->has_packed_lookups)
        return work->traits.lanes >= 4 && !work->scalar_sum_count &&
               (work->tests_lanes || work->traits.vector_bits > 128);
    if (work->scalar_sum_count)
        return !work->has_packed_strides &&
               work->scalar_sum_count % MAX(work->traits.lanes, 2) == 0;
    return work->access_count || work->traits.lanes >= 4 ||
           !(work->traits.elements & ELEMENT_FLOAT64);
}

/* The packed work around a vectorized loop is that loop's preparation and remainder, unless the
 * lanes of both are iterations of the outer one. */
static bool is_vectorized_around(const struct code_map *map, uint32_t loop,
                                 const struct loop_work *work) {
    const struct mapped_function *function = &map->functions.items[map->loops.items[loop].function];
    const struct loop_forest *forest = &function->forest;
    uint32_t index = map->loops.items[loop].index;
    bool has_packed_child = false;
    for (uint32_t i = 0; i < forest->loops.items[index].block_count; i++) {
        uint32_t block = loop_member(forest, index, i), inner = forest->innermost.items[block];
        if (forest->loops.items[inner].parent != index ||
            forest->loops.items[inner].header != block)
            continue;
        struct loop_work child = loop_work_of(map, function->first_loop + inner);
        if (child.has_packed_stream)
            return false;
        has_packed_child |= has_vector_work(&child);
    }
    return is_vector_kernel(work) || (has_packed_child && work->has_packed_stream);
}

/* A block that ends in the unknown has no way back, so it lies just outside the loop. */
static bool is_doubtful(const struct mapped_function *function, uint32_t index) {
    const struct flow_graph *graph = &function->graph;
    const struct machine_loop *loop = &function->forest.loops.items[index];
    for (uint32_t i = 0; i < loop->block_count; i++) {
        uint32_t block = loop_member(&function->forest, index, i);
        for (uint32_t j = 0; j < graph->blocks.items[block].successor_count; j++)
            if (graph->blocks.items[flow_successor(graph, block, j)].has_unknown_exit)
                return true;
    }
    return loop->is_irreducible;
}

struct loop_traits loop_traits_of_work(const struct code_map *map, uint32_t loop,
                                       const struct loop_work *work) {
    const struct mapped_function *function = &map->functions.items[map->loops.items[loop].function];
    uint32_t index = map->loops.items[loop].index;
    struct loop_traits traits = work->traits;
    traits.is_doubtful = is_doubtful(function, index);
    if (!function->forest.loops.items[index].has_children) {
        traits.is_vectorized = has_vector_work(work);
        traits.sums_in_order = traits.is_vectorized && !is_vector_kernel(work) &&
                               work->scalar_sum_count >= MAX(traits.lanes, 2U);
    } else {
        traits.unroll = 1;
        traits.is_vectorized = (work->has_packed_stream || is_vector_kernel(work)) &&
                               is_vectorized_around(map, loop, work);
    }
    if (!traits.is_vectorized) {
        traits.isa = ISA_NONE;
        traits.vector_bits = traits.lanes = 0;
    }
    return traits;
}
