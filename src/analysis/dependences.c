#include "analysis/dependences.h"

#include <inttypes.h>
#include <string.h>

#define NEIGHBOUR_LIMIT 32 /* instructions */

/* Finds loops and sites by the module and address that the result's rows have. */
struct finder {
    const struct source_loops *source;
    struct dependences *dependences;
    struct map loops;
};

static uint64_t key_of(uint32_t module, uint64_t address) {
    return (uint64_t)module << 48 ^ address;
}

static uint32_t module_of(const struct code_map *map, const struct mapped_function *function) {
    return map->result->functions.items[function->function].module;
}

/* Row 0 takes what belongs to no loop. */
static struct loop_dependences *find_loop(struct finder *finder, uint32_t module,
                                          uint64_t address) {
    return &finder->dependences->loops.items[map_get(&finder->loops, key_of(module, address))];
}

static uint32_t site_in(const struct code_map *map, const struct mapped_function *function,
                        uint32_t module, uint64_t address) {
    uint32_t instruction =
        module_of(map, function) == module ? flow_graph_find(&function->graph, address) : FLOW_NONE;
    if (instruction == FLOW_NONE)
        return 0;
    /* clang gives no line to code that it merged or moved. Its nearest neighbour's then stands in.
     */
    const uint32_t *sites = function->sites.items;
    for (uint32_t away = 0; away <= NEIGHBOUR_LIMIT; away++) {
        if (away <= instruction && map->result->sites.items[sites[instruction - away]].line)
            return sites[instruction - away];
        if (instruction + away < function->sites.count &&
            map->result->sites.items[sites[instruction + away]].line)
            return sites[instruction + away];
    }
    return sites[instruction];
}

/* The loop's own function is the likeliest to hold it. */
static uint32_t find_site(const struct finder *finder, const struct loop_dependences *loop,
                          uint32_t module, uint64_t address) {
    const struct code_map *map = &finder->source->map;
    uint32_t own = finder->source->loops.items[loop - finder->dependences->loops.items].function;
    uint32_t site = site_in(map, &map->functions.items[own], module, address);
    for (size_t i = 1; !site && i < map->functions.count; i++)
        site = site_in(map, &map->functions.items[i], module, address);
    return site;
}

static void add_watched(struct finder *finder, const struct result_watched_loop *row) {
    struct loop_dependences *loop = find_loop(finder, row->module, row->address);
    loop->bursts += row->bursts;
    loop->iterations += row->iterations;
    loop->longest = MAX(loop->longest, row->longest);
    loop->blind_spots |= row->blind_spots;
    if (row->callees && strlen(row->callees) > strlen(loop->callees))
        loop->callees = row->callees;
    loop->verdict = loop->longest < DEPENDENCES_TELLING_ITERATIONS ? DEPENDENCES_TOO_FEW
                                                                   : DEPENDENCES_NONE_SEEN;
}

static void add_dependence(struct finder *finder, const struct result_dependence *row) {
    static const enum dependence_verdict verdicts[DEPENDENCE_KIND_COUNT] = {
        [DEPENDENCE_REDUCTION] = DEPENDENCES_REDUCTION,
        [DEPENDENCE_WAW] = DEPENDENCES_WAW,
        [DEPENDENCE_WAR] = DEPENDENCES_WAR,
        [DEPENDENCE_RAW] = DEPENDENCES_RAW};
    if (row->kind >= DEPENDENCE_KIND_COUNT || row->carrier >= CARRIER_COUNT)
        return;
    struct loop_dependences *loop = find_loop(finder, row->module, row->address);
    struct dependence fresh = {row->kind,
                               row->carrier,
                               find_site(finder, loop, row->source_module, row->source_address),
                               find_site(finder, loop, row->sink_module, row->sink_address),
                               row->least_distance,
                               row->most_distance,
                               row->operation ? row->operation : "",
                               row->source_address,
                               row->sink_address};
    loop->verdict = MAX(loop->verdict, verdicts[row->kind]);
    VECTOR_FOR_EACH (known, &loop->found) {
        if (known->kind == fresh.kind && known->carrier == fresh.carrier &&
            known->source_site == fresh.source_site && known->sink_site == fresh.sink_site &&
            strcmp(known->operation, fresh.operation) == 0) {
            known->least_distance = MIN(known->least_distance, fresh.least_distance);
            known->most_distance = MAX(known->most_distance, fresh.most_distance);
            return;
        }
    }
    vector_push(&loop->found, fresh);
}

static int compare_dependences(const void *left, const void *right) {
    const struct dependence *first = left, *second = right;
    if (first->kind != second->kind)
        return COMPARE(second->kind, first->kind);
    if (first->least_distance != second->least_distance)
        return COMPARE(first->least_distance, second->least_distance);
    if (first->carrier != second->carrier)
        return COMPARE(first->carrier, second->carrier);
    return COMPARE(map_pair(first->sink_site, first->source_site),
                   map_pair(second->sink_site, second->source_site));
}

