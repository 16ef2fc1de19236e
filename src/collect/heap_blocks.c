#include "collect/heap_blocks.h"

#include <search.h>

/* Blocks that overlap are equal. */
static int compare_blocks(const void *left, const void *right) {
    const struct heap_block *a = left, *b = right;
    if (a->address < b->address)
        return b->address - a->address >= a->size ? -1 : 0;
    return a->address - b->address >= b->size;
}

static struct heap_block *find_overlap(const struct heap_blocks *blocks, uint32_t process,
                                       uint64_t address, uint64_t size) {
    if (process >= blocks->trees.count)
        return NULL;
    struct heap_block **node =
        tfind(&(struct heap_block){address, size}, &blocks->trees.items[process], compare_blocks);
    return node ? *node : NULL;
}

void heap_blocks_forget(struct heap_blocks *blocks, uint32_t process) {
    if (process < blocks->trees.count) {
        tdestroy(blocks->trees.items[process], free);
        blocks->trees.items[process] = NULL;
    }
}

void heap_blocks_deinit(struct heap_blocks *blocks) {
    for (uint32_t process = 0; process < blocks->trees.count; process++)
        heap_blocks_forget(blocks, process);
    vector_deinit(&blocks->trees);
}

const struct heap_block *heap_blocks_find(const struct heap_blocks *blocks, uint32_t process,
                                          uint64_t address) {
    return find_overlap(blocks, process, address, 1);
}

void heap_blocks_add(struct heap_blocks *blocks, uint32_t process, struct heap_block block) {
    if (process >= blocks->trees.count)
        vector_resize(&blocks->trees, (size_t)process + 1);
    struct heap_block *stored = memory_allocate(1, sizeof *stored);
    *stored = block;
    struct heap_block **node = tsearch(stored, &blocks->trees.items[process], compare_blocks);
    if (!node || *node != stored)
        free(stored);
}

static struct heap_block part_of(struct heap_block mapping, uint64_t begin, uint64_t end) {
    mapping.is_part |= begin != mapping.address;
    mapping.address = begin;
    mapping.size = mapping.weight = end - begin;
    return mapping;
}

void heap_blocks_remove(struct heap_blocks *blocks, uint32_t process, uint64_t address,
                        uint64_t size, heap_block_vector *removed) {
    for (struct heap_block *found; (found = find_overlap(blocks, process, address, size));) {
        struct heap_block block = *found;
        tdelete(found, &blocks->trees.items[process], compare_blocks);
        free(found);
        uint64_t end = address + size, block_end = block.address + block.size;
        if (block.is_mapping) {
            if (block.address < address)
                heap_blocks_add(blocks, process, part_of(block, block.address, address));
            if (block_end > end)
                heap_blocks_add(blocks, process, part_of(block, end, block_end));
            block = part_of(block, MAX(block.address, address), MIN(block_end, end));
        }
        vector_push(removed, block);
        if (block.address <= address && block_end >= end)
            return;
    }
}
