/* What it takes to run an x86-64 instruction at another address, with other code around it. */
#pragma once

#include "decode/instruction.h"

/* The flags that an addition changes, as bits of rflags. */
#define MOBILITY_ALL_FLAGS 0x8d5U

struct mobility {
    uint16_t flags_read;
    uint16_t flags_replaced; /* whatever its operands are */
    uint8_t relative_offset; /* of a displacement of 32 bits from its end to data; or 0 */
    uint8_t condition;       /* of a conditional branch, as its opcode has it */
    const char *obstacle;    /* why it cannot be moved; or NULL */
    /* Whether it reads or writes memory at an address that `lea` can work out, */
    bool has_plain_access;
    uint8_t base, index; /* from these registers, as the machine numbers them; or REGISTER_NONE */
    uint8_t scale;
    int32_t displacement;
};

bool mobility_decode(struct span code, struct mobility *mobility);
