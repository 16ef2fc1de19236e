#include "loops/code_map.h"

#include <string.h>

/* For each row of the result's code, where its rows begin in the tables that are sorted by code. */
struct code_index {
    uint32_t *first_line, *first_entry;
};

struct callee_lookup {
    const struct code_map *map;
    uint32_t module;
};

void code_map_deinit(struct code_map *map) {
    VECTOR_FOR_EACH (function, &map->functions) {
        VECTOR_FOR_EACH (bytes, &function->bytes)
            buffer_deinit(bytes);
        vector_deinit(&function->bytes);
        vector_deinit(&function->code);
        vector_deinit(&function->sites);
        flow_graph_deinit(&function->graph);
        loop_forest_deinit(&function->forest);
    }
    vector_deinit(&map->functions);
    vector_deinit(&map->loops);
    vector_deinit(&map->locations);
    map_deinit(&map->labels);
    map_deinit(&map->dead_ends);
}

static const char *find_label(const struct code_map *map, uint32_t module, uint64_t address) {
    uint32_t id = map_get(&map->labels, frame_make(module, address));
    return id ? map->result->labels.items[id].name : NULL;
}

const char *code_map_callee(const struct code_map *map, const struct mapped_function *function,
                            const struct instruction *instruction) {
    return find_label(map, map->result->functions.items[function->function].module,
                      instruction->target ? instruction->target : instruction->data_address);
}

