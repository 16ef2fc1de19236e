/* Reads the logs of watched loops back, as the instructions that ran and the addresses they used.
 */
#pragma once

#include "instrument/exchange.h"

/* One entry of a machine loop, from its header on, with what it called of the copied functions. */
struct burst {
    uint32_t loop;          /* of the code map */
    bool is_whole;          /* it lasted until the loop was left */
    uint64_t stack_pointer; /* as the loop was entered */
    u64_vector words;       /* private, like the rest */
    const struct instrument_plan *plan;
    size_t word;
    const struct instrument_subject *subject;
    uint32_t instruction, end;
};

struct burst_step {
    uint32_t function;    /* of the code map */
    uint32_t instruction; /* in its flow graph */
    /* Of its explicit operand. A push, a gather, a string instruction and thread-local data have
     * none. */
    bool has_address;
    uint64_t address;
};

/* Start with a zeroed burst and a position of 0, and release the burst at the end. */
bool burst_next(const struct instrument_exchange *exchange, uint32_t *position,
                struct burst *burst);
void burst_deinit(struct burst *burst);

/* What the search within other bursts keeps for each watch. */
struct inner_entries {
    bool is_wanted;
    uint64_t count;
    size_t end; /* of the last */
};

/* No burst begins while another is logged. This cuts entries 1, 3, 7 and so on of the wanted
 * watches out of an outer burst. Start each of those at a position of 0. */
bool burst_next_within(const struct burst *outer, size_t *position, struct inner_entries *entries,
                       struct burst *inner);

/* False at its end. */
bool burst_step(struct burst *burst, struct burst_step *step);
