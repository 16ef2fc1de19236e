#include "analysis/snapshot_code.h"

#include "decode/operation.h"
#include "loops/code_map.h"

#include <elf.h>

/* A block counts wholly as floating-point work from one such instruction in so many. */
#define DENSE_ARITHMETIC 6.0
/* A timer's sample is taken when the oldest instruction has finished, so it stands after a slow
 * one. A pile is so many times the mean of the other instructions around, and no accident. */
#define PILE_FACTOR 8
#define PILE_SAMPLES 5
#define PILE_SHARE 0.1 /* of its loop's time */

enum {
    STACK_POINTER = 7
};

struct spot {
    uint64_t time_ns;
    uint32_t loop;
};

/* One function's instructions. */
struct reading {
    struct snapshot_code *code;
    const struct mapped_function *function;
    struct spot *spots;
    uint64_t interval_ns;
    double *scalar_by_site, *load_by_site;
    bool fits_cache;
};

static bool decode(const struct flow_graph *graph, uint32_t index, struct operation *operation) {
    const struct flow_instruction *instruction = &graph->instructions.items[index];
    return !instruction->is_invalid &&
           operation_decode(graph->machine,
                            (struct span){instruction->bytes, instruction->decoded.length},
                            operation);
}

static bool is_slow_itself(const struct operation *operation) {
    return operation->kind == OPERATION_DIVIDE || operation->kind == OPERATION_SQUARE_ROOT;
}

static bool is_arithmetic(const struct operation *operation) {
    return operation->is_floating && operation->kind >= OPERATION_ADD &&
           operation->kind <= OPERATION_MINIMUM_OR_MAXIMUM;
}

/* A comparison and its branch finish as one. */
static bool follows_load(const struct flow_graph *graph, uint32_t index) {
    bool is_fused = index > 1 && graph->instructions.items[index - 1].decoded.flow == FLOW_BRANCH;
    struct operation before;
    if (!index || !decode(graph, index - 1 - is_fused, &before) ||
        graph->instructions.items[index - 1 - is_fused].decoded.flow != FLOW_NEXT ||
        (is_fused && before.kind != OPERATION_COMPARE))
        return false;
    return before.has_memory && before.memory.reads && !before.memory.is_constant_address &&
           before.memory.base != STACK_POINTER && !is_slow_itself(&before);
}

/* Takes the piles out of the spots. Code outside loops is judged as one loop. */
static void take_load_waits(const struct reading *reading, size_t loop_count) {
    const struct flow_graph *graph = &reading->function->graph;
    struct loop_sums {
        double total_ns, other_ns, other_count;
    };
    AUTO_FREE struct loop_sums *loops = memory_allocate(loop_count, sizeof *loops);
    AUTO_FREE bool *after_load = memory_allocate(graph->instructions.count, sizeof(bool));
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        const struct spot *spot = &reading->spots[i];
        if (!spot->time_ns)
            continue;
        after_load[i] = follows_load(graph, i);
        loops[spot->loop].total_ns += (double)spot->time_ns;
        loops[spot->loop].other_ns += after_load[i] ? 0 : (double)spot->time_ns;
        loops[spot->loop].other_count += !after_load[i];
    }
    for (uint32_t i = 0; i < graph->instructions.count; i++) {
        struct spot *spot = &reading->spots[i];
        const struct loop_sums *loop = &loops[spot->loop];
        double time_ns = (double)spot->time_ns;
        if (!after_load[i] || spot->time_ns < PILE_SAMPLES * reading->interval_ns ||
            time_ns < PILE_SHARE * loop->total_ns ||
            time_ns * loop->other_count < PILE_FACTOR * loop->other_ns)
            continue;
        reading->code->load_wait_ns += time_ns;
        reading->load_by_site[reading->function->sites.items[i - 1]] += time_ns;
        spot->time_ns = reading->fits_cache ? spot->time_ns : 0;
    }
}

