/* Where one instruction touches memory, and how it forms addresses in general registers. */
#pragma once

#include "decode/instruction.h"

/* base + index * scale + displacement. Registers are numbered as in DWARF, or REGISTER_NONE. */
struct address_form {
    uint8_t base, index, scale;
    bool is_relative; /* the displacement is an address in the instruction's module */
    bool is_partial;  /* a part of the sum is in no general register, as in a gather */
    int64_t displacement;
};

enum access_place {
    PLACE_NONE,
    PLACE_OPERAND,
    PLACE_STACK,        /* a push or pop */
    PLACE_THREAD_LOCAL, /* through a segment whose base no sample has */
};

enum access_pace {
    PACE_QUICK,    /* about a cycle */
    PACE_MODERATE, /* a multiplication, or arithmetic in a vector register */
    PACE_SLOW,     /* a division, a call, a fence and the like */
};

struct access {
    uint8_t length;
    enum instruction_flow flow;
    uint64_t target; /* as in struct instruction */
    enum access_pace pace;
    bool enters_kernel;
    bool repeats; /* a string instruction, which is interrupted midway */
    enum access_place place;
    struct address_form operand;
    uint64_t read, written; /* sets of registers, as in decode/operation.h */
    bool loads_pointer;     /* it copies its operand into the whole of its own base register */
    /* Unless it is REGISTER_NONE, this register becomes `sum` of the registers as they were. */
    uint8_t summed;
    struct address_form sum;
};

/* `machine` is ELF's EM_ value. False for another machine than x86, or bytes that do not decode. */
bool access_decode(uint16_t machine, struct span code, uint64_t address, struct access *access);
