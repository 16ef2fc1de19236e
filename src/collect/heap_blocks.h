/* The live heap blocks and anonymous mappings of each process, as SOURCE_HEAP reports them. They
 * change in order of time among the samples, so an observer sees those of its own moment. A forked
 * child starts with none. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct heap_block {
    uint64_t address, size;
    uint64_t weight;  /* the bytes that it stands for: its size, unless it is a sample */
    uint32_t stack;   /* in the annotations' stack table; its leaf called the allocator */
    uint32_t thread;  /* that allocated it */
    uint32_t account; /* for the heap's observer */
    bool is_mapping;
    bool is_part; /* of a mapping that was cut, and not the part that counts as its block */
};
typedef VECTOR(struct heap_block) heap_block_vector;

/* A zeroed one is empty. Processes are given by the tracker's ids. */
struct heap_blocks {
    VECTOR(void *) trees; /* by process */
};

void heap_blocks_deinit(struct heap_blocks *blocks);

/* The block that holds the address, or NULL. Valid until the next change. */
const struct heap_block *heap_blocks_find(const struct heap_blocks *blocks, uint32_t process,
                                          uint64_t address);

/* The block must not be empty, nor overlap another. */
void heap_blocks_add(struct heap_blocks *blocks, uint32_t process, struct heap_block block);
/* Takes out all that overlaps a range, which must not be empty, and appends it to `removed`. Of a
 * mapping, the parts outside the range stay. */
void heap_blocks_remove(struct heap_blocks *blocks, uint32_t process, uint64_t address,
                        uint64_t size, heap_block_vector *removed);
void heap_blocks_forget(struct heap_blocks *blocks, uint32_t process);
