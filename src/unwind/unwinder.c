#include "unwind/unwinder.h"

#include "unwind/signal_frame.h"

static bool apply_simple(const struct rule *rule, struct snapshot *snapshot) {
    const struct abi *abi = snapshot->abi;
    struct registers *registers = &snapshot->registers;
    if (!(registers->known >> rule->cfa_register & 1))
        return false;
    uint64_t cfa = registers->values[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    uint64_t stack_pointer = registers->values[abi->stack_pointer];
    register_set known = registers->known & abi->callee_saved;
    if (ABI_LINK_REGISTER && registers->known >> ABI_LINK_REGISTER & 1) {
        registers->values[abi->program_counter] = registers->values[ABI_LINK_REGISTER];
        known |= REGISTER_BIT(abi->program_counter);
    }
    for (size_t i = 0; i < rule->saved_count; i++) {
        uint8_t number = rule->saved[i].number;
        uint64_t slot = cfa - (uint64_t)rule->saved[i].words_below * abi->word_size;
        if (frame_slot_was_popped(slot, stack_pointer))
            continue;
        if (!stack_memory_read(&snapshot->memory, slot, abi->word_size, &registers->values[number]))
            return false;
        known |= REGISTER_BIT(number);
    }
    registers->values[abi->stack_pointer] = cfa;
    registers->known = known | REGISTER_BIT(abi->stack_pointer);
    return known >> abi->program_counter & 1;
}

struct position {
    bool is_caller; /* else it was interrupted, and its address is exact */
    bool walked;    /* the step to here came from the code */
};

/* How much of a frame lies above its return address. A call that pushes it leaves nothing there. A
 * function that saves it may put its variables there, and those may hold a stale copy. */
static uint64_t size_above_return(const struct abi *abi, const struct rule *rule,
                                  const struct frame_row *row) {
    if (!ABI_LINK_REGISTER)
        return 0;
    if (row) {
        int64_t offset = row->registers[abi->program_counter].offset;
        return offset < 0 ? -(uint64_t)offset - 8 : 0;
    }
    return rule->saved_count ? (uint64_t)(rule->saved[rule->saved_count - 1].words_below - 1) * 8
                             : 0;
}

static void note_return_slot(struct snapshot *snapshot, uint64_t frame_bottom, uint64_t skipped) {
    const struct stack_copy *copy = &snapshot->memory.copies[0];
    const uint64_t *registers = snapshot->registers.values;
    uint64_t top = registers[snapshot->abi->stack_pointer] - skipped - copy->address;
    for (uint64_t end = top;
         top <= copy->content.size && end >= 8 && end > frame_bottom - copy->address; end -= 8) {
        uint64_t word;
        memcpy(&word, copy->content.bytes + end - 8, sizeof word);
        if (abi_strip_signature(word) == registers[snapshot->abi->program_counter]) {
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
    uint64_t *counter = &snapshot->registers.values[snapshot->abi->program_counter];
    *counter = abi_strip_signature(*counter);
    if (snapshot->return_slots)
        note_return_slot(snapshot, before, size_above_return(snapshot->abi, rule, row));
    bool was_signal = row && row->signal_frame;
    /* Stacks grow down. vfork's frame is empty, and a signal may come from another stack. */
    bool advanced =
        was_signal || *stack_pointer > before || (*stack_pointer == before && !position->is_caller);
    *position = (struct position){.is_caller = !was_signal, .walked = rule->walked};
    return advanced;
}

static bool step_over_signal(struct snapshot *snapshot, struct position *position) {
    if (!position->is_caller || !signal_frame_is_on_top(snapshot))
        return false;
    struct frame_row row;
    signal_frame_describe(&row);
    *position = (struct position){0};
    return frame_row_apply(&row, snapshot);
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
        if (ABI_LINK_REGISTER && !(mapping && mapping->module->image) &&
            step_over_signal(snapshot, &position))
            continue;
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
