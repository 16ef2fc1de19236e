#include "dependence/record.h"

#include "dependence/findings.h"
#include "instrument/original.h"
#include "loops/loop_counts.h"
#include "loops/value_graph.h"

#include <string.h>

enum {
    TELLING_PASSES = 4, /* fewer addresses may step evenly by chance */
    NAMED_CALLEE_LIMIT = 4,
    OUTER_UNROLL_LIMIT = 4,
    ROWS_PER_KIND = 256, /* of one loop */
};

/* All that the bursts of one source loop showed. */
struct tally {
    struct result_watched_loop row;
    string_vector callees;
    uint32_t row_counts[DEPENDENCE_KIND_COUNT];
    uint64_t packed_iterations; /* that shared their burst's only pass, and so were not compared */
    bool has_telling_strides;
    VECTOR(struct result_stride) strides;
};

struct recorder {
    const struct source_loops *loops;
    struct result *result;
    struct trace trace;
    finding_vector findings;
    uint32_t *versions;                      /* by machine loop */
    uint32_t *iterations;                    /* likewise: of the source, in one pass */
    struct tally *tallies;                   /* by source loop */
    struct map dependence_rows, stride_rows; /* by a hash of what a row is about */
};

static uint64_t mix(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t passes_made(const struct recorder *recorder, uint32_t machine_loop) {
    const struct code_map *map = &recorder->loops->map;
    const struct mapped_loop *loop = &map->loops.items[machine_loop];
    const struct mapped_function *function = &map->functions.items[loop->function];
    uint32_t header = function->forest.loops.items[loop->index].header;
    struct result_stretch key = {original_module(map, loop->function),
                                 .address = flow_block_first(&function->graph, header)->address};
    const struct result_stretch *top =
        bsearch(&key, recorder->result->stretches.items, recorder->result->stretches.count,
                sizeof key, result_stretch_compare);
    return top ? top->runs : 0;
}

/* An outer loop that was unrolled shows it only by the step of its counter. */
static uint64_t guess_iterations(const struct code_map *map, const struct loop_version *version) {
    const struct mapped_loop *loop = &map->loops.items[version->machine_loop];
    const struct mapped_function *function = &map->functions.items[loop->function];
    const struct machine_loop *shape = &function->forest.loops.items[loop->index];
    if (!shape->has_children || version->traits.is_vectorized)
        return (uint64_t)MAX(version->traits.lanes, 1) * version->traits.unroll;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < shape->block_count; i++) {
        uint32_t block = loop_member(&function->forest, loop->index, i);
        const struct flow_instruction *last = flow_block_last(&function->graph, block);
        bool is_latch = false;
        for (uint32_t j = 0; j < function->graph.blocks.items[block].successor_count; j++)
            is_latch |= flow_successor(&function->graph, block, j) == shape->header;
        for (const struct flow_instruction *at = flow_block_first(&function->graph, block);
             is_latch && at <= last; at++) {
            struct operation operation;
            if (flow_operation(&function->graph, at, &operation) && operation.has_immediate &&
                (operation.kind == OPERATION_ADD || operation.kind == OPERATION_SUBTRACT))
                least = MIN(least,
                            MIN((uint64_t)operation.immediate, 0 - (uint64_t)operation.immediate));
        }
    }
    return least <= OUTER_UNROLL_LIMIT ? least : 1;
}

/* The counts of the same run know best, so that distances and trip counts have one unit. */
static void measure_passes(struct recorder *recorder) {
    struct result counted = *recorder->loops->map.result;
    struct source_loops loops = *recorder->loops;
    counted.stretches = recorder->result->stretches;
    loops.map.result = &counted;
    CLEANUP(loop_counts_deinit) struct loop_counts counts;
    loop_counts_init(&counts, &loops);
    for (uint32_t id = 1; id < loops.versions.count; id++) {
        const struct loop_version *version = &loops.versions.items[id];
        if (!version->machine_loop)
            continue;
        uint64_t passes = passes_made(recorder, version->machine_loop);
        uint64_t each = counts.versions[id].has_iterations && passes
                            ? (counts.versions[id].iterations + passes / 2) / passes
                            : guess_iterations(&loops.map, version);
        recorder->versions[version->machine_loop] = id;
        recorder->iterations[version->machine_loop] = (uint32_t)MIN(MAX(each, 1), UINT16_MAX);
    }
}

