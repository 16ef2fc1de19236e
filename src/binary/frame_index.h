/* Finds the entry of .eh_frame or .debug_frame that covers an address. */
#pragma once

#include "base/cursor.h"
#include "binary/elf_image.h"

/* One function's unwind data, with what it shares with others (its CIE). */
struct frame_entry {
    uint64_t begin_address, end_address;
    struct span initial_instructions, instructions;
    uint64_t handlers_address; /* of its table of exception handlers, or 0 */
    uint64_t code_alignment;
    int64_t data_alignment;
    uint32_t return_register;
    bool signal_frame;
};

struct frame_index;

/* Reads nothing until it is asked. The image must outlive the index. */
struct frame_index *frame_index_create(const struct elf_image *image);
/* Accepts NULL. */
void frame_index_destroy(struct frame_index *index);

/* False where there is no entry, or a malformed one. */
bool frame_index_find(struct frame_index *index, uint64_t address, struct frame_entry *entry);
