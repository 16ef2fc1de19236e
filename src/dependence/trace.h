/* One burst, cut into passes through its machine loop, as the memory that each pass touched.
 * A pass is one iteration of the source, or several if the loop is vectorized or unrolled. */
#pragma once

#include "decode/data_flow.h"
#include "instrument/bursts.h"
#include "loops/source_loops.h"

struct code_place {
    uint32_t function, instruction; /* as in struct burst_step */
};

/* An instruction of a function that some burst ran. */
struct traced_instruction {
    struct data_flow flow;
    enum instruction_flow control;
    bool is_after_call;
    bool is_slot;    /* it addresses a fixed place in its function's frame */
    uint8_t blind;   /* a set of enum blind_spot */
    uint32_t burst;  /* the last that ran it, counted from 1 */
    uint32_t access; /* in that burst */
};

/* An instruction that touches memory, over the whole burst. */
struct traced_access {
    struct code_place place;
    const struct traced_instruction *code;
    bool is_own; /* of the loop, and not of an inner loop or a callee */
    bool moves;  /* it used more than one address */
    /* Of its first use in each pass: */
    bool is_irregular;
    uint32_t passes, first_pass, last_pass;
    uint64_t first_address, last_address;
    int64_t step; /* from pass to pass */
    /* The iterations of a pass that it works for, which strides_find fills in: */
    bool is_placed; /* else it may be any of them */
    uint32_t first_iteration, lanes;
    int64_t stride;
};

#define TRACE_NEXT_PASS UINT32_MAX

struct __attribute__((packed, aligned(4))) trace_event {
    uint64_t address;
    uint32_t access; /* or TRACE_NEXT_PASS, which also comes first */
};

/* A whole pass in which the flow of values is worth following. */
struct chosen_pass {
    struct burst cursor; /* after its first step; it borrows the burst's words */
    struct burst_step first;
    uint32_t steps;
};

struct trace {
    const struct code_map *map;
    struct traced_instruction **code; /* by function of the map, and instruction; made on demand */
    uint32_t burst_count;
    /* Of the burst at hand: */
    const struct loop_traits *traits;
    uint32_t iterations_per_pass;
    uint32_t function; /* the loop's */
    uint32_t passes;
    bool ends_in_test; /* its last pass only found that the loop was over */
    uint64_t stack_pointer;
    unsigned blind_spots;
    string_vector callees; /* that were not followed; they last like the result */
    VECTOR(struct traced_access) accesses;
    VECTOR(struct trace_event) events;
    VECTOR(struct chosen_pass) chosen; /* the first few, and those that take a new path */
};

void trace_init(struct trace *trace, const struct code_map *map);
void trace_deinit(struct trace *trace);

/* Replaces the burst at hand. */
void trace_read(struct trace *trace, struct burst *burst);

static inline const struct flow_instruction *trace_instruction(const struct trace *trace,
                                                               struct code_place place) {
    return &trace->map->functions.items[place.function].graph.instructions.items[place.instruction];
}
