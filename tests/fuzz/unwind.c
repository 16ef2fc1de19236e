/* A module's unwind tables, and the code that is followed where it has none. The input is an ELF
 * file. It is unwound from places all over its code, on a stack that is full of its addresses. */
#include "binary/landing_pads.h"
#include "target.h"
#include "unwind/unwinder.h"

enum {
    STACK_ADDRESS = 0x70000000,
    STACK_WORDS = 64,
    PLACE_COUNT = 48,
};

static void unwind_from(struct rule_cache *cache, const struct address_space *space,
                        const struct abi *abi, uint64_t address, struct span stack) {
    CLEANUP(vector_deinit) u32_vector return_slots = {0};
    struct snapshot snapshot = {abi, .memory.copies = {{STACK_ADDRESS, stack}},
                                .return_slots = &return_slots};
    for (size_t number = 0; number < abi->program_counter; number++)
        snapshot.registers.values[number] = STACK_ADDRESS + 8 * number;
    snapshot.registers.values[abi->stack_pointer] = STACK_ADDRESS;
    snapshot.registers.values[abi->program_counter] = address;
    memset(&snapshot.registers.known, 0xff, sizeof snapshot.registers.known);
    CLEANUP(vector_deinit) u64_vector frames = {0};
    unwind(cache, space, &snapshot, &frames);
}

static void unwind_segment(const struct mapped_module *module, const struct elf_segment *segment) {
    const struct abi *abi = module->image->word_size == 8 ? &abi_native : &abi_compat;
    uint64_t begin = segment->address, size = MIN(segment->file_size, module->image->file.size);
    if (begin + size <= begin)
        return;
    CLEANUP(address_space_deinit) struct address_space space = {0};
    address_space_map(&space, (struct mapping){begin, begin + size, segment->file_offset, module});
    CLEANUP(buffer_deinit) struct buffer stack = {0};
    for (uint64_t i = 0; i < STACK_WORDS; i++)
        buffer_append(&stack, &(uint64_t){begin + i * 37 % size}, abi->word_size);
    CLEANUP(rule_cache_deinit) struct rule_cache cache = {0};
    CLEANUP(vector_deinit) u64_vector pads = {0};
    for (uint64_t i = 0; i < PLACE_COUNT; i++) {
        uint64_t address = begin + size * i / PLACE_COUNT;
        unwind_from(&cache, &space, abi, address, buffer_span(&stack));
        struct frame_entry entry;
        if (frame_index_find(module->frames, address, &entry))
            landing_pads_find(module->image, &entry, &pads);
    }
}

void fuzz_unwind(struct span input) {
    struct elf_image *image = NULL;
    if (!fuzz_succeeds(elf_image_from_memory(input, &image)))
        return;
    struct mapped_module module = {1, image, frame_index_create(image)};
    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->executable) {
            unwind_segment(&module, segment);
            break;
        }
    }
    frame_index_destroy(module.frames);
    elf_image_destroy(image);
}
