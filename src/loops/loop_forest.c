/* Tarjan's search for strongly connected sets, once for the function and once within each loop. */
#include "loops/loop_forest.h"

#include "base/order.h"

#include <string.h>

struct visit {
    uint32_t order, lowest; /* 0 before the visit */
    uint32_t next_successor;
    bool is_open;  /* on the stack of undecided blocks */
    bool is_entry; /* of a loop around it: edges to it no longer count */
};

struct search {
    struct loop_forest *forest;
    const struct flow_graph *graph;
    uint32_t scope; /* the loop that is being searched, or FLOW_NONE */
    struct visit *visits;
    uint32_t visit_count;
    u32_vector path, open;
};

void loop_forest_deinit(struct loop_forest *forest) {
    vector_deinit(&forest->loops);
    vector_deinit(&forest->members);
    vector_deinit(&forest->innermost);
}

static bool leads_to_itself(const struct search *search, uint32_t block) {
    for (uint32_t i = 0; i < search->graph->blocks.items[block].successor_count; i++)
        if (flow_successor(search->graph, block, i) == block)
            return !search->visits[block].is_entry;
    return false;
}

static uint32_t find_entries(struct search *search, uint32_t id, bool with_handlers) {
    const struct loop_forest *forest = search->forest;
    struct machine_loop *loop = &forest->loops.items[id];
    uint32_t count = 0;
    loop->header = loop_member(forest, id, 0);
    for (uint32_t i = 0; i < loop->block_count; i++) {
        uint32_t block = loop_member(forest, id, i);
        bool is_entry = false;
        for (uint32_t j = 0; j < search->graph->blocks.items[block].predecessor_count; j++) {
            uint32_t from = flow_predecessor(search->graph, block, j);
            is_entry |= forest->innermost.items[from] != id &&
                        (with_handlers || !search->graph->blocks.items[from].ends_handler);
        }
        search->visits[block].is_entry = is_entry;
        if (is_entry && !count++)
            loop->header = block;
    }
    search->visits[loop->header].is_entry = true;
    loop->is_irreducible = count > 1;
    return count;
}

/* The open blocks from `root` on are a strongly connected set. */
static void close_set(struct search *search, uint32_t root) {
    struct loop_forest *forest = search->forest;
    size_t end = search->open.count, begin = end;
    do
        search->visits[search->open.items[--begin]].is_open = false;
    while (search->open.items[begin] != root);
    search->open.count = begin;
    if (end - begin == 1 && !leads_to_itself(search, root))
        return;
    uint32_t id = (uint32_t)forest->loops.count, depth = 0;
    if (search->scope != FLOW_NONE) {
        depth = forest->loops.items[search->scope].depth + 1;
        forest->loops.items[search->scope].has_children = true;
    }
    vector_push(&forest->loops,
                (struct machine_loop){search->scope, depth,
                                      .first_block = (uint32_t)forest->members.count,
                                      .block_count = (uint32_t)(end - begin)});
    qsort(search->open.items + begin, end - begin, sizeof(uint32_t), order_u32);
    for (size_t i = begin; i < end; i++) {
        vector_push(&forest->members, search->open.items[i]);
        forest->innermost.items[search->open.items[i]] = id;
    }
    /* A handler that leads into a loop with a way in of its own only resumes it. */
    if (!find_entries(search, id, false))
        find_entries(search, id, true);
}

static void begin_visit(struct search *search, uint32_t block) {
    struct visit *visit = &search->visits[block];
    visit->order = visit->lowest = ++search->visit_count;
    visit->is_open = true;
    vector_push(&search->path, block);
    vector_push(&search->open, block);
}

static void search_from(struct search *search, uint32_t start) {
    if (!search->visits[start].order)
        begin_visit(search, start);
    while (search->path.count) {
        uint32_t block = *vector_last(&search->path);
        struct visit *visit = &search->visits[block];
        if (visit->next_successor < search->graph->blocks.items[block].successor_count) {
            uint32_t to = flow_successor(search->graph, block, visit->next_successor++);
            const struct visit *next = &search->visits[to];
            if (next->is_entry || search->forest->innermost.items[to] != search->scope)
                continue;
            if (!next->order)
                begin_visit(search, to);
            else if (next->is_open)
                visit->lowest = MIN(visit->lowest, next->order);
            continue;
        }
        if (--search->path.count) {
            struct visit *caller = &search->visits[*vector_last(&search->path)];
            caller->lowest = MIN(caller->lowest, visit->lowest);
        }
        if (visit->lowest == visit->order)
            close_set(search, block);
    }
}

static void search_within(struct search *search, uint32_t id) {
    const struct loop_forest *forest = search->forest;
    uint32_t count = forest->loops.items[id].block_count;
    search->scope = id;
    for (uint32_t i = 0; i < count; i++) {
        struct visit *visit = &search->visits[loop_member(forest, id, i)];
        *visit = (struct visit){.is_entry = visit->is_entry};
    }
    for (uint32_t i = 0; i < count; i++)
        search_from(search, loop_member(forest, id, i));
}

void loop_forest_init(struct loop_forest *forest, const struct flow_graph *graph) {
    *forest = (struct loop_forest){0};
    AUTO_FREE struct visit *visits = memory_allocate(graph->blocks.count + 1, sizeof *visits);
    struct search search = {forest, graph, FLOW_NONE, visits};
    for (size_t block = 0; block < graph->blocks.count; block++)
        vector_push(&forest->innermost, FLOW_NONE);
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        search_from(&search, block);
    for (uint32_t id = 0; id < forest->loops.count; id++)
        if (forest->loops.items[id].depth + 1 < LOOP_DEPTH_LIMIT)
            search_within(&search, id);
    vector_deinit(&search.path);
    vector_deinit(&search.open);
}

void loop_list_own_blocks(const struct loop_forest *forest, uint32_t loop, u32_vector *blocks) {
    const struct machine_loop *shape = &forest->loops.items[loop];
    uint32_t start = 0;
    while (loop_member(forest, loop, start) != shape->header)
        start++;
    for (uint32_t i = 0; i < shape->block_count; i++) {
        uint32_t block = loop_member(forest, loop, (start + i) % shape->block_count);
        if (forest->innermost.items[block] == loop)
            vector_push(blocks, block);
    }
}
