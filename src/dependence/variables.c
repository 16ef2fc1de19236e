#include "dependence/variables.h"

#include "dependence/callees.h"

#include <string.h>

/* The stand-in for all that the loop does not change, so that reloading one makes no difference. */
#define INVARIANT UINT64_C(0x5851f42d4c957f2d)

static const uint8_t preserved_registers[] = {3, 6, 12, 13, 14, 15};
static const uint8_t result_registers[] = {
    0, 1, OPERAND_FIRST_VECTOR, OPERAND_FIRST_VECTOR + 1, DATA_X87, DATA_FLAGS};
#define ARGUMENT_REGISTERS (UINT64_C(0x336) | UINT64_C(0xff) << OPERAND_FIRST_VECTOR)

struct held {
    place_set sources, computed;
    uint64_t number;
    struct code_place writer; /* function 0 if it is as it was at the top */
    bool is_data, is_calculated, is_shuffled, is_floating;
    const struct traced_access *loader; /* of data that were only copied since; or NULL */
};

struct frame {
    struct held preserved[COUNT_OF(preserved_registers)];
};

struct machine {
    struct variables *variables;
    const struct trace *trace;
    VECTOR(struct held) places; /* the variables, and then other fixed addresses */
    struct map addresses;       /* to places */
    VECTOR(struct frame) frames;
    uint64_t unread; /* registers that were written and not read since */
    uint32_t stores[PLACE_COUNT];
    struct code_place at;
};

static uint64_t scramble(uint64_t number) {
    number *= UINT64_C(0x9e3779b97f4a7c15);
    return number ^ number >> 29;
}

static void use(struct machine *machine, place_set sources, place_set *how) {
    struct variables *variables = machine->variables;
    for (place_set left = sources & ~variables->used; left; left &= left - 1)
        variables->of[place_first(left)].reader = machine->at;
    variables->used |= sources;
    *how |= sources;
}

static place_set sources_of(const struct machine *machine, uint64_t registers) {
    place_set sources = 0;
    for (; registers; registers &= registers - 1)
        sources |= machine->places.items[__builtin_ctzll(registers)].sources;
    return sources;
}

/* An access that only one pass made may well be one that moves. */
static bool has_fixed_address(const struct machine *machine, const struct traced_instruction *code,
                              const struct burst_step *step) {
    const struct traced_access *access = &machine->trace->accesses.items[code->access];
    return step->has_address && (code->is_slot || code->flow.is_constant_address ||
                                 (!access->moves && access->passes > 1));
}

static struct held load(struct machine *machine, const struct traced_instruction *code,
                        const struct burst_step *step) {
    place_set pointers = sources_of(machine, code->flow.address_registers);
    if (!has_fixed_address(machine, code, step))
        return (struct held){pointers,
                             pointers,
                             scramble(step->address),
                             machine->at,
                             .is_data = !code->flow.is_thread_local,
                             .loader = &machine->trace->accesses.items[code->access]};
    uint32_t place = map_get(&machine->addresses, step->address);
    return place ? machine->places.items[place] : (struct held){.number = INVARIANT};
}

static void store(struct machine *machine, const struct traced_instruction *code,
                  const struct burst_step *step, const struct held *value) {
    machine->variables->stored[code->access] |= value->sources;
    if (!has_fixed_address(machine, code, step)) {
        use(machine, value->sources, &machine->variables->observed);
        for (place_set left = value->sources; left; left &= left - 1)
            machine->stores[place_first(left)] +=
                machine->trace->accesses.items[code->access].is_own;
        return;
    }
    for (uint32_t offset = 0; !offset || offset < code->flow.size; offset += 4) {
        uint32_t place = map_intern(&machine->addresses, step->address + offset,
                                    (uint32_t)machine->places.count);
        vector_resize(&machine->places, MAX(machine->places.count, place + 1));
        machine->places.items[place] = *value;
        machine->places.items[place].writer = machine->at;
        machine->places.items[place].is_shuffled |= offset > 0;
    }
}

