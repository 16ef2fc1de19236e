#include "loops/flow_graph.h"

#include "base/map.h"

enum {
    LONGEST_DISPATCH = 8 /* instructions from the load of a table's entry to the jump */
};

struct edge {
    uint32_t from, to; /* instructions */
};

struct builder {
    struct flow_graph *graph;
    const struct flow_input *input;
    struct map tables; /* by address: the first entry, counted from 1 */
    /* By register: the table whose address it was last given, in the order of the code. */
    uint32_t table_in[32];
    VECTOR(struct edge) jumps;
    VECTOR(uint8_t) marks; /* by instruction */
};

enum {
    STARTS_BLOCK = 1,
    FALLS_THROUGH = 2,
    UNKNOWN_EXIT = 4,
};

void flow_graph_deinit(struct flow_graph *graph) {
    vector_deinit(&graph->instructions);
    vector_deinit(&graph->blocks);
    vector_deinit(&graph->successors);
    vector_deinit(&graph->predecessors);
}

uint32_t flow_graph_find(const struct flow_graph *graph, uint64_t address) {
    size_t low = 0, high = graph->instructions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct flow_instruction *instruction = &graph->instructions.items[middle];
        if (address < instruction->address)
            high = middle;
        else if (address - instruction->address >= instruction->decoded.length)
            low = middle + 1;
        else
            return (uint32_t)middle;
    }
    return FLOW_NONE;
}

static void decode_piece(struct flow_graph *graph, const struct flow_piece *piece) {
    for (size_t offset = 0; offset < piece->bytes.size;) {
        struct flow_instruction next = {piece->address + offset, piece->bytes.bytes + offset};
        next.is_invalid = !instruction_decode(graph->machine,
                                              (struct span){next.bytes, piece->bytes.size - offset},
                                              next.address, &next.decoded);
        if (next.is_invalid)
            next.decoded = (struct instruction){.length = 1, .flow = FLOW_STOP};
        graph->has_invalid_bytes |= next.is_invalid;
        vector_push(&graph->instructions, next);
        offset += next.decoded.length;
    }
}

static void add_jump(struct builder *builder, uint32_t from, uint32_t to) {
    builder->marks.items[to] |= STARTS_BLOCK;
    vector_push(&builder->jumps, (struct edge){from, to});
}

static void note_table_address(struct builder *builder, const struct instruction *decoded) {
    uint32_t table = decoded->data_address ? map_get(&builder->tables, decoded->data_address) : 0;
    if (table && decoded->written_registers)
        builder->table_in[__builtin_ctz(decoded->written_registers)] = table;
}

/* The table is named in the jump, or else is the base of the indexed load shortly before it. */
static uint32_t find_table(const struct builder *builder, uint32_t jump) {
    for (uint32_t back = 0; back <= MIN(jump, LONGEST_DISPATCH); back++) {
        const struct instruction *decoded =
            &builder->graph->instructions.items[jump - back].decoded;
        if (back && decoded->flow != FLOW_NEXT)
            break;
        if (!decoded->indexes)
            continue;
        if (decoded->index_base == REGISTER_NONE)
            return map_get(&builder->tables, decoded->index_displacement);
        return builder->table_in[decoded->index_base];
    }
    return 0;
}

static void follow_table(struct builder *builder, uint32_t jump) {
    const struct flow_input *input = builder->input;
    uint32_t table = find_table(builder, jump);
    if (!table && !builder->graph->instructions.items[jump].decoded.data_address)
        builder->marks.items[jump] |= UNKNOWN_EXIT;
    for (size_t i = table;
         i && i <= input->entry_count &&
         input->entries[i - 1].table_address == input->entries[table - 1].table_address;
         i++) {
        uint32_t target = flow_graph_find(builder->graph, input->entries[i - 1].target);
        /* A table's end is not stored, so what follows it may have passed for an entry. */
        if (target == FLOW_NONE ||
            builder->graph->instructions.items[target].address != input->entries[i - 1].target)
            break;
        add_jump(builder, jump, target);
    }
}

static bool goes_on(const struct flow_input *input, const struct instruction *decoded) {
    uint64_t callee = decoded->target ? decoded->target : decoded->data_address;
    if (decoded->flow == FLOW_CALL)
        return !callee || !input->never_returns || !input->never_returns(input->context, callee);
    return decoded->flow == FLOW_NEXT || decoded->flow == FLOW_BRANCH;
}

