#include "instrument/assembler.h"

#include <string.h>

void assembler_deinit(struct assembler *out) {
    buffer_deinit(&out->code);
    vector_deinit(&out->references);
    vector_deinit(&out->labels);
    vector_deinit(&out->fixups);
}

void assembler_put32(struct assembler *out, uint32_t value) {
    buffer_append(&out->code, &value, sizeof value);
}

void assembler_align(struct assembler *out, uint32_t boundary) {
    while (-assembler_here(out) % boundary >= 8)
        ASSEMBLE(out, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0);
    if (-assembler_here(out) % boundary >= 4)
        ASSEMBLE(out, 0x0f, 0x1f, 0x40, 0);
    while (assembler_here(out) % boundary)
        ASSEMBLE(out, 0x90);
}

uint32_t assembler_add_labels(struct assembler *out, size_t count) {
    vector_resize(&out->labels, out->labels.count + count);
    return (uint32_t)(out->labels.count - count);
}

void assembler_place(struct assembler *out, uint32_t label) {
    out->labels.items[label] = assembler_here(out);
}

void assembler_resolve(struct assembler *out) {
    VECTOR_FOR_EACH (fixup, &out->fixups) {
        uint32_t distance = out->labels.items[fixup->label] - (fixup->offset + 4);
        memcpy(out->code.bytes + fixup->offset, &distance, sizeof distance);
    }
    out->fixups.count = 0;
}

void assembler_put_label(struct assembler *out, uint32_t label) {
    vector_push(&out->fixups, (struct assembler_fixup){assembler_here(out), label});
    assembler_put32(out, 0);
}

void assembler_put_offset(struct assembler *out, int32_t offset) {
    assembler_put32(out, (uint32_t)offset - (assembler_here(out) + 4));
}

/* Distances count from the end of an instruction, which is where the code now ends. */
static void refer(struct assembler *out, uint32_t offset, uint64_t address) {
    vector_push(&out->references, (struct loops_reference){address - assembler_here(out), offset});
}

void assembler_put_address(struct assembler *out, uint64_t address) {
    assembler_put32(out, 0);
    refer(out, assembler_here(out) - 4, address);
}

void assembler_move(struct assembler *out, struct span instruction, uint8_t field,
                    uint64_t address) {
    uint32_t start = assembler_here(out);
    buffer_append(&out->code, instruction.bytes, instruction.size);
    if (field)
        refer(out, start + field, address);
}

void assembler_begin_jump(struct assembler *out, uint8_t condition) {
    if (condition == ASSEMBLER_ALWAYS)
        ASSEMBLE(out, 0xe9);
    else
        ASSEMBLE(out, 0x0f, 0x80 | condition);
}

void assembler_jump(struct assembler *out, uint8_t condition, uint32_t label) {
    assembler_begin_jump(out, condition);
    assembler_put_label(out, label);
}

uint32_t assembler_skip(struct assembler *out, uint8_t opcode) {
    ASSEMBLE(out, opcode, 0);
    return assembler_here(out);
}

void assembler_land(struct assembler *out, uint32_t skip) {
    out->code.bytes[skip - 1] = (uint8_t)(assembler_here(out) - skip);
}
