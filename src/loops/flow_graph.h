/* The basic blocks of a function's machine code, and the ways between them. Compilers keep data out
 * of x86 code, so each piece is decoded from its first byte to its last. */
#pragma once

#include "base/vector.h"
#include "decode/instruction.h"
#include "decode/operation.h"

/* A function's main part, a cold part or a clone. */
struct flow_piece {
    uint64_t address;
    struct span bytes;
};

struct flow_table_entry {
    uint64_t table_address, target;
};

struct flow_input {
    uint16_t machine;
    const struct flow_piece *pieces; /* by rising address, without overlaps */
    size_t piece_count;
    const struct flow_table_entry *entries; /* of its jump tables */
    size_t entry_count;
    /* Optional: whether a call to this address, or through this slot, never comes back. */
    bool (*never_returns)(const void *context, uint64_t address);
    const void *context;
};

struct flow_instruction {
    uint64_t address;
    const uint8_t *bytes; /* in the input */
    struct instruction decoded;
    uint32_t block;
    bool is_invalid; /* a byte that does not decode, which ends its block */
};

struct flow_block {
    uint32_t first_instruction, instruction_count;
    uint32_t first_successor, successor_count;     /* in `successors` */
    uint32_t first_predecessor, predecessor_count; /* in `predecessors` */
    bool has_unknown_exit; /* a jump through a register without a table, or an invalid byte */
    bool is_padding;       /* nothing leads here, and it does nothing; it has no successor */
    bool ends_handler; /* it runs only as a C++ handler ends; the code map tells, by the callees */
};

/* Instructions and blocks count from 0, by rising address. */
struct flow_graph {
    uint16_t machine;
    VECTOR(struct flow_instruction) instructions;
    VECTOR(struct flow_block) blocks;
    u32_vector successors, predecessors;
    bool has_invalid_bytes;
};

#define FLOW_NONE UINT32_MAX

/* The pieces' bytes must outlive the graph. */
void flow_graph_init(struct flow_graph *graph, const struct flow_input *input);
void flow_graph_deinit(struct flow_graph *graph);

/* The instruction that holds the address, or FLOW_NONE. */
uint32_t flow_graph_find(const struct flow_graph *graph, uint64_t address);

/* False for a byte that does not decode. */
bool flow_operation(const struct flow_graph *graph, const struct flow_instruction *instruction,
                    struct operation *operation);

static inline const struct flow_instruction *flow_block_first(const struct flow_graph *graph,
                                                              uint32_t block) {
    return &graph->instructions.items[graph->blocks.items[block].first_instruction];
}
static inline const struct flow_instruction *flow_block_last(const struct flow_graph *graph,
                                                             uint32_t block) {
    return flow_block_first(graph, block) + graph->blocks.items[block].instruction_count - 1;
}
static inline uint32_t flow_successor(const struct flow_graph *graph, uint32_t block,
                                      uint32_t index) {
    return graph->successors.items[graph->blocks.items[block].first_successor + index];
}
static inline uint32_t flow_predecessor(const struct flow_graph *graph, uint32_t block,
                                        uint32_t index) {
    return graph->predecessors.items[graph->blocks.items[block].first_predecessor + index];
}