static void add_dependence(struct recorder *recorder, struct tally *tally,
                           const struct finding *finding) {
    const struct code_map *map = &recorder->loops->map;
    struct result_dependence row = {tally->row.module,
                                    finding->kind,
                                    finding->carrier,
                                    original_module(map, finding->source.function),
                                    original_module(map, finding->sink.function),
                                    tally->row.address,
                                    trace_instruction(&recorder->trace, finding->source)->address,
                                    trace_instruction(&recorder->trace, finding->sink)->address,
                                    finding->least_distance,
                                    finding->most_distance,
                                    finding->operation ? finding->operation : ""};
    /* The copies of a line's instructions share a row. */
    const struct mapped_function *functions = map->functions.items;
    uint64_t key =
        mix(mix(0, (uint64_t)(tally - recorder->tallies)), map_pair(row.kind, row.carrier));
    key = mix(key,
              map_pair(functions[finding->source.function].sites.items[finding->source.instruction],
                       functions[finding->sink.function].sites.items[finding->sink.instruction]));
    for (const char *letter = row.operation; *letter; letter++)
        key = mix(key, (uint8_t)*letter);
    uint32_t id = map_get(&recorder->dependence_rows, key);
    if (id) {
        struct result_dependence *known = &recorder->result->dependences.items[id];
        known->least_distance = MIN(known->least_distance, row.least_distance);
        known->most_distance = MAX(known->most_distance, row.most_distance);
    } else if (tally->row_counts[row.kind]++ < ROWS_PER_KIND) {
        map_set(&recorder->dependence_rows, key, (uint32_t)recorder->result->dependences.count);
        vector_push(&recorder->result->dependences, row);
    }
}

/* Those of short bursts stand only until a longer one comes. */
static void add_strides(struct recorder *recorder, struct tally *tally) {
    const struct trace *trace = &recorder->trace;
    bool is_telling = trace->passes >= TELLING_PASSES;
    if (is_telling < tally->has_telling_strides)
        return;
    if (is_telling > tally->has_telling_strides)
        tally->strides.count = 0;
    tally->has_telling_strides = is_telling;
    VECTOR_FOR_EACH (access, &trace->accesses) {
        const struct data_flow *flow = &access->code->flow;
        bool is_seen =
            flow->has_lane_addresses || access->passes >= (is_telling ? TELLING_PASSES : 2);
        if (!access->is_own || !is_seen || access->code->is_slot || flow->is_constant_address)
            continue;
        enum stride_kind kind = strides_classify(trace, access);
        struct result_stride row = {
            tally->row.module,
            kind,
            flow->stores,
            tally->row.address,
            trace_instruction(trace, access->place)->address,
            kind == STRIDE_UNIT || kind == STRIDE_CONSTANT ? (uint64_t)access->stride : 0};
        uint64_t key = mix(mix(mix(0, row.access_address), row.bytes),
                           map_pair(row.module, 2 * row.kind + is_telling));
        if (!map_get(&recorder->stride_rows, key))
            vector_push(&tally->strides, row);
        map_set(&recorder->stride_rows, key, 1);
    }
}

static void add_callees(struct tally *tally, const string_vector *callees) {
    VECTOR_FOR_EACH (name, callees) {
        bool is_known = tally->callees.count > NAMED_CALLEE_LIMIT;
        VECTOR_FOR_EACH (known, &tally->callees)
            is_known |= strcmp(*known, *name) == 0;
        if (!is_known)
            vector_push(&tally->callees, *name);
    }
}

