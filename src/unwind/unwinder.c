#include "unwind/unwinder.h"

static bool apply_simple(const struct rule *rule, struct snapshot *snapshot) {
    const struct abi *abi = snapshot->abi;
    struct registers *registers = &snapshot->registers;
    if (!(registers->known >> rule->cfa_register & 1))
        return false;
    uint64_t cfa = registers->values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    uint64_t stack_pointer = registers->values[abi->stack_pointer];
    uint32_t known = registers->known & abi->callee_saved;
    for (size_t i = 0; i < rule->saved_count; i++) {
        uint8_t number = rule->saved[i].number;
        uint64_t slot = cfa - (uint64_t)rule->saved[i].words_below * abi->word_size;
        if (frame_slot_was_popped(slot, stack_pointer))
            continue;
        if (!stack_memory_read(&snapshot->memory, slot, abi->word_size, &registers->values[number]))
            return false;
        known |= UINT32_C(1) << number;
    }
    registers->values[abi->stack_pointer] = cfa;
    registers->known = known | UINT32_C(1) << abi->stack_pointer;
    return known >> abi->program_counter & 1;
}

struct position {
    bool is_caller; /* else it was interrupted, and its address is exact */
    bool walked;    /* the step to here came from the code */
};

static void note_return_slot(struct snapshot *snapshot, uint64_t frame_bottom) {
    const struct stack_copy *copy = &snapshot->memory.copies[0];
    const uint64_t *registers = snapshot->registers.values;
    uint64_t top = registers[snapshot->abi->stack_pointer] - copy->address;
    for (uint64_t end = top;
         top <= copy->content.size && end >= 8 && end > frame_bottom - copy->address; end -= 8) {
        if (memcmp(copy->content.bytes + end - 8, &registers[snapshot->abi->program_counter], 8) ==
            0) {
            vector_push(snapshot->return_slots, (uint32_t)(end - 8));
            return;
        }
    }
}

static bool step(const struct rule_cache *cache, const struct rule *rule, struct snapshot *snapshot,
                 struct position *position) {
    const uint64_t *stack_pointer = &snapshot->registers.values[snapshot->abi->stack_pointer];
    uint64_t before = *stack_pointer;
    const struct frame_row *row =
        rule->kind == RULE_GENERAL ? &cache->rows.items[rule->cfa_offset] : NULL;
    snapshot->memory.missed = false;
    if (!(row ? frame_row_apply(row, snapshot) : apply_simple(rule, snapshot)))
        return false;
    if (snapshot->return_slots)
        note_return_slot(snapshot, before);
    bool was_signal = row && row->signal_frame;
    /* Stacks grow down. vfork's frame is empty, and a signal may come from another stack. */
    bool advanced =
        was_signal || *stack_pointer > before || (*stack_pointer == before && !position->is_caller);
    *position = (struct position){.is_caller = !was_signal, .walked = rule->walked};
    return advanced;
}

enum unwind_end unwind(struct rule_cache *cache, const struct address_space *space,
                       struct snapshot *snapshot, u64_vector *frames) {
    const struct mapping *mapping = NULL;
    struct position position = {0};
    for (size_t depth = 0; depth < UNWIND_FRAME_LIMIT; depth++) {
        uint64_t counter = snapshot->registers.values[snapshot->abi->program_counter];
        uint64_t address = counter - position.is_caller;
        if (position.is_caller && !counter && !position.walked)
            return UNWIND_COMPLETE;
        if (!mapping || address < mapping->begin_address || address >= mapping->end_address)
            mapping = address_space_find(space, address);
        if (!mapping) {
            if (!depth)
                vector_push(frames, frame_make(0, MARKER_UNKNOWN));
            return UNWIND_UNMAPPED;
        }
        frame_code frame = mapping_frame(mapping, address);
        const struct rule *rule =
            rule_cache_find(cache, snapshot->abi, mapping->module, frame, position.is_caller);
        if (rule->kind == RULE_FIBER_EXIT || rule->kind == RULE_FALSE_RETURN)
            return rule->kind == RULE_FIBER_EXIT && !position.walked ? UNWIND_COMPLETE
                                                                     : UNWIND_LOST;
        vector_push(frames, frame);
        if (rule->kind == RULE_ROOT || rule->kind == RULE_UNKNOWN)
            return rule->kind == RULE_ROOT ? UNWIND_COMPLETE : UNWIND_LOST;
        if (!step(cache, rule, snapshot, &position))
            return snapshot->memory.missed ? UNWIND_OUT_OF_COPY : UNWIND_LOST;
    }
    return UNWIND_OUT_OF_COPY;
}
