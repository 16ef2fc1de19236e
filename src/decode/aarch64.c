/* The masks are those of the Arm Architecture Reference Manual's index by encoding. */
#include "decode/aarch64.h"

#include <string.h>

enum {
    SP = 31, /* or the register that is always zero, in most places */
    WORD = 8,
};

static uint32_t word_at(struct span code, size_t index) {
    uint32_t word = 0;
    if (code.size >= (index + 1) * sizeof word)
        memcpy(&word, code.bytes + index * sizeof word, sizeof word);
    return word;
}

static bool is(uint32_t word, uint32_t mask, uint32_t pattern) {
    return (word & mask) == pattern;
}

static uint32_t field(uint32_t word, unsigned first, unsigned width) {
    return word >> first & ((UINT32_C(1) << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned first, unsigned width) {
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, first, width) ^ sign) - sign;
}

static uint8_t register_at(uint32_t word, unsigned first) {
    return (uint8_t)field(word, first, 5);
}

/* An unknown value goes into the register. */
static struct instruction overwrite(uint8_t number, bool may_be_sp) {
    return (struct instruction){.source = REGISTER_NONE,
                                .written_registers =
                                    number != SP || may_be_sp ? UINT32_C(1) << number : 0};
}

static struct instruction nothing(void) {
    return overwrite(SP, false);
}

static struct instruction assign(enum instruction_move move, uint8_t destination, uint8_t source,
                                 int64_t displacement) {
    return (struct instruction){.move = move,
                                .destination = destination,
                                .source = source,
                                .displacement = displacement,
                                .written_registers = UINT32_C(1) << destination};
}

static struct instruction branch(enum instruction_flow flow, uint64_t address, int64_t distance) {
    return (struct instruction){.flow = flow,
                                .target = address + (uint64_t)distance * AARCH64_INSTRUCTION_SIZE};
}

static struct instruction decode_control(uint32_t word, uint64_t address) {
    if (is(word, 0x7c000000, 0x14000000)) /* b, bl */
        return branch(word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_field(word, 0, 26));
    if (is(word, 0xff000000, 0x54000000) || is(word, 0x7e000000, 0x34000000)) /* b.cond, cbz */
        return branch(FLOW_BRANCH, address, signed_field(word, 5, 19));
    if (is(word, 0x7e000000, 0x36000000)) /* tbz */
        return branch(FLOW_BRANCH, address, signed_field(word, 5, 14));
    if (is(word, 0xfeff0000, 0xd63f0000)) /* blr, also with authentication */
        return (struct instruction){.flow = FLOW_CALL};
    if (word == 0xd65f03c0 || is(word, 0xfffffbff, 0xd65f0bff)) /* ret, retaa, retab */
        return (struct instruction){.flow = FLOW_RETURN};
    if (is(word, 0xfe000000, 0xd6000000)) /* br, and a return through another register */
        return (struct instruction){.flow = FLOW_JUMP};
    if (is(word, 0xffe0001f, 0xd4000001)) /* svc */
        return overwrite(0, false);
    if (is(word, 0xff000000, 0xd4000000)) /* brk, hlt */
        return (struct instruction){.flow = FLOW_STOP};
    /* mrs. Hints sign the link register, which leaves its address as it is. */
    return is(word, 0xffe00000, 0xd5200000) ? overwrite(register_at(word, 0), false) : nothing();
}

static struct instruction decode_arithmetic(uint32_t word) {
    uint8_t to = register_at(word, 0), from = register_at(word, 16);
    bool sets_flags = field(word, 29, 1);
    if (is(word, 0xbf800000, 0x91000000)) { /* add and sub of a constant, and mov with sp */
        int64_t amount = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
        return assign(MOVE_ADD, to, register_at(word, 5), field(word, 30, 1) ? -amount : amount);
    }
    if (is(word, 0xffe0ffe0, 0xaa0003e0) && to != SP && from != SP) /* mov */
        return assign(MOVE_ADD, to, from, 0);
    if (is(word, 0x1f000000, 0x11000000) || is(word, 0x1fe00000, 0x0b200000)) /* other sums */
        return overwrite(to, !sets_flags);
    if (is(word, 0x1f800000, 0x12000000)) /* and, orr, eor and ands with a constant */
        return overwrite(to, field(word, 29, 2) != 3);
    return is(word, 0x1fe00000, 0x1a400000) /* ccmp */ ? nothing() : overwrite(to, false);
}

static struct instruction decode_vector(uint32_t word) {
    uint32_t conversion = field(word, 16, 3);
    bool to_integer =
        is(word, 0x5f20fc00, 0x1e200000) && conversion != 2 && conversion != 3 && conversion != 7;
    bool from_lane = is(word, 0xbfe0ec00, 0x0e002c00);   /* smov, umov */
    bool from_length = is(word, 0xff20f000, 0x04205000); /* SVE's addvl, addpl, rdvl */
    bool counts = is(word, 0xff20e000, 0x0420e000);      /* SVE's cnt, inc, dec */
    return to_integer || from_lane || from_length || counts
               ? overwrite(register_at(word, 0), from_length)
               : nothing();
}

