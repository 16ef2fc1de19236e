/* What one machine instruction does. */
#pragma once

#include "base/macros.h"

enum instruction_flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_STOP, /* a trap or halt */
};

/* Registers are numbered as in DWARF. */
#define REGISTER_NONE 0xff

enum instruction_move {
    MOVE_NONE,
    MOVE_PUSH,
    MOVE_POP,   /* into `destination`, if that is a general register */
    MOVE_LEAVE, /* the stack pointer takes the frame pointer's value, which is then popped */
    MOVE_ADD,   /* destination = source + displacement */
    MOVE_LOAD,  /* destination = the word at source + displacement */
    MOVE_STORE, /* the word at destination + displacement = source */
};

struct instruction {
    uint8_t length;
    enum instruction_flow flow;
    uint64_t target;       /* of a direct branch, jump or call; else 0 */
    uint64_t data_address; /* of an operand that is relative to the instruction; else 0 */
    /* The effect on whole general registers, as far as following a stack needs it. */
    enum instruction_move move;
    uint8_t destination, source;
    int64_t displacement;
    uint32_t written_registers; /* a bit for each */
    /* A load or jump through memory with an index register, as from a jump table. */
    bool indexes;
    uint8_t index_base; /* or REGISTER_NONE */
    bool does_nothing;
    uint64_t index_displacement;
};

/* `machine` is ELF's EM_ value. False for another machine than x86, or bytes that do not decode. */
bool instruction_decode(uint16_t machine, struct span code, uint64_t address,
                        struct instruction *instruction);
/* Writes the instruction in AT&T syntax, spelled as objdump spells it. */
bool instruction_format(uint16_t machine, struct span code, uint64_t address, char *text,
                        size_t text_size);