static void mark_instruction(struct builder *builder, uint32_t index) {
    const struct flow_graph *graph = builder->graph;
    const struct flow_instruction *instruction = &graph->instructions.items[index];
    const struct instruction *decoded = &instruction->decoded;
    bool jumps = decoded->flow == FLOW_JUMP || decoded->flow == FLOW_BRANCH;
    uint32_t target =
        jumps && decoded->target ? flow_graph_find(graph, decoded->target) : FLOW_NONE;
    note_table_address(builder, decoded);
    if (target != FLOW_NONE)
        add_jump(builder, index, target);
    else if (jumps && !decoded->target)
        follow_table(builder, index);
    builder->marks.items[index] |= instruction->is_invalid ? UNKNOWN_EXIT : 0;
    bool has_next = index + 1 < graph->instructions.count &&
                    instruction[1].address == instruction->address + decoded->length;
    bool falls = has_next && goes_on(builder->input, decoded);
    builder->marks.items[index] |= falls ? FALLS_THROUGH : 0;
    builder->marks.items[index + 1] |= jumps || !falls ? STARTS_BLOCK : 0;
}

static void make_blocks(struct builder *builder) {
    struct flow_graph *graph = builder->graph;
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        if (builder->marks.items[i] & STARTS_BLOCK)
            vector_push(&graph->blocks,
                        (struct flow_block){
                            i, .is_padding = i && !(builder->marks.items[i - 1] & FALLS_THROUGH)});
        struct flow_block *block = vector_last(&graph->blocks);
        block->instruction_count++;
        block->has_unknown_exit = builder->marks.items[i] & UNKNOWN_EXIT;
        block->is_padding &= graph->instructions.items[i].decoded.does_nothing;
        graph->instructions.items[i].block = (uint32_t)graph->blocks.count - 1;
    }
    VECTOR_FOR_EACH (jump, &builder->jumps)
        graph->blocks.items[graph->instructions.items[jump->to].block].is_padding = false;
}

/* The jumps are in the order of their instructions. A table may name a block many times. */
static void link_successors(struct builder *builder) {
    struct flow_graph *graph = builder->graph;
    AUTO_FREE uint32_t *linked_from = memory_allocate(graph->blocks.count + 1, sizeof *linked_from);
    size_t jump = 0;
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        struct flow_block *block = &graph->blocks.items[id];
        uint32_t last = block->first_instruction + block->instruction_count - 1;
        block->first_successor = (uint32_t)graph->successors.count;
        if (builder->marks.items[last] & FALLS_THROUGH && !block->is_padding) {
            vector_push(&graph->successors, id + 1);
            linked_from[id + 1] = id + 1;
        }
        for (; jump < builder->jumps.count && builder->jumps.items[jump].from == last; jump++) {
            uint32_t to = graph->instructions.items[builder->jumps.items[jump].to].block;
            if (linked_from[to] != id + 1)
                vector_push(&graph->successors, to);
            linked_from[to] = id + 1;
        }
        block->successor_count = (uint32_t)graph->successors.count - block->first_successor;
    }
}

static void link_predecessors(struct flow_graph *graph) {
    struct flow_block *blocks = graph->blocks.items;
    vector_resize(&graph->predecessors, graph->successors.count);
    VECTOR_FOR_EACH (to, &graph->successors)
        blocks[*to].predecessor_count++;
    for (uint32_t id = 0, used = 0; id < graph->blocks.count; id++) {
        blocks[id].first_predecessor = used;
        used += blocks[id].predecessor_count;
        blocks[id].predecessor_count = 0;
    }
    for (uint32_t id = 0; id < graph->blocks.count; id++) {
        for (uint32_t i = 0; i < blocks[id].successor_count; i++) {
            struct flow_block *to = &blocks[flow_successor(graph, id, i)];
            graph->predecessors.items[to->first_predecessor + to->predecessor_count++] = id;
        }
    }
}

void flow_graph_init(struct flow_graph *graph, const struct flow_input *input) {
    *graph = (struct flow_graph){input->machine};
    struct builder builder = {graph, input};
    for (size_t i = 0; i < input->piece_count; i++)
        decode_piece(graph, &input->pieces[i]);
    for (size_t i = 0; i < input->entry_count; i++)
        map_intern(&builder.tables, input->entries[i].table_address, (uint32_t)i + 1);
    vector_resize(&builder.marks, graph->instructions.count + 1);
    for (size_t i = 0; i < input->piece_count; i++)
        if (input->pieces[i].bytes.size)
            builder.marks.items[flow_graph_find(graph, input->pieces[i].address)] |= STARTS_BLOCK;
    /* A table's address may be loaded after its jump, in the order of the code. */
    VECTOR_FOR_EACH (instruction, &graph->instructions)
        note_table_address(&builder, &instruction->decoded);
    for (uint32_t i = 0; i < graph->instructions.count; i++)
        mark_instruction(&builder, i);
    make_blocks(&builder);
    link_successors(&builder);
    link_predecessors(graph);
    map_deinit(&builder.tables);
    vector_deinit(&builder.jumps);
    vector_deinit(&builder.marks);
}

bool flow_operation(const struct flow_graph *graph, const struct flow_instruction *instruction,
                    struct operation *operation) {
    return !instruction->is_invalid &&
           operation_decode(graph->machine,
                            (struct span){instruction->bytes, instruction->decoded.length},
                            operation);
}
