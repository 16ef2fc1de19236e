/* An access is taken to cover all that lies between its lowest and highest address in any burst,
 * and a burst that was cut short to go on as it began. So the figure errs on the high side. */
#include "dependence/extents.h"

#include "dependence/trace.h"
#include "loops/loop_trips.h"

#define HIDING_SPOTS (BLIND_GATHERS | BLIND_SCATTERS | BLIND_OTHER_ACCESSES)
#define LEAST_PASSES 3

struct range {
    uint32_t loop; /* of the source */
    double low, high;
};

struct surveyor {
    struct code_map map; /* with the counts */
    struct trace trace;
    double *passes_per_entry; /* by machine loop; 0 until it is needed */
    VECTOR(struct range) ranges;
    struct map range_ids; /* by instruction, counted from 1 */
};

static double passes_per_entry(struct surveyor *surveyor, uint32_t id) {
    const struct mapped_loop *loop = &surveyor->map.loops.items[id];
    const struct mapped_function *function = &surveyor->map.functions.items[loop->function];
    if (surveyor->passes_per_entry[id] > 0)
        return surveyor->passes_per_entry[id];
    CLEANUP(block_counts_deinit) struct block_counts counts;
    block_counts_init(&counts, &surveyor->map, function);
    uint64_t passes = counts.blocks[function->forest.loops.items[loop->index].header].runs;
    uint64_t entries = passes - MIN(passes, loop_trips_repeated(&counts, loop->index));
    return surveyor->passes_per_entry[id] = (double)MAX(passes, 1) / (double)MAX(entries, 1);
}

static void cover(struct surveyor *surveyor, uint32_t loop, const struct traced_access *access,
                  double address) {
    if (access->code->is_slot)
        return;
    uint32_t id = map_intern(&surveyor->range_ids,
                             map_pair(access->place.function, access->place.instruction),
                             (uint32_t)surveyor->ranges.count + 1);
    if (id > surveyor->ranges.count)
        vector_push(&surveyor->ranges, (struct range){loop, address, address});
    struct range *range = &surveyor->ranges.items[id - 1];
    range->low = MIN(range->low, address);
    range->high = MAX(range->high, address + access->code->flow.size);
}

/* False if the burst does not show where the data lie. */
static bool add_burst(struct surveyor *surveyor, uint32_t loop, struct burst *burst) {
    struct trace *trace = &surveyor->trace;
    trace_read(trace, burst);
    if (trace->blind_spots & HIDING_SPOTS || (!burst->is_whole && trace->passes < LEAST_PASSES))
        return false;
    VECTOR_FOR_EACH (event, &trace->events)
        if (event->access != TRACE_NEXT_PASS)
            cover(surveyor, loop, &trace->accesses.items[event->access], (double)event->address);
    double passes = passes_per_entry(surveyor, burst->loop);
    VECTOR_FOR_EACH (access, &trace->accesses) {
        if (!access->passes)
            continue;
        double first = (double)access->first_address, moved = (double)access->last_address - first;
        double growth = (passes - 1) / MAX(access->last_pass - access->first_pass, 1);
        cover(surveyor, loop, access, first);
        cover(surveyor, loop, access, first + moved * MAX(growth, 1));
    }
    return true;
}

static int compare_ranges(const void *left, const void *right) {
    const struct range *first = left, *second = right;
    return first->loop != second->loop ? COMPARE(first->loop, second->loop)
                                       : COMPARE(first->low, second->low);
}

static void add_ranges(struct surveyor *surveyor, uint64_t *bytes) {
    vector_sort(&surveyor->ranges, compare_ranges);
    struct range done = {0};
    VECTOR_FOR_EACH (range, &surveyor->ranges) {
        double low = done.loop == range->loop ? MAX(done.high, range->low) : range->low;
        done = (struct range){range->loop, low, MAX(low, range->high)};
        bytes[range->loop] =
            (uint64_t)MIN((double)bytes[range->loop] + done.high - low, (double)EXTENT_UNKNOWN);
    }
}

uint64_t *extents_find(const struct instrument_exchange *exchange, const struct source_loops *loops,
                       const struct result *counted) {
    struct result with_counts = *loops->map.result;
    with_counts.stretches = counted->stretches;
    AUTO_FREE double *passes = memory_allocate(loops->map.loops.count, sizeof *passes);
    AUTO_FREE uint32_t *source_loops =
        memory_allocate(loops->map.loops.count, sizeof *source_loops);
    VECTOR_FOR_EACH (version, &loops->versions)
        source_loops[version->machine_loop] = version->source_loop;
    struct surveyor surveyor = {loops->map, .passes_per_entry = passes};
    surveyor.map.result = &with_counts;
    trace_init(&surveyor.trace, &loops->map);
    uint64_t *bytes = memory_allocate(loops->loops.count, sizeof *bytes);
    CLEANUP(burst_deinit) struct burst burst = {0};
    for (uint32_t position = 0; burst_next(exchange, &position, &burst);) {
        uint32_t loop = source_loops[burst.loop];
        bytes[loop] = add_burst(&surveyor, loop, &burst) ? MAX(bytes[loop], 1) : EXTENT_UNKNOWN;
    }
    add_ranges(&surveyor, bytes);
    trace_deinit(&surveyor.trace);
    vector_deinit(&surveyor.ranges);
    map_deinit(&surveyor.range_ids);
    return bytes;
}