/* How one input enters the result. A total stays one only if it is added once, and as it is. */
static enum combination role_of(const struct data_flow *flow, struct data_input input) {
    if (input.place == DATA_FLAGS)
        return flow->how == COMBINE_SELECT && !flow->tests_equality ? COMBINE_SELECT
                                                                    : COMBINE_OTHER;
    return flow->how == COMBINE_ADD && input.weight != 1 ? COMBINE_OTHER : flow->how;
}

static struct held combine(struct machine *machine, const struct traced_instruction *code,
                           const struct burst_step *step) {
    const struct data_flow *flow = &code->flow;
    place_set *combined = machine->variables->combined, twice = 0;
    bool computes = flow->how >= COMBINE_CONVERT;
    bool is_sum = flow->how == COMBINE_ADD && !flow->is_floating;
    struct held result = {.number = (uint64_t)flow->constant,
                          machine->at,
                          .is_calculated = flow->how > COMBINE_CONVERT,
                          .is_shuffled = flow->how == COMBINE_SHUFFLE,
                          .is_floating = computes && flow->is_floating};
    for (uint32_t i = 0; i < flow->input_count; i++) {
        struct data_input input = flow->inputs[i];
        struct held value = input.place == DATA_MEMORY ? load(machine, code, step)
                                                       : machine->places.items[input.place];
        machine->unread &= ~(UINT64_C(1) << input.place);
        if (flow->how == COMBINE_COPY && flow->input_count == 1)
            return value;
        if (computes || input.place == DATA_FLAGS)
            use(machine, value.sources, &combined[role_of(flow, input)]);
        twice |= result.sources & value.sources;
        result.sources |= value.sources;
        result.computed |= computes ? value.sources : value.computed;
        result.number = is_sum && input.weight
                            ? result.number + value.number * (uint64_t)(int64_t)input.weight
                            : scramble(result.number + value.number);
        result.is_data |= value.is_data;
        result.is_calculated |= value.is_calculated;
        result.is_shuffled |= value.is_shuffled;
        result.is_floating |= value.is_floating;
    }
    if ((flow->how == COMBINE_ADD || flow->how == COMBINE_MULTIPLY) && !result.is_shuffled)
        combined[COMBINE_OTHER] |= twice;
    if (!flow->input_count)
        result.number = INVARIANT;
    return result;
}

static void execute(struct machine *machine, const struct traced_instruction *code,
                    const struct burst_step *step) {
    const struct data_flow *flow = &code->flow;
    struct variables *variables = machine->variables;
    struct held *places = machine->places.items;
    if (flow->address_registers && !code->is_slot)
        use(machine, sources_of(machine, flow->address_registers), &variables->observed);
    machine->unread &= ~flow->address_registers;
    if (code->control == FLOW_BRANCH) {
        use(machine, places[DATA_FLAGS].sources,
            flow->tests_equality ? &variables->observed : &variables->tested);
    } else if (flow->how == COMBINE_SWAP) {
        struct held first = places[flow->inputs[0].place];
        places[flow->inputs[0].place] = places[flow->inputs[1].place];
        places[flow->inputs[1].place] = first;
    } else if (code->control == FLOW_NEXT && (flow->outputs || flow->stores)) {
        struct held result = combine(machine, code, step);
        for (uint64_t left = flow->outputs; left; left &= left - 1)
            places[__builtin_ctzll(left)] = result;
        machine->unread |= flow->outputs;
        if (flow->stores)
            store(machine, code, step, &result);
    }
}

/* The arguments of an unknown function are the registers that were filled for nothing else. */
static void call_unseen(struct machine *machine) {
    const char *name = callee_name(machine->trace->map, machine->at);
    unsigned arity = callee_arity(name);
    uint64_t arguments = arity ? ((UINT64_C(1) << arity) - 1) << OPERAND_FIRST_VECTOR
                               : machine->unread & ARGUMENT_REGISTERS;
    place_set sources = sources_of(machine, arguments);
    use(machine, sources, &machine->variables->combined[callee_combination(name)]);
    for (size_t i = 0; i < COUNT_OF(result_registers); i++)
        machine->places.items[result_registers[i]] =
            (struct held){sources, sources, scramble(INVARIANT), machine->at, true, true};
    machine->unread = 0;
}