struct transfer {
    uint8_t registers[2], count; /* the general ones */
    bool loads;
    bool is_whole; /* they are words, at a known offset */
    bool moves_base, moves_base_first;
    int64_t offset;
};

static struct transfer describe_pair(uint32_t word) {
    bool is_vector = field(word, 26, 1);
    uint32_t size_class = field(word, 30, 2);
    return (struct transfer){.registers = {register_at(word, 0), register_at(word, 10)},
                             .count = is_vector ? 0 : 2,
                             .loads = field(word, 22, 1),
                             .is_whole = size_class == 2,
                             .moves_base = field(word, 23, 1),
                             .moves_base_first = field(word, 24, 1),
                             .offset = signed_field(word, 15, 7) *
                                       (4 << (is_vector ? size_class : size_class >> 1))};
}

static struct transfer describe_single(uint32_t word) {
    bool is_doubleword = field(word, 30, 2) == 3, is_scaled = field(word, 24, 1);
    bool is_unscaled = !is_scaled && !field(word, 21, 1);
    bool is_atomic = !is_scaled && !is_unscaled && !field(word, 10, 2);
    bool prefetches = is_doubleword && field(word, 23, 1) && !is_atomic;
    return (struct transfer){.registers = {register_at(word, 0)},
                             .count = !field(word, 26, 1) && !prefetches,
                             .loads = field(word, 22, 2) || is_atomic,
                             .is_whole = is_doubleword && (is_scaled || is_unscaled),
                             .moves_base = is_unscaled && field(word, 10, 1),
                             .moves_base_first = field(word, 11, 1),
                             .offset = is_scaled ? (int64_t)field(word, 10, 12) * WORD
                                                 : signed_field(word, 12, 9)};
}

static struct instruction move_word(const struct transfer *transfer, uint8_t number, uint8_t base,
                                    int64_t offset) {
    if (!transfer->is_whole || number == SP)
        return transfer->loads ? overwrite(number, false) : nothing();
    if (transfer->loads)
        return assign(MOVE_LOAD, number, base, offset);
    return (struct instruction){
        .move = MOVE_STORE, .destination = base, .source = number, .displacement = offset};
}

static size_t decode_transfer(struct transfer transfer, uint8_t base, struct instruction *parts) {
    int64_t offset = transfer.moves_base && !transfer.moves_base_first ? 0 : transfer.offset;
    /* A load of the base itself comes last. */
    bool is_reversed = transfer.count == 2 && transfer.registers[0] == base;
    size_t count = 0;
    for (; count < transfer.count; count++) {
        size_t i = is_reversed ? 1 - count : count;
        parts[count] =
            move_word(&transfer, transfer.registers[i], base, offset + (int64_t)i * WORD);
    }
    parts[count] = transfer.moves_base ? assign(MOVE_ADD, base, base, transfer.offset) : nothing();
    return count + 1;
}

static size_t decode_memory(uint32_t word, struct instruction *parts) {
    uint8_t base = register_at(word, 5);
    if (is(word, 0x38000000, 0x28000000))
        return decode_transfer(describe_pair(word), base, parts);
    if (is(word, 0x38000000, 0x38000000))
        return decode_transfer(describe_single(word), base, parts);
    if (is(word, 0xbe800000, 0x0c800000)) /* ld1, st1 and their kin, which then move the base */
        parts[0] = overwrite(base, true);
    else if (field(word, 26, 1))
        parts[0] = nothing();
    else /* of a literal, or ordered or exclusive: those that store may set a status */
        parts[0] =
            overwrite(register_at(word, field(word, 28, 1) || field(word, 22, 1) ? 0 : 16), false);
    return 1;
}

size_t aarch64_decode(struct span code, uint64_t address,
                      struct instruction parts[AARCH64_PART_LIMIT]) {
    if (code.size < AARCH64_INSTRUCTION_SIZE || address % AARCH64_INSTRUCTION_SIZE)
        return 0;
    uint32_t word = word_at(code, 0);
    size_t count = 1;
    if (word >> 16 == 0) /* udf */
        parts[0] = (struct instruction){.flow = FLOW_STOP};
    else if (is(word, 0x1c000000, 0x14000000))
        parts[0] = decode_control(word, address);
    else if (is(word, 0x1c000000, 0x10000000) || is(word, 0x0e000000, 0x0a000000))
        parts[0] = decode_arithmetic(word);
    else if (is(word, 0x0a000000, 0x08000000))
        count = decode_memory(word, parts);
    else
        parts[0] = decode_vector(word);
    parts[0].length = AARCH64_INSTRUCTION_SIZE;
    return count;
}

uint64_t aarch64_stub_slot(struct span code, uint64_t address) {
    uint32_t page = word_at(code, 0), load = word_at(code, 1);
    if (!is(page, 0x9f00001f, 0x90000010) || !is(load, 0xffc003ff, 0xf9400211))
        return 0;
    uint64_t pages = (uint64_t)(signed_field(page, 5, 19) * 4 + field(page, 29, 2));
    return (((address >> 12) + pages) << 12) + (uint64_t)field(load, 10, 12) * WORD;
}

bool aarch64_is_binding_push(struct span code) {
    return word_at(code, 0) == 0xa9bf7bf0; /* stp x16, x30, [sp, #-16]! */
}
