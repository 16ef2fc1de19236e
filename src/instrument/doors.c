#include "instrument/doors.h"

#include "binary/branch_scan.h"
#include "binary/landing_pads.h"

#define TABLE_ENTRY_LIMIT 65536

bool doors_open(struct instrument_subject *subject, uint64_t address, enum door door) {
    uint32_t found = subject_find(subject, address);
    if (found == FLOW_NONE || subject->instructions.items[found].door >= door)
        return false;
    subject->instructions.items[found].door = door;
    return true;
}

/* Assembly often has no unwind data, and so no handlers, but a symbol that gives its size. */
static bool is_whole_symbol(const struct instrument_subject *subject,
                            const struct symbol_table *symbols) {
    const struct flow_instruction *first = subject_code(subject, 0);
    const struct flow_instruction *last = first + subject->instructions.count - 1;
    VECTOR_FOR_EACH (symbol, &symbols->symbols)
        if (symbol->sized && symbol->range.begin == first->address &&
            symbol->range.end == last->address + last->decoded.length)
            return subject->function->code.count == 1;
    return false;
}

static const char *open_landing_pads(struct instrument_subject *subject,
                                     const struct elf_image *image, struct frame_index *frames,
                                     const struct symbol_table *symbols) {
    CLEANUP(vector_deinit) u64_vector pads = {0};
    struct frame_entry entry = {0};
    VECTOR_FOR_EACH (code, &subject->function->graph.instructions) {
        if (code->address < entry.end_address || code->decoded.does_nothing)
            continue;
        bool has_entry = frame_index_find(frames, code->address, &entry);
        if (!has_entry && !pads.count && is_whole_symbol(subject, symbols)) {
            doors_open(subject, subject_code(subject, 0)->address, DOOR_OUTER);
            return NULL;
        }
        if (!has_entry)
            return "it has neither unwind data nor a symbol with a size, so it may not be a whole "
                   "function";
        if (!landing_pads_find(image, &entry, &pads))
            return "its table of exception handlers cannot be read";
        vector_push(&pads, entry.begin_address);
    }
    VECTOR_FOR_EACH (pad, &pads)
        doors_open(subject, *pad, DOOR_OUTER);
    return NULL;
}

/* A call stays in the original, and returns there. */
static void open_after_calls(struct instrument_subject *subject) {
    VECTOR_FOR_EACH (code, &subject->function->graph.instructions) {
        if (code->decoded.flow == FLOW_CALL) {
            doors_open(subject, code->address + code->decoded.length, DOOR_OUTER);
            doors_open(subject, code->decoded.target, DOOR_OUTER);
        }
    }
}

static bool is_code(const struct elf_image *image, uint64_t address) {
    VECTOR_FOR_EACH (segment, &image->segments)
        if (segment->executable && address - segment->address < segment->file_size)
            return true;
    return false;
}

/* An entry may lead to a cold part that was not saved, so a table goes on while it leads to code.
 * Its entries are addresses, or distances of 4 bytes from its start. */
static void open_table(struct instrument_subject *subject, const struct elf_image *image,
                       uint64_t table) {
    for (size_t size = sizeof(int32_t); size <= sizeof(int64_t); size *= 2) {
        struct cursor in = cursor_at(elf_image_bytes_at(image, table), 0);
        for (size_t i = 0; i < TABLE_ENTRY_LIMIT; i++) {
            uint64_t target =
                (size == sizeof(int32_t) ? table : 0) + (uint64_t)cursor_signed(&in, size);
            if (in.failed || !is_code(image, target))
                break;
            doors_open(subject, target, DOOR_INNER);
        }
    }
}

/* Jumps through registers lead to the original too. Any address that the code names may be one of
 * their targets, or a table of them. */
