#include "instrument/subject.h"

void subject_deinit(struct instrument_subject *subject) {
    vector_deinit(&subject->instructions);
    vector_deinit(&subject->stretches);
    vector_deinit(&subject->patches);
}

uint32_t subject_find(const struct instrument_subject *subject, uint64_t address) {
    uint32_t found = flow_graph_find(&subject->function->graph, address);
    return found != FLOW_NONE && subject_code(subject, found)->address == address ? found
                                                                                  : FLOW_NONE;
}

bool subject_adjoins(const struct instrument_subject *subject, uint32_t instruction) {
    const struct flow_instruction *code = subject_code(subject, instruction);
    return instruction + 1 < subject->instructions.count &&
           code[1].address == code->address + code->decoded.length;
}

static uint16_t flags_live_at(const struct instrument_subject *subject, uint64_t address) {
    uint32_t found = subject_find(subject, address);
    return found == FLOW_NONE ? MOBILITY_ALL_FLAGS : subject->instructions.items[found].live_flags;
}

/* No flag outlasts a call or a return. Where a jump leads out of sight, all may. */
static uint16_t flags_live_after(const struct instrument_subject *subject, uint32_t instruction) {
    const struct instruction *decoded = &subject_code(subject, instruction)->decoded;
    if (decoded->flow == FLOW_CALL || decoded->flow == FLOW_RETURN || decoded->flow == FLOW_STOP)
        return 0;
    uint16_t live = decoded->flow == FLOW_NEXT ? 0 : flags_live_at(subject, decoded->target);
    if (decoded->flow != FLOW_JUMP)
        live |= subject_adjoins(subject, instruction)
                    ? subject->instructions.items[instruction + 1].live_flags
                    : MOBILITY_ALL_FLAGS;
    return live;
}

static void find_live_flags(struct instrument_subject *subject) {
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = (uint32_t)subject->instructions.count; i-- > 0;) {
            struct subject_instruction *instruction = &subject->instructions.items[i];
            uint16_t live = instruction->mobility.flags_read |
                            (flags_live_after(subject, i) & ~instruction->mobility.flags_replaced);
            changed |= live != instruction->live_flags;
            instruction->live_flags = live;
        }
    }
}

const char *subject_init(struct instrument_subject *subject, const struct code_map *map,
                         uint32_t function) {
    *subject = (struct instrument_subject){&map->functions.items[function], function};
    const struct flow_graph *graph = &subject->function->graph;
    vector_resize(&subject->instructions, graph->instructions.count);
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        const struct flow_instruction *code = subject_code(subject, i);
        struct mobility *mobility = &subject->instructions.items[i].mobility;
        if (code->is_invalid ||
            !mobility_decode((struct span){code->bytes, code->decoded.length}, mobility))
            return "it has bytes that are no known instruction";
        if (mobility->obstacle)
            return mobility->obstacle;
        uint64_t target = code->decoded.target;
        if (target && flow_graph_find(graph, target) != subject_find(subject, target))
            return "it jumps into the middle of an instruction";
    }
    find_live_flags(subject);
    return NULL;
}

void subject_cut_stretches(struct instrument_subject *subject) {
    for (uint32_t i = 0; i < subject->instructions.count; i++) {
        const struct flow_instruction *code = subject_code(subject, i);
        struct subject_instruction *instruction = &subject->instructions.items[i];
        if (!i || instruction->door || code[-1].block != code->block ||
            code[-1].decoded.flow != FLOW_NEXT)
            vector_push(&subject->stretches, (struct stretch){i});
        vector_last(&subject->stretches)->count++;
        instruction->stretch = (uint32_t)subject->stretches.count - 1;
    }
}

bool subject_counts_falls(const struct instrument_subject *subject, const struct stretch *stretch) {
    uint32_t last = stretch_last(stretch);
    const struct flow_instruction *code = subject_code(subject, last);
    if (code->decoded.flow != FLOW_BRANCH)
        return false;
    return !subject_adjoins(subject, last) || subject->instructions.items[last + 1].door ||
           code->decoded.target == code[1].address ||
           subject->function->graph.blocks.items[code[1].block].predecessor_count != 1;
}