/* What follows such a call is other code, and an edge to it would make loops that are not there. */
static bool never_returns(const void *context, uint64_t address) {
    static const char *const names[] = {"abort",
                                        "exit",
                                        "_exit",
                                        "_Exit",
                                        "__stack_chk_fail",
                                        "__assert_fail",
                                        "__cxa_throw",
                                        "__cxa_rethrow",
                                        "__cxa_bad_cast",
                                        "__cxa_bad_typeid",
                                        "__cxa_throw_bad_array_new_length",
                                        "_Unwind_Resume",
                                        "longjmp",
                                        "_longjmp",
                                        "siglongjmp",
                                        "__longjmp_chk",
                                        "pthread_exit",

                                        "std::terminate",
                                        "__clang_call_terminate",

                                        "fancy_abort"};
    static const char *const prefixes[] = {"std::__throw_",         "std::__glibcxx_assert_fail",
                                           "core::panicking::",     "_gfortran_stop_",
                                           "_gfortran_error_stop_", "_gfortran_runtime_error",
                                           "_gfortran_os_error"};
    const struct callee_lookup *lookup = context;
    if (map_get(&lookup->map->dead_ends, frame_make(lookup->module, address)))
        return true;
    const char *name = find_label(lookup->map, lookup->module, address);
    size_t length = name ? strcspn(name, "@") : 0;
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strncmp(name, names[i], length) == 0 && !names[i][length])
            return true;
    for (size_t i = 0; name && i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool has_way_out(uint16_t machine, struct span bytes, uint64_t address) {
    bool falls_off = true;
    struct instruction decoded;
    for (size_t offset = 0; offset < bytes.size; offset += decoded.length) {
        if (!instruction_decode(machine, (struct span){bytes.bytes + offset, bytes.size - offset},
                                address + offset, &decoded))
            return true;
        bool jumps = decoded.flow == FLOW_JUMP || decoded.flow == FLOW_BRANCH;
        if (decoded.flow == FLOW_RETURN || (jumps && decoded.target - address >= bytes.size))
            return true;
        if (!decoded.does_nothing)
            falls_off = decoded.flow == FLOW_NEXT || decoded.flow == FLOW_BRANCH;
    }
    return falls_off;
}

/* Stripped code has such functions too, as the one from which the C library calls main. They are
 * small. */
static struct error *find_dead_ends(struct code_map *map) {
    enum {
        SIZE_LIMIT = 512
    };
    const struct result *result = map->result;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    VECTOR_FOR_EACH (code, &result->code) {
        uint32_t module = result->functions.items[code->function].module;
        if (!code->size || code->size > SIZE_LIMIT)
            continue;
        TRY(result_read_blob(result, code->bytes, &bytes));
        if (!has_way_out((uint16_t)result->modules.items[module].machine, buffer_span(&bytes),
                         code->address))
            map_set(&map->dead_ends, frame_make(module, code->address), 1);
    }
    return NULL;
}

static int compare_code(const void *left, const void *right, void *rows) {
    const struct result_code *code = rows;
    return COMPARE(code[*(const uint32_t *)left].address, code[*(const uint32_t *)right].address);
}

static struct error *read_graph(const struct code_map *map, const struct code_index *index,
                                struct mapped_function *function) {
    const struct result *result = map->result;
    CLEANUP(vector_deinit) VECTOR(struct flow_piece) pieces = {0};
    CLEANUP(vector_deinit) VECTOR(struct flow_table_entry) entries = {0};
    uint64_t end = 0;
    VECTOR_FOR_EACH (id, &function->code) {
        const struct result_code *code = &result->code.items[*id];
        vector_resize(&function->bytes, function->bytes.count + 1);
        TRY(result_read_blob(result, code->bytes, vector_last(&function->bytes)));
        struct span bytes = buffer_span(vector_last(&function->bytes));
        if (code->address < end || code->address + bytes.size < code->address)
            continue;
        end = code->address + bytes.size;
        vector_push(&pieces, (struct flow_piece){code->address, bytes});
        for (size_t i = index->first_entry[*id];
             i && i < result->jump_targets.count && result->jump_targets.items[i].code == *id; i++)
            vector_push(&entries,
                        (struct flow_table_entry){result->jump_targets.items[i].table_address,
                                                  result->jump_targets.items[i].target});
    }
    struct callee_lookup lookup = {map, result->functions.items[function->function].module};
    flow_graph_init(&function->graph,
                    &(struct flow_input){(uint16_t)result->modules.items[lookup.module].machine,
                                         pieces.items, pieces.count, entries.items, entries.count,
                                         never_returns, &lookup});
    return NULL;
}

static void find_sites(const struct result *result, const struct code_index *index,
                       struct mapped_function *function) {
    const struct flow_graph *graph = &function->graph;
    vector_resize(&function->sites, graph->instructions.count);
    VECTOR_FOR_EACH (id, &function->code) {
        const struct result_code *code = &result->code.items[*id];
        size_t line = index->first_line[*id];
        uint32_t site = 0;
        for (size_t i = flow_graph_find(graph, code->address);
             i < graph->instructions.count &&
             graph->instructions.items[i].address - code->address < code->size;
             i++) {
            for (; line && line < result->code_lines.count &&
                   result->code_lines.items[line].code == *id &&
                   result->code_lines.items[line].address <= graph->instructions.items[i].address;
                 line++)
                site = result->code_lines.items[line].site;
            function->sites.items[i] = site;
        }
    }
}

/* The graph has no edge from a call to its handler, which so seems to come from outside its loop.
 */
static void find_handler_ends(const struct code_map *map, struct mapped_function *function) {
    struct flow_graph *graph = &function->graph;
    bool has_grown = false;
    VECTOR_FOR_EACH (code, &graph->instructions) {
        const char *name =
            code->decoded.flow == FLOW_CALL ? code_map_callee(map, function, &code->decoded) : NULL;
        if (name && strncmp(name, "__cxa_end_catch", strlen("__cxa_end_catch")) == 0)
            has_grown = graph->blocks.items[code->block].ends_handler = true;
    }
    while (has_grown) {
        has_grown = false;
        for (uint32_t id = 0; id < graph->blocks.count; id++) {
            struct flow_block *block = &graph->blocks.items[id];
            bool follows = block->predecessor_count && !block->ends_handler;
            for (uint32_t i = 0; follows && i < block->predecessor_count; i++)
                follows = graph->blocks.items[flow_predecessor(graph, id, i)].ends_handler;
            block->ends_handler |= follows;
            has_grown |= follows;
        }
    }
}

static struct error *map_function(struct code_map *map, const struct code_index *index,
                                  uint32_t id) {
    struct mapped_function *function = &map->functions.items[id];
    qsort_r(function->code.items, function->code.count, sizeof(uint32_t), compare_code,
            map->result->code.items);
    TRY(read_graph(map, index, function));
    find_sites(map->result, index, function);
    find_handler_ends(map, function);
    loop_forest_init(&function->forest, &function->graph);
    function->first_loop = (uint32_t)map->loops.count;
    for (uint32_t i = 0; i < function->forest.loops.count; i++) {
        uint32_t parent = function->forest.loops.items[i].parent;
        vector_push(
            &map->loops,
            (struct mapped_loop){id, i, parent == FLOW_NONE ? 0 : function->first_loop + parent});
    }
    return NULL;
}

static struct mapped_location locate(const struct code_map *map, const uint32_t *indexes,
                                     const struct result_location *location) {
    const struct result_site *sites = map->result->sites.items, *site = &sites[location->site];
    while (site->host)
        site = &sites[site->host];
    const struct mapped_function *function = &map->functions.items[indexes[site->function]];
    uint32_t instruction = flow_graph_find(&function->graph, location->address);
    if (instruction == FLOW_NONE)
        return (struct mapped_location){0};
    uint32_t loop =
        function->forest.innermost.items[function->graph.instructions.items[instruction].block];
    return (struct mapped_location){indexes[site->function], instruction,
                                    loop == FLOW_NONE ? 0 : function->first_loop + loop};
}

struct error *code_map_init(struct code_map *map, const struct result *result) {
    *map = (struct code_map){result};
    vector_resize(&map->functions, 1);
    vector_resize(&map->loops, 1);
    AUTO_FREE uint32_t *indexes = memory_allocate(result->functions.count, sizeof *indexes);
    AUTO_FREE uint32_t *first_line = memory_allocate(result->code.count, sizeof *first_line);
    AUTO_FREE uint32_t *first_entry = memory_allocate(result->code.count, sizeof *first_entry);
    for (size_t i = result->code_lines.count; i-- > 1;)
        first_line[result->code_lines.items[i].code] = (uint32_t)i;
    for (size_t i = result->jump_targets.count; i-- > 1;)
        first_entry[result->jump_targets.items[i].code] = (uint32_t)i;
    for (uint32_t i = 1; i < result->labels.count; i++)
        map_set(&map->labels,
                frame_make(result->labels.items[i].module, result->labels.items[i].address), i);
    for (uint32_t id = 1; id < result->code.count; id++) {
        uint32_t function = result->code.items[id].function;
        if (!indexes[function]) {
            indexes[function] = (uint32_t)map->functions.count;
            vector_push(&map->functions, (struct mapped_function){function});
        }
        vector_push(&map->functions.items[indexes[function]].code, id);
    }
    TRY(find_dead_ends(map));
    for (uint32_t id = 1; id < map->functions.count; id++)
        TRY(map_function(map, &(struct code_index){first_line, first_entry}, id));
    VECTOR_FOR_EACH (location, &result->locations)
        vector_push(&map->locations, locate(map, indexes, location));
    return NULL;
}
