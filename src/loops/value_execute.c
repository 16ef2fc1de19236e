/* What one instruction does to the values of a pass through a loop. */
#include "loops/value_graph.h"

#include <string.h>

static uint64_t register_bit(uint8_t number) {
    return number == OPERAND_NONE ? 0 : UINT64_C(1) << number;
}

uint32_t value_add(struct value_graph *graph, struct value value) {
    uint32_t id = (uint32_t)graph->values.count;
    bool passes_on = value.origin == VALUE_MERGED;
    for (uint32_t i = 0; i < value.input_count; i++) {
        const struct value *input = &graph->values.items[value.inputs[i]];
        value.sources |= input->sources;
        value.computed_sources |= passes_on ? input->computed_sources : input->sources;
    }
    value.sum = (struct linear_sum){0, 1, {id}, {1}};
    vector_push(&graph->values, value);
    return id;
}

static uint32_t constant(struct value_graph *graph, uint64_t number) {
    uint32_t id = value_add(graph, (struct value){.origin = VALUE_FIXED});
    graph->values.items[id].sum = (struct linear_sum){number};
    return id;
}

static uint32_t compute(struct value_graph *graph, enum operation_kind kind, bool is_floating,
                        uint32_t left, uint32_t right) {
    return value_add(graph, (struct value){.origin = VALUE_COMPUTED,
                                           .kind = kind,
                                           .is_floating = is_floating,
                                           .input_count = 2,
                                           .inputs = {left, right}});
}

/* left + factor * right. False if that has too many terms. */
static bool add_sums(const struct linear_sum *left, const struct linear_sum *right, uint64_t factor,
                     struct linear_sum *sum) {
    *sum = (struct linear_sum){left->constant + factor * right->constant};
    for (uint32_t i = 0, j = 0; i < left->count || j < right->count;) {
        uint32_t from_left = i < left->count ? left->values[i] : UINT32_MAX;
        uint32_t from_right = j < right->count ? right->values[j] : UINT32_MAX;
        uint64_t total = from_left <= from_right ? left->factors[i++] : 0;
        total += from_right <= from_left ? factor * right->factors[j++] : 0;
        if (!total)
            continue;
        if (sum->count == SUM_TERM_LIMIT)
            return false;
        sum->values[sum->count] = MIN(from_left, from_right);
        sum->factors[sum->count++] = total;
    }
    return true;
}

static uint32_t add(struct value_graph *graph, uint32_t left, uint32_t right, int64_t sign) {
    uint32_t id = compute(graph, OPERATION_ADD, false, left, right);
    struct value *values = graph->values.items;
    struct linear_sum sum;
    if (add_sums(&values[left].sum, &values[right].sum, (uint64_t)sign, &sum))
        values[id].sum = sum;
    return id;
}

static uint32_t scale(struct value_graph *graph, uint32_t value, uint64_t factor) {
    if (factor == 1)
        return value;
    uint32_t id = compute(graph, OPERATION_MULTIPLY, false, value, constant(graph, factor));
    add_sums(&(struct linear_sum){0}, &graph->values.items[value].sum, factor,
             &graph->values.items[id].sum);
    return id;
}

static uint32_t address_of(struct value_pass *pass, const struct instruction *instruction,
                           const struct memory_operand *memory) {
    struct value_graph *graph = pass->graph;
    uint32_t address = constant(graph, instruction->data_address ? instruction->data_address
                                                                 : (uint64_t)memory->displacement);
    if (memory->base != OPERAND_NONE)
        address = add(graph, pass->places[memory->base], address, 1);
    if (memory->index != OPERAND_NONE)
        address = add(graph, address, scale(graph, pass->places[memory->index], memory->scale), 1);
    return address;
}