/* Pushes and pops have no addresses in a burst, but a callee leaves some registers as they were. */
static void enter_call(struct machine *machine) {
    struct frame frame;
    for (size_t i = 0; i < COUNT_OF(preserved_registers); i++)
        frame.preserved[i] = machine->places.items[preserved_registers[i]];
    vector_push(&machine->frames, frame);
}

static void arrive(struct machine *machine, enum instruction_flow from, struct code_place to) {
    bool leaves_function = from == FLOW_JUMP && machine->at.function != to.function;
    if (!machine->frames.count ||
        !machine->trace->code[to.function][to.instruction].is_after_call ||
        !(from == FLOW_CALL || from == FLOW_RETURN || leaves_function))
        return;
    if (from != FLOW_RETURN)
        call_unseen(machine);
    const struct frame *frame = &machine->frames.items[--machine->frames.count];
    for (size_t i = 0; i < COUNT_OF(preserved_registers); i++)
        machine->places.items[preserved_registers[i]] = frame->preserved[i];
}

static void run_pass(struct machine *machine, const struct chosen_pass *pass) {
    struct burst cursor = pass->cursor;
    struct burst_step step = pass->first;
    for (uint32_t i = 0; i < pass->steps; i++) {
        const struct traced_instruction *code =
            &machine->trace->code[step.function][step.instruction];
        machine->at = (struct code_place){step.function, step.instruction};
        execute(machine, code, &step);
        if (code->control == FLOW_CALL)
            enter_call(machine);
        if (!burst_step(&cursor, &step))
            return;
        if (code->control != FLOW_NEXT)
            arrive(machine, code->control, (struct code_place){step.function, step.instruction});
    }
}

static void note_end(struct machine *machine, uint32_t place, uint64_t top_number) {
    struct variable *variable = &machine->variables->of[place];
    const struct held *end = &machine->places.items[place];
    variable->most_stores = MAX(variable->most_stores, machine->stores[place]);
    machine->variables->written |= end->writer.function ? place_bit(place) : 0;
    if (end->sources & place_bit(place) || !end->sources) {
        variable->grows_unevenly |=
            variable->has_growth && variable->growth != end->number - top_number;
        variable->growth = end->number - top_number;
        variable->has_growth = true;
    }
    if (end->sources == place_bit(place) && !end->computed && !end->is_data) {
        variable->is_sometimes_kept = true;
        return;
    }
    machine->variables->changing |= place_bit(place);
    variable->sources |= end->sources;
    variable->computed |= end->computed;
    if (end->loader) {
        variable->has_several_loaders |= variable->loader && variable->loader != end->loader;
        variable->loader = end->loader;
    }
    variable->writer = end->writer.function ? end->writer : variable->writer;
    variable->takes_data |= end->is_data;
    variable->is_calculated |= end->is_calculated;
    variable->is_floating |= end->is_floating;
}

void variables_follow(struct variables *variables, const struct trace *trace) {
    struct machine machine = {variables, trace};
    vector_resize(&machine.places, PLACE_COUNT);
    for (uint32_t place = 0; place < variables->count; place++) {
        machine.places.items[place].number = INVARIANT;
        if (place >= VARIABLE_FIRST_CELL)
            map_set(&machine.addresses, variables->of[place].address, place);
    }
    VECTOR_FOR_EACH (pass, &trace->chosen) {
        uint64_t numbers[PLACE_COUNT];
        for (uint32_t place = 0; place < machine.places.count; place++) {
            struct held *held = &machine.places.items[place];
            bool is_variable = place < variables->count && place != DATA_X87;
            *held = (struct held){is_variable ? place_bit(place) : 0, .number = held->number};
            if (place < PLACE_COUNT)
                numbers[place] = held->number;
        }
        memset(machine.stores, 0, sizeof machine.stores);
        machine.frames.count = 0;
        run_pass(&machine, pass);
        for (uint32_t place = 0; place < variables->count; place++)
            note_end(&machine, place, numbers[place]);
    }
    vector_deinit(&machine.places);
    vector_deinit(&machine.frames);
    map_deinit(&machine.addresses);
}
