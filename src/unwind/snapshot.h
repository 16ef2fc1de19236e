/* A thread at one moment: its registers, and copies of its stack. */
#pragma once

#include "arch/abi.h"
#include "base/vector.h"

#include <string.h>

struct registers {
    uint64_t values[ABI_REGISTER_LIMIT];
    register_set known;
};

struct stack_copy {
    uint64_t address;
    struct span content;
};

/* The first copy starts at the stack pointer. A second is there when a signal handler runs on a
 * stack of its own. */
struct stack_memory {
    struct stack_copy copies[2];
    /* Reads set these. */
    uint64_t reach; /* how far above the stack pointer they went or tried to; below is far */
    bool missed;    /* one fell outside the copies */
};

struct snapshot {
    const struct abi *abi;
    struct registers registers;
    struct stack_memory memory;
    /* Optional: gets where each return address lay, as an offset into the first copy. */
    u32_vector *return_slots;
};

static inline bool stack_memory_read(struct stack_memory *memory, uint64_t address,
                                     size_t word_size, uint64_t *value) {
    uint64_t reach = address + word_size - memory->copies[0].address;
    memory->reach = MAX(memory->reach, reach);
    for (size_t i = 0; i < COUNT_OF(memory->copies); i++) {
        const struct stack_copy *copy = &memory->copies[i];
        uint64_t offset = address - copy->address;
        if (offset >= copy->content.size || copy->content.size - offset < word_size)
            continue;
        *value = 0;
        if (word_size == 8)
            memcpy(value, copy->content.bytes + offset, 8);
        else
            memcpy(value, copy->content.bytes + offset, 4);
        return true;
    }
    memory->missed = true;
    return false;
}