/* 0 unless the operand is a slot of the stack. */
static uint64_t slot_key(const struct value_pass *pass, const struct memory_operand *memory) {
    bool is_on_stack = memory->base == VALUE_STACK_POINTER ||
                       (memory->base == VALUE_FRAME_POINTER && pass->has_frame_pointer);
    if (!is_on_stack || memory->index != OPERAND_NONE)
        return 0;
    return (uint64_t)memory->base << 32 | (uint32_t)memory->displacement;
}

bool value_reserve_slot(struct value_pass *pass, const struct operation *operation,
                        uint32_t *place_count) {
    uint64_t key = operation->memory.writes ? slot_key(pass, &operation->memory) : 0;
    if (!key || map_get(&pass->written_slots, key))
        return true;
    if (*place_count == PLACE_COUNT)
        return false;
    map_set(&pass->written_slots, key, (*place_count)++);
    return true;
}

static uint32_t load(struct value_pass *pass, const struct instruction *instruction,
                     const struct memory_operand *memory) {
    struct value_graph *graph = pass->graph;
    uint64_t key = slot_key(pass, memory);
    if (key && map_get(&pass->written_slots, key))
        return pass->places[map_get(&pass->written_slots, key)];
    if (key && !map_get(&pass->read_slots, key))
        map_set(&pass->read_slots, key, value_add(graph, (struct value){.origin = VALUE_FIXED}));
    if (key)
        return map_get(&pass->read_slots, key);
    uint32_t address = address_of(pass, instruction, memory);
    uint32_t id = value_add(
        graph, (struct value){.origin = VALUE_LOADED, .input_count = 1, .inputs = {address}});
    vector_push(&graph->accesses, (struct value_access){address, id, memory->size, false});
    return id;
}

static void store(struct value_pass *pass, const struct instruction *instruction,
                  const struct memory_operand *memory, uint32_t value) {
    uint64_t key = slot_key(pass, memory);
    if (key)
        pass->places[map_get(&pass->written_slots, key)] = value;
    else
        vector_push(&pass->graph->accesses,
                    (struct value_access){address_of(pass, instruction, memory), value,
                                          memory->size, true});
}

/* Leaves out a register of which the operation only keeps the part that scalar code ignores. */
static uint64_t registers_used(const struct operation *operation) {
    uint64_t read = operation->read, others = read & ~register_bit(operation->destination);
    bool has_one_source = operation->kind == OPERATION_MOVE ||
                          operation->kind == OPERATION_CONVERT ||
                          operation->kind == OPERATION_SQUARE_ROOT ||
                          operation_is_named(operation, "round rndscale rcp rsqrt movhlps movlp");
    if (operation_is_named(operation, "set") ||
        (operation_is_named(operation, "sbb") && !others && !operation->has_memory &&
         !operation->has_immediate))
        return 0;
    if (!has_one_source || operation->is_masked)
        return read;
    if (operation->memory.reads || (others & ~OPERAND_VECTOR_SET))
        return others & ~OPERAND_VECTOR_SET;
    return others ? others : read;
}

static bool reads_flags(const struct operation *operation) {
    return operation_is_named(operation, "cmov set adc sbb");
}

static bool writes_flags(const struct operation *operation) {
    if (operation->register_bits)
        return strstr(operation->mnemonic, "comi") || strstr(operation->mnemonic, "test");
    if (operation_is_named(operation, "not") ||
        operation->mnemonic[strlen(operation->mnemonic) - 1] == 'x')
        return false;
    return operation->kind != OPERATION_MOVE && operation->kind != OPERATION_ADDRESS &&
           operation->kind != OPERATION_SELECT && !operation_is_named(operation, "set");
}

