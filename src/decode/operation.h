/* What one instruction computes, and on what: more than instruction.h tells, for judging loops. */
#pragma once

#include "base/macros.h"

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_MOVE,    /* a copy, load or store, with any extension of an integer */
    OPERATION_ADDRESS, /* lea: its memory operand is neither read nor written */
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_FUSED_MULTIPLY_ADD,
    OPERATION_DIVIDE,
    OPERATION_SQUARE_ROOT,
    OPERATION_MINIMUM_OR_MAXIMUM,
    OPERATION_COMPARE,
    OPERATION_SELECT, /* a blend or a conditional move */
    OPERATION_LOGIC,
    OPERATION_SHIFT,
    OPERATION_SHUFFLE, /* anything that moves elements between lanes */
    OPERATION_BROADCAST,
    OPERATION_CONVERT,
    OPERATION_GATHER,
    OPERATION_SCATTER,
    OPERATION_ZERO, /* such as `xor %eax,%eax`, which reads nothing */
};

/* Each includes those before it. */
enum vector_isa {
    ISA_NONE,
    ISA_SSE,
    ISA_SSE2,
    ISA_SSE3, /* and SSSE3 */
    ISA_SSE4,
    ISA_AVX,
    ISA_AVX2, /* and FMA */
    ISA_AVX512,
};

/* Registers are numbered: the general ones as in DWARF, and then the vector and mask registers. */
#define OPERAND_FIRST_VECTOR 16
#define OPERAND_FIRST_MASK 48
#define OPERAND_NONE 0xff
#define OPERAND_VECTOR_SET (UINT64_C(0xffffffff) << OPERAND_FIRST_VECTOR)

struct memory_operand {
    bool reads, writes;
    bool is_constant_address; /* relative to the instruction, or absolute */
    uint8_t base, index, scale;
    uint16_t size; /* in bytes */
    int64_t displacement;
};

struct operation {
    const char *mnemonic; /* in Intel's spelling */
    enum operation_kind kind;
    enum vector_isa isa;
    /* It works on several elements. A copy, or logic, in a vector register is packed even in scalar
     * code. */
    bool is_packed;
    bool is_floating; /* its elements; x87's too */
    bool is_masked;
    uint8_t element_bits;   /* of its result, or for a comparison its sources */
    uint16_t register_bits; /* of its widest vector register, or 0 */
    /* Sets of registers. `read` leaves out those that only form an address, but for lea. */
    uint64_t read, written;
    uint8_t destination; /* the register of its first operand, if it writes that; or OPERAND_NONE */
    bool has_memory, has_immediate;
    struct memory_operand memory; /* the explicit one: not that of a push or call */
    int64_t immediate;            /* inc and dec have 1 */
};

/* `machine` is ELF's EM_ value. False for another machine than x86, or bytes that do not decode. */
bool operation_decode(uint16_t machine, struct span code, struct operation *operation);

/* Whether its mnemonic, after any `v`, begins with one of the prefixes, which spaces keep apart. */
bool operation_is_named(const struct operation *operation, const char *prefixes);
/* Which operand of a fused multiply-add is added, counted from 0. */
uint32_t operation_addend(const struct operation *operation);

/* Such as "AVX2"; empty for ISA_NONE. */
const char *vector_isa_name(enum vector_isa isa);
