#include "import/perf_stacks.h"

#include "track/user_frames.h"

void perf_stacks_deinit(struct perf_stacks *stacks) {
    rule_cache_deinit(&stacks->rules);
    vector_deinit(&stacks->frames);
}

static frame_code user_frame(struct process *process, uint64_t address) {
    const struct mapping *mapping = address_space_find(&process->space, address);
    if (!mapping)
        return frame_make(0, MARKER_UNKNOWN);
    frame_code frame = mapping_frame(mapping, address);
    return mapping->module->is_generated ? generated_code_frame(&process->code, frame, address)
                                         : frame;
}

static frame_code kernel_frame(struct perf_stacks *stacks, uint64_t address) {
    return address > INT32_MAX ? module_table_kernel_frame(stacks->modules, address)
                               : frame_make(0, MARKER_KERNEL);
}

/* Appends one context's part of the chain. Its first address is exact, and the others are returned
 * to. A frame pointer that leads out of all code was none, so the chain ends there. */
static void add_chain(struct perf_stacks *stacks, struct process *process, struct span chain,
                      uint64_t wanted) {
    uint64_t context = 0;
    bool is_caller = false;
    for (size_t offset = 0; offset < chain.size; offset += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, chain.bytes + offset, sizeof address);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            context = address;
        } else if (context == wanted) {
            frame_code frame = wanted == (uint64_t)PERF_CONTEXT_KERNEL
                                   ? kernel_frame(stacks, address - is_caller)
                                   : user_frame(process, address - is_caller);
            if (is_caller && !frame_module(frame))
                return;
            vector_push(&stacks->frames, frame);
            is_caller = true;
        }
    }
}

/* A precise event tells an address that is not where the interrupt came. */
static void set_leaf(u64_vector *frames, frame_code leaf) {
    if (frames->count)
        frames->items[0] = leaf;
    else
        vector_push(frames, leaf);
}

void perf_stacks_build(struct perf_stacks *stacks, struct process *process,
                       struct recorded_sample *sample, unsigned mode) {
    u64_vector *frames = &stacks->frames;
    frames->count = 0;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        add_chain(stacks, process, sample->chain, (uint64_t)PERF_CONTEXT_KERNEL);
        set_leaf(frames, kernel_frame(stacks, sample->address));
    } else if (mode != PERF_RECORD_MISC_USER) {
        set_leaf(frames, frame_make(0, MARKER_UNKNOWN));
        return;
    }
    if (sample->snapshot.abi)
        user_frames_append(&stacks->rules, process, &sample->snapshot, frames);
    else
        add_chain(stacks, process, sample->chain, (uint64_t)PERF_CONTEXT_USER);
    if (mode == PERF_RECORD_MISC_USER && (sample->address || !frames->count))
        set_leaf(frames, user_frame(process, sample->address));
}