/* The inputs begin with the operand that is also written, and a load comes last otherwise. */
static struct value gather_inputs(struct value_pass *pass, const struct instruction *instruction,
                                  const struct operation *operation) {
    struct value value = {
        .origin = VALUE_COMPUTED, .kind = operation->kind, .is_floating = operation->is_floating};
    const struct memory_operand *memory = &operation->memory;
    uint64_t read = registers_used(operation);
    if (memory->reads && memory->writes)
        value.inputs[value.input_count++] = load(pass, instruction, memory);
    else if (read & register_bit(operation->destination))
        value.inputs[value.input_count++] = pass->places[operation->destination];
    for (read &= ~register_bit(operation->destination);
         read && value.input_count < VALUE_INPUT_LIMIT - 2; read &= read - 1)
        value.inputs[value.input_count++] = pass->places[__builtin_ctzll(read)];
    if (memory->reads && !memory->writes)
        value.inputs[value.input_count++] = load(pass, instruction, memory);
    if (reads_flags(operation))
        value.inputs[value.input_count++] = pass->places[PLACE_FLAGS];
    return value;
}

static uint32_t multiply_and_add(struct value_graph *graph, const struct operation *operation,
                                 const struct value *value) {
    uint32_t addend = operation_addend(operation);
    uint32_t product = compute(graph, OPERATION_MULTIPLY, true, value->inputs[(addend + 1) % 3],
                               value->inputs[(addend + 2) % 3]);
    return compute(graph, OPERATION_ADD, true, value->inputs[addend], product);
}

static uint32_t evaluate_integer(struct value_graph *graph, const struct operation *operation,
                                 const struct value *value) {
    uint32_t first = value->inputs[0], last = value->inputs[value->input_count - 1];
    uint64_t immediate = (uint64_t)operation->immediate;
    /* clang adds to the aligned counter of an unrolled loop with `or`. */
    bool is_offset =
        operation_is_named(operation, "or") && operation->has_immediate && immediate < 64;
    if (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUBTRACT || is_offset)
        return add(graph, first, operation->has_immediate ? constant(graph, immediate) : last,
                   operation->kind == OPERATION_SUBTRACT ? -1 : 1);
    if (operation->kind == OPERATION_MULTIPLY && operation->has_immediate)
        return scale(graph, last, immediate);
    if (strcmp(operation->mnemonic, "shl") == 0 && operation->has_immediate)
        return scale(graph, first, UINT64_C(1) << (immediate & 63));
    if (operation_is_named(operation, "neg"))
        return scale(graph, first, UINT64_MAX);
    return value_add(graph, *value);
}

static uint32_t evaluate(struct value_pass *pass, const struct instruction *instruction,
                         const struct operation *operation) {
    struct value_graph *graph = pass->graph;
    if (operation->kind == OPERATION_ADDRESS)
        return address_of(pass, instruction, &operation->memory);
    struct value value = gather_inputs(pass, instruction, operation);
    if (!value.input_count)
        return constant(graph, (uint64_t)operation->immediate);
    bool truncates = operation_is_named(operation, "movzx") && !operation->has_memory;
    if (operation->kind == OPERATION_MOVE && value.input_count == 1 && !truncates)
        return value.inputs[0];
    if (operation->kind == OPERATION_FUSED_MULTIPLY_ADD && value.input_count == 3)
        return multiply_and_add(graph, operation, &value);
    if (operation->kind == OPERATION_FUSED_MULTIPLY_ADD && strstr(operation->mnemonic, "231"))
        value.kind = OPERATION_ADD; /* of a square */
    if (!operation->register_bits && !operation->is_floating && !reads_flags(operation))
        return evaluate_integer(graph, operation, &value);
    return value_add(graph, value);
}

void value_execute(struct value_pass *pass, const struct instruction *instruction,
                   const struct operation *operation) {
    pass->graph->uses_x87 |= *operation->mnemonic == 'f';
    pass->graph->divides_integers |=
        operation_is_named(operation, "idiv") || !strcmp(operation->mnemonic, "div");
    uint32_t result = evaluate(pass, instruction, operation);
    if (operation->memory.writes)
        store(pass, instruction, &operation->memory, result);
    for (uint64_t written = operation->written; written; written &= written - 1)
        pass->places[__builtin_ctzll(written)] = result;
    if (writes_flags(operation))
        pass->places[PLACE_FLAGS] = result;
}
