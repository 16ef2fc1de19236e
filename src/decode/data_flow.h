/* Which values one instruction combines, in which way, and where the result goes. */
#pragma once

#include "decode/operation.h"

/* Places are registers, numbered as in operation.h, or one of these. */
#define DATA_X87 61 /* all of its registers */
#define DATA_MEMORY 62
#define DATA_FLAGS 63
#define DATA_INPUT_LIMIT 6

enum combination {
    /* These pass their inputs on: */
    COMBINE_COPY,
    COMBINE_SWAP,
    COMBINE_SHUFFLE,
    COMBINE_SELECT,
    /* These compute: */
    COMBINE_CONVERT,
    COMBINE_ADD,
    COMBINE_MULTIPLY,
    COMBINE_MINIMUM,
    COMBINE_MAXIMUM,
    COMBINE_AND,
    COMBINE_OR,
    COMBINE_XOR,
    COMBINE_COMPARE,
    COMBINE_OTHER,
    COMBINE_COUNT,
};

struct data_input {
    uint8_t place;
    int8_t weight; /* in a sum: 1, -1 or an index's scale; 0 for a factor or a mask */
};

struct data_flow {
    enum combination how;
    /* Without a register of which the instruction only keeps lanes that it does not work on. */
    struct data_input inputs[DATA_INPUT_LIMIT];
    uint8_t input_count;
    uint64_t outputs;           /* a set of places */
    uint64_t address_registers; /* a set, for an instruction that touches memory */
    int64_t constant;           /* what it copies, adds or multiplies by */
    uint16_t size;              /* of its explicit memory operand */
    bool loads, stores, is_floating, is_packed, is_masked;
    bool has_lane_addresses; /* a gather or scatter */
    bool is_string;
    bool is_thread_local;
    bool tests_equality; /* of the flags */
    uint8_t base;        /* of an address without an index; else OPERAND_NONE */
    bool is_constant_address;
};

/* What does not decode has no inputs and no outputs. Nor have calls and returns any outputs. */
void data_flow_decode(uint16_t machine, struct span code, struct data_flow *flow);
