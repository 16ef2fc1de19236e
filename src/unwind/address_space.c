#include "unwind/address_space.h"

#include "binary/address_range.h"

#include <string.h>

void address_space_deinit(struct address_space *space) {
    vector_deinit(&space->mappings);
}

void address_space_copy(struct address_space *copy, const struct address_space *space) {
    copy->mappings.count = 0;
    VECTOR_FOR_EACH (mapping, &space->mappings)
        vector_push(&copy->mappings, *mapping);
}

/* The index of the first mapping that ends after `address`. */
static size_t first_ending_after(const struct address_space *space, uint64_t address) {
    const struct mapping *items = space->mappings.items;
    size_t begun = address_rank(items, space->mappings.count, sizeof *items, address);
    return begun - (begun && items[begun - 1].end_address > address);
}

void address_space_map(struct address_space *space, struct mapping mapping) {
    if (mapping.begin_address >= mapping.end_address)
        return;
    const struct mapping *old = space->mappings.items;
    size_t count = space->mappings.count;
    size_t first = first_ending_after(space, mapping.begin_address), after = first;
    while (after < count && old[after].begin_address < mapping.end_address)
        after++;

    struct mapping pieces[3];
    size_t piece_count = 0;
    if (first < after && old[first].begin_address < mapping.begin_address) {
        pieces[piece_count] = old[first];
        pieces[piece_count++].end_address = mapping.begin_address;
    }
    pieces[piece_count++] = mapping;
    if (first < after && old[after - 1].end_address > mapping.end_address) {
        struct mapping tail = old[after - 1];
        tail.offset += mapping.end_address - tail.begin_address;
        tail.begin_address = mapping.end_address;
        pieces[piece_count++] = tail;
    }

    vector_resize(&space->mappings, count + piece_count);
    struct mapping *items = space->mappings.items;
    memmove(items + first + piece_count, items + after, (count - after) * sizeof *items);
    memcpy(items + first, pieces, piece_count * sizeof *items);
    space->mappings.count -= after - first;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address) {
    size_t index = first_ending_after(space, address);
    if (index == space->mappings.count || space->mappings.items[index].begin_address > address)
        return NULL;
    return &space->mappings.items[index];
}

/* Only code is mapped here. A module's data lies at a fixed distance from it. */
frame_code address_space_find_variable(const struct address_space *space, uint64_t address) {
    VECTOR_FOR_EACH (mapping, &space->mappings) {
        const struct elf_image *image = mapping->module->image;
        if (!image)
            continue;
        uint64_t own_address = UINT64_MAX;
        VECTOR_FOR_EACH (code, &image->segments)
            if (code->executable && code->file_offset + code->file_size > mapping->offset &&
                code->file_offset <
                    mapping->offset + (mapping->end_address - mapping->begin_address))
                own_address = address - mapping->begin_address + mapping->offset -
                              code->file_offset + code->address;
        VECTOR_FOR_EACH (data, &image->segments)
            if (own_address - data->address < data->memory_size)
                return frame_make(mapping->module->id, own_address);
    }
    return 0;
}
