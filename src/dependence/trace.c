#include "dependence/trace.h"

#include "dependence/callees.h"
#include "loops/value_graph.h"

#include <string.h>

enum {
    FIRST_PASSES = 4,      /* are always chosen, */
    CHOSEN_STEPS = 100000, /* and others until they have so many steps in all */
    CALLEE_FRAMES_BYTES = 1 << 16,
};

struct reader {
    struct trace *trace;
    const struct mapped_loop *loop;
    struct map paths, callers;
    struct chosen_pass pass; /* the one at hand */
    uint64_t path;           /* a hash of its steps */
    uint64_t chosen_steps;
};

void trace_init(struct trace *trace, const struct code_map *map) {
    *trace = (struct trace){map, memory_allocate(map->functions.count, sizeof(void *))};
}

void trace_deinit(struct trace *trace) {
    for (size_t i = 0; i < trace->map->functions.count; i++)
        free(trace->code[i]);
    free(trace->code);
    vector_deinit(&trace->callees);
    vector_deinit(&trace->accesses);
    vector_deinit(&trace->events);
    vector_deinit(&trace->chosen);
}

static unsigned blind_spots_of(const struct data_flow *flow) {
    if (flow->has_lane_addresses)
        return flow->stores ? BLIND_SCATTERS : BLIND_GATHERS;
    if (flow->is_masked && (flow->loads || flow->stores))
        return BLIND_MASKED_ACCESSES;
    if (flow->is_string || (flow->is_thread_local && flow->stores))
        return BLIND_OTHER_ACCESSES;
    return flow->outputs >> DATA_X87 & 1 ? BLIND_X87 : 0;
}

static struct traced_instruction *decode_function(const struct mapped_function *function) {
    const struct flow_graph *graph = &function->graph;
    struct traced_instruction *all = memory_allocate(graph->instructions.count, sizeof *all);
    bool has_frame_pointer = value_has_frame_pointer(function);
    for (size_t i = 0; i < graph->instructions.count; i++) {
        const struct flow_instruction *instruction = &graph->instructions.items[i];
        struct traced_instruction *code = &all[i];
        data_flow_decode(graph->machine,
                         (struct span){instruction->bytes, instruction->decoded.length},
                         &code->flow);
        code->control = instruction->decoded.flow;
        code->is_after_call = i && code[-1].control == FLOW_CALL;
        code->is_slot = code->flow.base == VALUE_STACK_POINTER ||
                        (code->flow.base == VALUE_FRAME_POINTER && has_frame_pointer);
        code->blind = (uint8_t)blind_spots_of(&code->flow);
    }
    return all;
}

static void meet_instruction(struct reader *reader, struct code_place place,
                             struct traced_instruction *code) {
    struct trace *trace = reader->trace;
    const struct mapped_function *function = &trace->map->functions.items[place.function];
    code->burst = trace->burst_count;
    code->access = (uint32_t)trace->accesses.count;
    trace->blind_spots |= code->blind;
    if (!code->flow.loads && !code->flow.stores)
        return;
    uint32_t block = trace_instruction(trace, place)->block;
    bool is_own = place.function == reader->loop->function &&
                  function->forest.innermost.items[block] == reader->loop->index;
    vector_push(&trace->accesses, (struct traced_access){place, code, is_own, .lanes = 1});
}

static void note_first_use(struct traced_access *access, uint64_t address, uint32_t pass) {
    uint64_t moved = address - access->last_address;
    uint32_t gap = pass - access->last_pass;
    if (!access->passes) {
        access->first_address = address;
        access->first_pass = pass;
    } else {
        access->step = access->passes == 1 ? (int64_t)moved / gap : access->step;
        access->is_irregular |= (uint64_t)access->step * gap != moved;
    }
    access->passes++;
    access->last_address = address;
    access->last_pass = pass;
}

static void add_event(struct trace *trace, const struct traced_instruction *code,
                      uint64_t address) {
    struct traced_access *access = &trace->accesses.items[code->access];
    if (access->last_pass != trace->passes)
        note_first_use(access, address, trace->passes);
    access->moves |= address != access->first_address;
    bool is_callees = access->place.function != trace->function && address < trace->stack_pointer &&
                      (code->is_slot || trace->stack_pointer - address <= CALLEE_FRAMES_BYTES);
    if (!is_callees && code->blind != BLIND_MASKED_ACCESSES)
        vector_push(&trace->events, (struct trace_event){address, code->access});
}