static void open_named(struct instrument_subject *subject, const struct elf_image *image) {
    bool has_such_jump = false;
    VECTOR_FOR_EACH (code, &subject->function->graph.instructions) {
        doors_open(subject, code->decoded.data_address, DOOR_OUTER);
        has_such_jump |= code->decoded.flow == FLOW_JUMP && !code->decoded.target;
    }
    CLEANUP(map_deinit) struct map seen = {0};
    for (uint32_t i = 0; has_such_jump && i < subject->instructions.count; i++) {
        const struct instruction *decoded = &subject_code(subject, i)->decoded;
        uint64_t table = decoded->indexes ? decoded->index_displacement : decoded->data_address;
        if (table && map_intern(&seen, table, i + 1) == i + 1)
            open_table(subject, image, table);
    }
    const struct flow_graph *graph = &subject->function->graph;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const struct instruction *last = &flow_block_last(graph, id)->decoded;
        for (uint32_t way = 0; last->flow == FLOW_JUMP && !last->target &&
                               way < graph->blocks.items[id].successor_count;
             way++)
            doors_open(subject, flow_block_first(graph, flow_successor(graph, id, way))->address,
                       DOOR_INNER);
    }
}

/* Padding may stand before the code to which something unseen leads. */
static bool open_orphans(struct instrument_subject *subject) {
    const struct flow_graph *graph = &subject->function->graph;
    bool has_orphans = false;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        const struct flow_block *block = &graph->blocks.items[id];
        if (block->predecessor_count || block->is_padding)
            continue;
        const struct flow_instruction *code = flow_block_first(graph, id);
        while (code->decoded.does_nothing && code < flow_block_last(graph, id) &&
               !subject->instructions.items[code - graph->instructions.items].door)
            code++;
        has_orphans |= doors_open(subject, code->address, DOOR_OUTER);
    }
    return has_orphans;
}

/* With nothing to lead to, such a jump is a call in the function's last instruction. */
static bool may_jump_inside(const struct instrument_subject *subject, uint32_t block,
                            bool has_orphans) {
    const struct flow_graph *graph = &subject->function->graph;
    if (!graph->blocks.items[block].has_unknown_exit)
        return false;
    for (const struct flow_instruction *code = flow_block_first(graph, block);
         code <= flow_block_last(graph, block); code++) {
        if (code->decoded.move == MOVE_POP || code->decoded.move == MOVE_LEAVE)
            return false;
        has_orphans |= code->decoded.indexes;
    }
    return has_orphans;
}

static bool holds_data(const struct instrument_subject *subject) {
    for (uint32_t i = 0; i < subject->instructions.count; i++)
        if (subject->instructions.items[i].mobility.has_plain_access &&
            flow_graph_find(&subject->function->graph,
                            subject_code(subject, i)->decoded.data_address) != FLOW_NONE)
            return true;
    return false;
}

const char *doors_find_own(struct instrument_subject *subject, const struct elf_image *image,
                           struct frame_index *frames, const struct symbol_table *symbols) {
    const char *obstacle = open_landing_pads(subject, image, frames, symbols);
    if (obstacle)
        return obstacle;
    if (holds_data(subject))
        return "it has data among its instructions";
    open_after_calls(subject);
    open_named(subject, image);
    bool has_orphans = open_orphans(subject);
    for (uint32_t block = 0; block < subject->function->graph.blocks.count; block++)
        if (may_jump_inside(subject, block, has_orphans))
            return "it jumps through a register, and the targets cannot be told";
    return NULL;
}

void doors_find_foreign(struct instrument_subject *subjects, size_t count,
                        const struct elf_image *image, const struct symbol_table *symbols) {
    CLEANUP(map_deinit) struct map owners = {0};
    for (uint32_t i = 0; i < count; i++)
        VECTOR_FOR_EACH (code, &subjects[i].function->graph.instructions)
            map_set(&owners, code->address, i + 1);

    VECTOR_FOR_EACH (segment, &image->segments) {
        struct branch_scan scan = {image->machine, elf_image_bytes_at(image, segment->address),
                                   segment->address};
        while (segment->executable && branch_scan_next(&scan)) {
            uint32_t owner = scan.kind == BRANCH_BY_SLOT ? 0 : map_get(&owners, scan.target);
            if (owner && flow_graph_find(&subjects[owner - 1].function->graph,
                                         scan.address + scan.offset - 1) == FLOW_NONE)
                doors_open(&subjects[owner - 1], scan.target, DOOR_OUTER);
        }
    }
    VECTOR_FOR_EACH (symbol, &symbols->symbols) {
        uint32_t owner = map_get(&owners, symbol->range.begin);
        if (owner)
            doors_open(&subjects[owner - 1], symbol->range.begin, DOOR_OUTER);
    }
}