static int compare_strides(const void *left, const void *right) {
    const struct access_stride *first = left, *second = right;
    if (first->kind != second->kind)
        return COMPARE(first->kind, second->kind);
    if (first->bytes != second->bytes)
        return COMPARE(first->bytes, second->bytes);
    return COMPARE(map_pair(first->site, first->is_store),
                   map_pair(second->site, second->is_store));
}

static void add_stride(struct finder *finder, const struct result_stride *row) {
    if (row->kind >= STRIDE_KIND_COUNT)
        return;
    struct loop_dependences *loop = find_loop(finder, row->module, row->address);
    struct access_stride fresh = {row->kind, (int64_t)row->bytes,
                                  find_site(finder, loop, row->module, row->access_address),
                                  row->is_store, row->access_address};
    VECTOR_FOR_EACH (known, &loop->strides)
        if (compare_strides(known, &fresh) == 0)
            return;
    vector_push(&loop->strides, fresh);
}

static void clear(struct loop_dependences *loop) {
    vector_deinit(&loop->found);
    vector_deinit(&loop->strides);
    *loop = (struct loop_dependences){.callees = ""};
}

void dependences_init(struct dependences *dependences, const struct source_loops *source) {
    const struct result *result = source->map.result;
    struct finder finder = {source, dependences};
    *dependences = (struct dependences){0};
    vector_resize(&dependences->loops, source->loops.count);
    VECTOR_FOR_EACH (loop, &dependences->loops)
        clear(loop);
    for (uint32_t id = 1; id < source->loops.count; id++) {
        const struct source_loop *loop = &source->loops.items[id];
        uint32_t module = module_of(&source->map, &source->map.functions.items[loop->function]);
        map_set(&finder.loops, key_of(module, loop->address), id);
    }
    VECTOR_FOR_EACH (row, &result->chosen_loops)
        if (row->is_watched)
            find_loop(&finder, row->module, row->address)->verdict = DEPENDENCES_NOT_SEEN;
    for (size_t i = 1; i < result->watched_loops.count; i++)
        add_watched(&finder, &result->watched_loops.items[i]);
    for (size_t i = 1; i < result->dependences.count; i++)
        add_dependence(&finder, &result->dependences.items[i]);
    for (size_t i = 1; i < result->strides.count; i++)
        add_stride(&finder, &result->strides.items[i]);
    clear(dependences->loops.items);
    VECTOR_FOR_EACH (loop, &dependences->loops) {
        vector_sort(&loop->found, compare_dependences);
        vector_sort(&loop->strides, compare_strides);
    }
    map_deinit(&finder.loops);
}

void dependences_deinit(struct dependences *dependences) {
    VECTOR_FOR_EACH (loop, &dependences->loops)
        clear(loop);
    vector_deinit(&dependences->loops);
}

bool dependences_exist(const struct result *result) {
    VECTOR_FOR_EACH (row, &result->chosen_loops)
        if (row->is_watched)
            return true;
    return result->watched_loops.count > 1;
}

const char *dependences_verdict_name(enum dependence_verdict verdict) {
    static const char *const names[] = {
        "", "Not Observed", "Too Few Iterations", "None Seen", "Reduction", "WAW", "WAR", "RAW"};
    return names[verdict];
}

static const char *join(struct arena *arena, const char *list, const char *item) {
    return *list ? arena_format(arena, "%s; %s", list, item) : item;
}

const char *dependences_stride_name(const struct access_stride *stride, struct arena *arena) {
    static const char *const names[STRIDE_KIND_COUNT] = {"Uniform", "Unit", "", "Irregular",
                                                         "Gather or Scatter"};
    if (stride->kind == STRIDE_CONSTANT)
        return arena_format(arena, "%" PRId64 " bytes", stride->bytes);
    return names[stride->kind];
}

const char *dependences_strides_text(const struct loop_dependences *loop, struct arena *arena) {
    const char *list = "", *last = "";
    VECTOR_FOR_EACH (stride, &loop->strides) {
        const char *name = dependences_stride_name(stride, arena);
        bool is_telling =
            stride->kind != STRIDE_UNIFORM || vector_last(&loop->strides)->kind == STRIDE_UNIFORM;
        if (is_telling && strcmp(name, last) != 0)
            list = join(arena, list, name);
        last = name;
    }
    return list;
}

const char *dependences_unseen_text(const struct loop_dependences *loop, struct arena *arena) {
    static const struct {
        enum blind_spot spot;
        const char *words;
    } spots[] = {{BLIND_GATHERS, "gathers"},
                 {BLIND_SCATTERS, "scatters"},
                 {BLIND_MASKED_ACCESSES, "masked accesses"},
                 {BLIND_OTHER_ACCESSES, "string instructions or thread-local data"},
                 {BLIND_X87, "x87 registers"}};
    const char *list = "";
    if (loop->blind_spots & (BLIND_CALLS | BLIND_PURE_CALLS))
        list = *loop->callees ? arena_format(arena, "calls to %s", loop->callees) : "calls";
    for (size_t i = 0; i < COUNT_OF(spots); i++)
        if (loop->blind_spots & spots[i].spot)
            list = join(arena, list, spots[i].words);
    return list;
}