static void weigh_block(const struct reading *reading, const struct flow_block *block) {
    uint32_t first = block->first_instruction, end = first + block->instruction_count;
    double time_ns = 0, scalar = 0, packed = 0;
    for (uint32_t i = first; i < end; i++)
        time_ns += (double)reading->spots[i].time_ns;
    uint32_t site = 0;
    for (uint32_t i = first; time_ns > 0 && i < end; i++) {
        struct operation operation;
        if (!decode(&reading->function->graph, i, &operation) || !is_arithmetic(&operation))
            continue;
        *(operation.is_packed ? &packed : &scalar) += 1;
        site = site || operation.is_packed ? site : reading->function->sites.items[i];
    }
    double each_ns = time_ns / MAX(scalar + packed, block->instruction_count / DENSE_ARITHMETIC);
    reading->code->scalar_ns += each_ns * scalar;
    reading->code->packed_ns += each_ns * packed;
    reading->scalar_by_site[site] += each_ns * scalar;
}

static uint32_t heaviest(const double *by_site, size_t count) {
    uint32_t best = 0;
    for (uint32_t site = 1; site < count; site++)
        if (by_site[site] > (best ? by_site[best] : 0))
            best = site;
    return best;
}

/* By function of the map; NULL for one that did not run. */
static struct spot **place_samples(struct snapshot_code *code, const struct code_map *map,
                                   const struct profile *profile,
                                   const struct snapshot_stack *stacks) {
    const struct result *result = profile->result;
    struct spot **spots = memory_allocate(map->functions.count, sizeof(struct spot *));
    for (size_t id = 1; id < result->stacks.count; id++) {
        uint64_t time_ns = stacks[id].use == USE_WORK ? profile->stack_ns[id] : 0;
        struct mapped_location at = map->locations.items[result->stacks.items[id].location];
        const struct mapped_function *function = &map->functions.items[at.function];
        code->work_ns += (double)time_ns;
        if (!time_ns || !at.function || at.instruction >= function->graph.instructions.count)
            continue;
        if (function->graph.machine == EM_AARCH64) {
            code->is_foreign = true;
            continue;
        }
        code->decoded_ns += (double)time_ns;
        if (!spots[at.function])
            spots[at.function] =
                memory_allocate(function->graph.instructions.count, sizeof(struct spot));
        spots[at.function][at.instruction].time_ns += time_ns;
        spots[at.function][at.instruction].loop = at.loop ? map->loops.items[at.loop].index + 1 : 0;
    }
    return spots;
}

struct error *snapshot_code_read(struct snapshot_code *code, struct profile *profile,
                                 const struct snapshot_stack *stacks, bool fits_cache) {
    const struct result *result = profile->result;
    *code = (struct snapshot_code){0};
    TRY(profile_weigh(profile));
    CLEANUP(code_map_deinit) struct code_map map = {0};
    TRY(code_map_init(&map, result));
    AUTO_FREE struct spot **spots = place_samples(code, &map, profile, stacks);
    AUTO_FREE double *scalar_by_site = memory_allocate(result->sites.count, sizeof(double));
    AUTO_FREE double *load_by_site = memory_allocate(result->sites.count, sizeof(double));
    for (size_t id = 1; id < map.functions.count; id++) {
        if (!spots[id])
            continue;
        const struct mapped_function *function = &map.functions.items[id];
        struct reading reading = {
            code,           function,     spots[id], result_number(result, FACT_INTERVAL_NS),
            scalar_by_site, load_by_site, fits_cache};
        take_load_waits(&reading, function->forest.loops.count + 1);
        VECTOR_FOR_EACH (block, &function->graph.blocks)
            weigh_block(&reading, block);
        free(spots[id]);
    }
    code->scalar_site = heaviest(scalar_by_site, result->sites.count);
    code->load_site = heaviest(load_by_site, result->sites.count);
    return NULL;
}
