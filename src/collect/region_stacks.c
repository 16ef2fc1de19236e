#include "collect/region_stacks.h"

#include "decode/aarch64.h"

#include <string.h>

static size_t count_shared_roots(const u64_vector *frames, struct frame_list base) {
    size_t shared = 0;
    if (!base.count || base.frames[base.count - 1] == frame_make(0, MARKER_INCOMPLETE))
        return 0;
    while (shared < MIN(frames->count, base.count) &&
           frames->items[frames->count - 1 - shared] == base.frames[base.count - 1 - shared])
        shared++;
    return shared;
}

static void drop_module(u64_vector *frames, uint32_t module) {
    size_t kept = 0;
    VECTOR_FOR_EACH (frame, frames)
        if (!module || frame_module(*frame) != module)
            frames->items[kept++] = *frame;
    frames->count = kept;
}

/* If there is no body, it has left by a jump to a wrapper, or else the time is the runtime's own.
 */
static void drop_way_to_body(u64_vector *frames, uint32_t runtime_module, bool ends_in_wrapper) {
    size_t count = frames->count;
    while (runtime_module && count && frame_module(frames->items[count - 1]) == runtime_module)
        count--;
    if (ends_in_wrapper || (count && frames->items[count - 1] != frame_make(0, MARKER_KERNEL)))
        frames->count = count;
}

void region_stacks_join(const struct stack_table *stacks, const struct joint *joint, bool in_body,
                        u64_vector *frames) {
    struct frame_list base = stack_table_get(stacks, joint->base);
    struct frame_list opener = stack_table_get(stacks, joint->opener);
    size_t shared = opener.count ? count_shared_roots(frames, base) : 0;
    /* An opener may call the body itself, from another place than that of the opening. */
    size_t replaced = joint->is_opener ? base.count - shared : 0;
    if (replaced >= opener.count)
        shared = 0;
    frames->count -= shared;
    bool ends_in_wrapper =
        frames->count && joint->own_module && frame_module(frames->items[0]) == joint->own_module;
    drop_module(frames, joint->own_module);
    if (!shared)
        return;
    if (in_body)
        drop_way_to_body(frames, joint->runtime_module, ends_in_wrapper);
    if (joint->code && (joint->code_is_caller || !in_body || !frames->count))
        vector_push(frames, joint->code);
    for (size_t i = replaced; i < opener.count; i++)
        vector_push(frames, opener.frames[i]);
}

frame_code region_stacks_frame(const struct process *process, uint64_t address) {
    const struct mapping *mapping = address_space_find(&process->space, address);
    return mapping ? mapping_frame(mapping, address) : 0;
}

static const struct elf_image *image_of(const struct process *process, uint32_t module) {
    VECTOR_FOR_EACH (mapping, &process->space.mappings)
        if (mapping->module->id == module && mapping->module->image)
            return mapping->module->image;
    return NULL;
}

enum {
    STUB_SIZE = 16
};

/* These two give the offset of the function that is called directly before `next`. They give 0 for
 * any other call, also one of a linker's stub. */
static uint64_t find_x86_callee(struct span file, uint64_t next) {
    enum {
        DIRECT_CALL = 0xe8,
        CALL_SIZE = 5
    };
    if (next < CALL_SIZE || file.bytes[next - CALL_SIZE] != DIRECT_CALL)
        return 0;
    int32_t distance;
    memcpy(&distance, file.bytes + next - sizeof distance, sizeof distance);
    uint64_t target = next + (uint64_t)(int64_t)distance;
    if (target >= file.size || file.size - target < STUB_SIZE)
        return 0;
    /* Every linker's stubs jump through memory, after a short prefix at most. */
    return memmem(file.bytes + target, STUB_SIZE, "\xff\x25", 2) ? 0 : target;
}

static uint64_t find_aarch64_callee(struct span file, uint64_t next) {
    const size_t size = AARCH64_INSTRUCTION_SIZE;
    struct instruction parts[AARCH64_PART_LIMIT];
    if (next < size ||
        !aarch64_decode((struct span){file.bytes + next - size, size}, next - size, parts) ||
        parts[0].flow != FLOW_CALL)
        return 0;
    uint64_t target = parts[0].target;
    if (target >= file.size || file.size - target < STUB_SIZE)
        return 0;
    /* A stub may begin with a landing pad. */
    for (uint64_t at = target; at <= target + size; at += size)
        if (aarch64_stub_slot((struct span){file.bytes + at, file.size - at}, at))
            return 0;
    return target;
}

frame_code region_stacks_opening(const struct process *process, frame_code call,
                                 uint32_t runtime_module) {
    const struct elf_image *image = image_of(process, frame_module(call));
    uint64_t next = frame_offset(call) + 1;
    if (frame_module(call) == runtime_module || !image || next > image->file.size)
        return call;
    uint64_t callee = image->machine == EM_X86_64    ? find_x86_callee(image->file, next)
                      : image->machine == EM_AARCH64 ? find_aarch64_callee(image->file, next)
                                                     : 0;
    return callee ? frame_make(frame_module(call), callee) : call;
}
