/* An unrolled loop has several copies of each access of the source. Copies of one that steps evenly
 * lie a stride apart; those of any other are told by their line and their order. */
#include "dependence/findings.h"

enum {
    COPY_SEARCH_LIMIT = 2048
}; /* accesses; the search is quadratic */

static uint64_t magnitude(int64_t number) {
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static bool is_stream(const struct traced_access *access) {
    return access->is_own && access->passes > 1 && !access->is_irregular && access->step;
}

static bool are_alike(const struct traced_access *left, const struct traced_access *right) {
    return left->is_own == right->is_own && left->code->flow.stores == right->code->flow.stores &&
           left->code->flow.size == right->code->flow.size && is_stream(left) == is_stream(right);
}

static bool share_line(const struct trace *trace, const struct traced_access *left,
                       const struct traced_access *right) {
    const uint32_t *sites = trace->map->functions.items[trace->function].sites.items;
    return right->place.function == trace->function &&
           sites[left->place.instruction] == sites[right->place.instruction];
}

static uint64_t origin_of(const struct traced_access *access) {
    return access->first_address - (uint64_t)access->step * access->first_pass;
}

static bool has_copy_at(const struct trace *trace, const struct traced_access *access,
                        uint64_t origin) {
    VECTOR_FOR_EACH (other, &trace->accesses)
        if (are_alike(access, other) && other->step == access->step && origin_of(other) == origin &&
            (share_line(trace, access, other) ||
             access->code->flow.address_registers == other->code->flow.address_registers))
            return true;
    return false;
}

static uint32_t first_iteration_of_stream(const struct trace *trace,
                                          const struct traced_access *access) {
    uint64_t span = (uint64_t)access->stride * access->lanes, origin = origin_of(access) - span;
    uint32_t iteration = 0;
    for (; iteration + 2 * access->lanes <= trace->iterations_per_pass &&
           has_copy_at(trace, access, origin);
         origin -= span)
        iteration += access->lanes;
    return iteration;
}

static uint32_t first_iteration_by_order(const struct trace *trace,
                                         const struct traced_access *access) {
    uint32_t rank = 0, count = 0;
    VECTOR_FOR_EACH (other, &trace->accesses) {
        if (are_alike(access, other) && share_line(trace, access, other)) {
            rank += other < access;
            count++;
        }
    }
    return rank * trace->iterations_per_pass / MAX(count, 1);
}

void strides_find(struct trace *trace) {
    uint32_t iterations = trace->iterations_per_pass;
    bool has_copies = iterations > 1 && trace->accesses.count <= COPY_SEARCH_LIMIT;
    VECTOR_FOR_EACH (access, &trace->accesses) {
        if (is_stream(access)) {
            access->stride = access->step / iterations;
            access->is_irregular = access->step % iterations;
        }
        if (is_stream(access))
            access->lanes = (uint32_t)MAX(
                MIN(access->code->flow.size / magnitude(access->stride), iterations), 1);
    }
    VECTOR_FOR_EACH (access, &trace->accesses) {
        access->is_placed = has_copies && access->place.function == trace->function &&
                            (access->is_own || !trace->traits->is_vectorized);
        if (access->is_placed)
            access->first_iteration = is_stream(access) ? first_iteration_of_stream(trace, access)
                                                        : first_iteration_by_order(trace, access);
    }
}

/* A packed move does not tell the size of its elements, but the loop's arithmetic does. */
static uint64_t widest_element_bytes(const struct loop_traits *traits) {
    if (!traits->elements || traits->elements & (ELEMENT_FLOAT64 | ELEMENT_INT64))
        return 8;
    if (traits->elements & (ELEMENT_FLOAT32 | ELEMENT_INT32))
        return 4;
    return traits->elements & ELEMENT_INT16 ? 2 : 1;
}

enum stride_kind strides_classify(const struct trace *trace, const struct traced_access *access) {
    const struct data_flow *flow = &access->code->flow;
    if (flow->has_lane_addresses)
        return STRIDE_UNSEEN;
    if (access->is_irregular)
        return STRIDE_IRREGULAR;
    if (!access->step)
        return STRIDE_UNIFORM;
    uint64_t bytes = magnitude(access->stride);
    bool is_unit = bytes <= (flow->size < 16 ? flow->size : widest_element_bytes(trace->traits));
    return is_unit ? STRIDE_UNIT : STRIDE_CONSTANT;
}
