/* Writes x86-64 code that can be placed anywhere within 2 GB of its module. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "wire/loops.h"

struct assembler_fixup {
    uint32_t offset, label;
};

/* A zeroed one is empty. */
struct assembler {
    struct buffer code;
    VECTOR(struct loops_reference) references;
    u32_vector labels; /* their offsets */
    VECTOR(struct assembler_fixup) fixups;
};

void assembler_deinit(struct assembler *out);

#define ASSEMBLE(out, ...)                                                                         \
    buffer_append(&(out)->code, (const uint8_t[]){__VA_ARGS__},                                    \
                  sizeof((const uint8_t[]){__VA_ARGS__}))

static inline uint32_t assembler_here(const struct assembler *out) {
    return (uint32_t)out->code.size;
}

void assembler_put32(struct assembler *out, uint32_t value);
/* Pads with instructions that do nothing. */
void assembler_align(struct assembler *out, uint32_t boundary);

/* Gives the first of so many new labels. */
uint32_t assembler_add_labels(struct assembler *out, size_t count);
void assembler_place(struct assembler *out, uint32_t label);
/* Fills in the distances to labels, all of which must have been placed. */
void assembler_resolve(struct assembler *out);

/* Each ends an instruction with a distance: to a label, an offset in the code, or the module. */
void assembler_put_label(struct assembler *out, uint32_t label);
void assembler_put_offset(struct assembler *out, int32_t offset);
void assembler_put_address(struct assembler *out, uint64_t address);
/* Copies an instruction. Unless `field` is 0, the distance there is made to lead to `address`. */
void assembler_move(struct assembler *out, struct span instruction, uint8_t field,
                    uint64_t address);

#define ASSEMBLER_ALWAYS 0xff /* in place of a condition */

/* The opcode of a jump, which a distance must follow. */
void assembler_begin_jump(struct assembler *out, uint8_t condition);
void assembler_jump(struct assembler *out, uint8_t condition, uint32_t label);

/* Puts a short forward branch with this opcode. assembler_land takes what it returns. */
uint32_t assembler_skip(struct assembler *out, uint8_t opcode);
void assembler_land(struct assembler *out, uint32_t skip);