static void add_burst(struct recorder *recorder, struct burst *burst) {
    const struct source_loops *loops = recorder->loops;
    const struct loop_version *version = &loops->versions.items[recorder->versions[burst->loop]];
    const struct source_loop *loop = &loops->loops.items[version->source_loop];
    struct tally *tally = &recorder->tallies[version->source_loop];
    struct trace *trace = &recorder->trace;
    trace->traits = &version->traits;
    trace->iterations_per_pass = recorder->iterations[burst->loop];
    trace_read(trace, burst);
    if (!trace->passes)
        return;
    strides_find(trace);
    uint64_t passes = conflicts_find(trace, &recorder->findings);
    passes = MIN(passes, trace->passes - trace->ends_in_test);
    carried_find(trace, &recorder->findings);
    uint64_t iterations = passes * trace->iterations_per_pass;
    tally->row.module = original_module(&loops->map, loop->function);
    tally->row.address = loop->address;
    tally->row.blind_spots |= trace->blind_spots;
    tally->row.bursts++;
    tally->row.iterations += iterations;
    /* What lies within one pass is not compared. */
    tally->row.longest = MAX(tally->row.longest, passes > 1 ? iterations : 1);
    tally->packed_iterations += passes == 1 && iterations > 1 ? iterations : 0;
    VECTOR_FOR_EACH (finding, &recorder->findings)
        if (!finding->is_withdrawn)
            add_dependence(recorder, tally, finding);
    add_strides(recorder, tally);
    add_callees(tally, &trace->callees);
}

/* The loops that ran, but only while a loop around them was being logged. */
static void add_inner_bursts(struct recorder *recorder, const struct instrument_exchange *exchange,
                             const bool *has_burst) {
    const u32_vector *watched = &exchange->plan->watched;
    AUTO_FREE struct inner_entries *entries = memory_allocate(watched->count, sizeof *entries);
    bool is_any_wanted = false;
    for (size_t watch = 1; watch < watched->count; watch++) {
        uint32_t loop = watched->items[watch];
        entries[watch].is_wanted =
            !has_burst[loop] && recorder->versions[loop] && passes_made(recorder, loop);
        is_any_wanted |= entries[watch].is_wanted;
    }
    CLEANUP(burst_deinit) struct burst outer = {0};
    CLEANUP(burst_deinit) struct burst inner = {0};
    for (uint32_t position = 0; is_any_wanted && burst_next(exchange, &position, &outer);)
        for (size_t word = 0; burst_next_within(&outer, &word, entries, &inner);)
            add_burst(recorder, &inner);
}

static void finish(struct result *result, struct tally *tally) {
    const char *list = "";
    for (size_t i = 0; i < tally->callees.count; i++) {
        const char *name = i < NAMED_CALLEE_LIMIT ? tally->callees.items[i] : "others";
        list = arena_format(&result->arena, "%s%s%.*s", list, i ? ", " : "",
                            (int)strcspn(name, "@"), name);
    }
    tally->row.callees = list;
    /* A short remainder cannot speak for a vector body that did the rest in one pass. */
    if (tally->packed_iterations > tally->row.iterations / 2)
        tally->row.longest = 1;
    if (tally->row.bursts)
        vector_push(&result->watched_loops, tally->row);
    VECTOR_FOR_EACH (stride, &tally->strides)
        vector_push(&result->strides, *stride);
    vector_deinit(&tally->callees);
    vector_deinit(&tally->strides);
}

void dependences_record(const struct instrument_exchange *exchange,
                        const struct source_loops *loops, struct result *result) {
    AUTO_FREE uint32_t *versions = memory_allocate(loops->map.loops.count, sizeof *versions);
    AUTO_FREE uint32_t *iterations = memory_allocate(loops->map.loops.count, sizeof *iterations);
    AUTO_FREE struct tally *tallies = memory_allocate(loops->loops.count, sizeof *tallies);
    struct recorder recorder = {loops, result, .versions = versions, iterations, tallies};
    measure_passes(&recorder);
    trace_init(&recorder.trace, &loops->map);
    CLEANUP(burst_deinit) struct burst burst = {0};
    AUTO_FREE bool *has_burst = memory_allocate(loops->map.loops.count, sizeof *has_burst);
    for (uint32_t position = 0; burst_next(exchange, &position, &burst);) {
        has_burst[burst.loop] = true;
        if (versions[burst.loop])
            add_burst(&recorder, &burst);
    }
    add_inner_bursts(&recorder, exchange, has_burst);
    for (size_t i = 1; i < loops->loops.count; i++)
        finish(result, &tallies[i]);
    trace_deinit(&recorder.trace);
    vector_deinit(&recorder.findings);
    map_deinit(&recorder.dependence_rows);
    map_deinit(&recorder.stride_rows);
}