static void add_callee(struct reader *reader, struct code_place caller) {
    struct trace *trace = reader->trace;
    const char *name = callee_name(trace->map, caller);
    trace->blind_spots |= callee_arity(name) ? BLIND_PURE_CALLS : BLIND_CALLS;
    VECTOR_FOR_EACH (known, &trace->callees)
        if (strcmp(*known, name) == 0)
            return;
    vector_push(&trace->callees, name);
}

/* After a call, or a jump that may be one. */
static void note_arrival(struct reader *reader, struct code_place from, struct code_place to) {
    const struct traced_instruction *code = &reader->trace->code[from.function][from.instruction];
    if (code->control == FLOW_JUMP && from.function == to.function)
        return;
    uint64_t key = map_pair(from.function << 12 ^ to.function, from.instruction);
    if (map_get(&reader->callers, key))
        return;
    map_set(&reader->callers, key, 1);
    if (!callee_is_followed(reader->trace->map, from, to))
        add_callee(reader, from);
}

static void begin_pass(struct reader *reader, const struct burst *cursor) {
    struct trace *trace = reader->trace;
    bool has_room = reader->chosen_steps < CHOSEN_STEPS;
    bool is_new = trace->passes && has_room &&
                  map_intern(&reader->paths, reader->path, trace->passes) == trace->passes;
    if (trace->passes && (is_new || trace->passes <= FIRST_PASSES)) {
        vector_push(&trace->chosen, reader->pass);
        reader->chosen_steps += reader->pass.steps;
    }
    trace->passes++;
    reader->pass = (struct chosen_pass){*cursor};
    reader->path = 0;
    vector_push(&trace->events, (struct trace_event){0, TRACE_NEXT_PASS});
}

static void clear(struct trace *trace, const struct burst *burst) {
    trace->burst_count++;
    trace->function = trace->map->loops.items[burst->loop].function;
    trace->passes = trace->blind_spots = 0;
    trace->stack_pointer = burst->stack_pointer;
    trace->callees.count = trace->accesses.count = trace->events.count = trace->chosen.count = 0;
}

void trace_read(struct trace *trace, struct burst *burst) {
    clear(trace, burst);
    struct reader reader = {trace, &trace->map->loops.items[burst->loop]};
    const struct mapped_function *functions = trace->map->functions.items;
    const struct mapped_function *own = &functions[reader.loop->function];
    const struct machine_loop *loop = &own->forest.loops.items[reader.loop->index];
    const struct flow_block *header = &own->graph.blocks.items[loop->header];
    struct code_place before = {0};
    enum instruction_flow control = FLOW_NEXT;
    for (struct burst_step step; burst_step(burst, &step); reader.pass.steps++) {
        struct code_place place = {step.function, step.instruction};
        if (!trace->code[step.function])
            trace->code[step.function] = decode_function(&functions[step.function]);
        struct traced_instruction *code = &trace->code[step.function][step.instruction];
        if (control == FLOW_CALL || control == FLOW_JUMP)
            note_arrival(&reader, before, place);
        if (step.instruction == header->first_instruction &&
            step.function == reader.loop->function) {
            begin_pass(&reader, burst);
            reader.pass.first = step;
        }
        if (code->burst != trace->burst_count)
            meet_instruction(&reader, place, code);
        if (step.has_address && trace->passes && (code->flow.loads || code->flow.stores))
            add_event(trace, code, step.address);
        if (control != FLOW_NEXT)
            reader.path = (reader.path + step.instruction + 1) * UINT64_C(0x9e3779b97f4a7c15);
        control = code->control;
        before = place;
    }
    trace->ends_in_test = burst->is_whole && loop->block_count > 1 && trace->passes > 1 &&
                          reader.pass.steps <= header->instruction_count;
    /* A function that calls itself ends the burst. */
    if (control == FLOW_CALL && burst->is_whole)
        add_callee(&reader, before);
    map_deinit(&reader.paths);
    map_deinit(&reader.callers);
}
