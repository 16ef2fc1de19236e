/* Versions of one loop either exclude one another, or one finishes what the other began. Loops that
 * run one after the other in any other way are different loops, even on one line. */
#include "loops/loop_groups.h"

enum {
    NEAR_RANKS = 4 /* how far apart versions are looked for without lines */
};

void loop_groups_deinit(struct loop_groups *groups) {
    vector_deinit(&groups->members);
    vector_deinit(&groups->groups);
}

static bool have_same_work(const struct group_member *left, const struct group_member *right) {
    unsigned floats = ELEMENT_FLOAT32 | ELEMENT_FLOAT64;
    return left->work.kinds == right->work.kinds &&
           !left->work.store_count == !right->work.store_count &&
           !left->work.access_count == !right->work.access_count &&
           (!left->work.kinds || left->traits.elements & right->traits.elements & floats);
}

/* Without lines, the likeness has to be closer. */
static bool look_alike(const struct group_member *left, const struct group_member *right) {
    return have_same_work(left, right) && !left->work.step_bytes == !right->work.step_bytes &&
           (left->work.calls_scalar_code || left->work.calls_vector_code) ==
               (right->work.calls_scalar_code || right->work.calls_vector_code);
}

static bool is_wider(const struct group_member *wide, const struct group_member *narrow) {
    if (wide->traits.is_vectorized != narrow->traits.is_vectorized)
        return wide->traits.is_vectorized;
    if (!wide->traits.is_vectorized)
        return wide->work.access_count >= 2 * narrow->work.access_count &&
               narrow->traits.unroll == 1 && !wide->work.has_unit_counter &&
               (wide->traits.unroll > 1 || narrow->work.has_unit_counter ||
                (wide->place.site && narrow->work.access_count &&
                 wide->work.access_count % (4 * narrow->work.access_count) == 0));
    if (narrow->traits.traits & ~wide->traits.traits & TRAIT_MASKS)
        return true;
    if (wide->work.step_bytes && narrow->work.step_bytes)
        return wide->work.step_bytes > narrow->work.step_bytes;
    return wide->traits.vector_bits > narrow->traits.vector_bits ||
           wide->work.packed_count >= 2 * MAX(narrow->work.packed_count, 1);
}

/* A loop that runs a few iterations first gets their number from the low bits of something. */
static bool counts_low_bits(const struct loop_groups *groups, const struct group_member *member) {
    enum {
        LOOK_BACK = 24
    };
    const struct flow_graph *graph = &groups->function->graph;
    uint32_t header = groups->function->forest.loops.items[member->order.index].header;
    uint32_t end = graph->blocks.items[header].first_instruction;
    for (uint32_t i = end - MIN(end, LOOK_BACK); i < end; i++) {
        const struct flow_instruction *instruction = &graph->instructions.items[i];
        struct operation operation;
        if (flow_operation(graph, instruction, &operation) && operation.kind == OPERATION_LOGIC &&
            operation.immediate > 1 && operation.immediate < 64 &&
            !(operation.immediate & (operation.immediate + 1)))
            return true;
    }
    return false;
}

/* gcc gives the test of a vector loop the line of any statement in it. */
static bool share_place(const struct result *result, const struct group_member *left,
                        const struct group_member *right) {
    return left->place.site == right->place.site ||
           (left->traits.is_vectorized &&
            loop_place_holds(result, right->place, left->place.site)) ||
           (right->traits.is_vectorized &&
            loop_place_holds(result, left->place, right->place.site));
}

static bool follows_vector(const struct loop_groups *groups, const struct group_member *member) {
    for (uint32_t rank = groups->groups.items[member->group].first;
         &groups->members.items[rank] != member; rank = groups->members.items[rank].next)
        if (groups->members.items[rank].traits.is_vectorized &&
            loop_window_has(member->order.earlier, rank))
            return true;
    return false;
}

static bool continues(const struct loop_groups *groups, const struct group_member *before,
                      const struct group_member *member) {
    bool has_lines = before->place.site && member->place.site;
    if (has_lines ? !share_place(groups->map->result, before, member) : !look_alike(before, member))
        return false;
    if (has_lines && before->work.kinds != member->work.kinds &&
        __builtin_popcountll(before->place.lines | member->place.lines) == 1)
        return false;
    if (is_wider(before, member))
        return true;
    return is_wider(member, before) && !before->traits.is_vectorized &&
           have_same_work(before, member) &&
           !(member->traits.is_vectorized && follows_vector(groups, before)) &&
           counts_low_bits(groups, before);
}

static bool replaces(const struct loop_groups *groups, const struct group_member *other,
                     const struct group_member *member) {
    if (!other->place.site || !member->place.site)
        return member - other <= NEAR_RANKS &&
               other->traits.is_vectorized != member->traits.is_vectorized &&
               look_alike(other, member);
    return share_place(groups->map->result, other, member);
}

static uint32_t find_group(const struct loop_groups *groups, uint32_t rank, uint32_t parent) {
    const struct group_member *members = groups->members.items, *member = &members[rank];
    uint32_t lowest = rank - MIN(rank, LOOP_WINDOW), found = FLOW_NONE;
    uint64_t passed = 0; /* groups that run before it, by the distance of their last member */
    for (uint32_t other = rank; other-- > lowest;) {
        const struct loop_group *group = &groups->groups.items[members[other].group];
        if (group->parent != parent || !loop_window_has(member->order.earlier, other))
            continue;
        if (loop_window_has(member->order.previous, other) &&
            continues(groups, &members[other], member))
            return members[other].group;
        passed |= UINT64_C(1) << (rank - 1 - group->last);
    }
    /* The earliest that fits, so that each of two loops on a line finds its own copy. */
    for (uint32_t other = lowest; other < rank; other++) {
        const struct loop_group *group = &groups->groups.items[members[other].group];
        if (group->parent != parent || passed >> (rank - 1 - group->last) & 1 ||
            !replaces(groups, &members[other], member))
            continue;
        if (have_same_work(&members[other], member))
            return members[other].group;
        found = MIN(found, members[other].group);
    }
    return found;
}

/* A compiler that copies a loop's test for one path through it makes a cycle within the loop, with
 * the same line and the same way out. */
static bool is_shortcut(const struct loop_groups *groups, const struct group_member *member,
                        uint32_t parent) {
    const struct flow_graph *graph = &groups->function->graph;
    const struct loop_forest *forest = &groups->function->forest;
    const struct machine_loop *loop = &forest->loops.items[member->order.index];
    if (parent == FLOW_NONE || !member->place.site || member->traits.is_vectorized ||
        member->place.site != groups->members.items[groups->groups.items[parent].first].place.site)
        return false;
    for (uint32_t i = 0; i < loop->block_count; i++) {
        uint32_t block = loop_member(forest, member->order.index, i);
        for (uint32_t j = 0; j < graph->blocks.items[block].successor_count; j++)
            if (!loop_holds(forest, loop->parent, flow_successor(graph, block, j)))
                return true;
    }
    return false;
}

static void join_group(struct loop_groups *groups, uint32_t rank, uint32_t parent) {
    struct group_member *member = &groups->members.items[rank];
    member->group = is_shortcut(groups, member, parent) ? parent : find_group(groups, rank, parent);
    if (member->group == FLOW_NONE) {
        member->group = (uint32_t)groups->groups.count;
        vector_push(&groups->groups, (struct loop_group){parent, rank, rank});
    }
    struct loop_group *group = &groups->groups.items[member->group];
    groups->members.items[group->last].next = rank;
    member->next = FLOW_NONE;
    group->last = rank;
    group->has_vector_version |= member->traits.is_vectorized;
}

static enum version_kind kind_of(const struct loop_groups *groups, uint32_t rank) {
    const struct group_member *members = groups->members.items, *member = &members[rank];
    for (uint32_t other = rank - MIN(rank, LOOP_WINDOW); other < rank; other++)
        if (members[other].group == member->group && members[other].traits.is_vectorized &&
            loop_window_has(member->order.earlier, other) && is_wider(&members[other], member))
            return member->traits.is_vectorized ? VERSION_VECTOR_REMAINDER : VERSION_REMAINDER;
    if (member->traits.is_vectorized)
        return VERSION_VECTOR_BODY;
    for (uint32_t other = member->next; other - rank <= LOOP_WINDOW; other = members[other].next)
        if (members[other].traits.is_vectorized &&
            loop_window_has(members[other].order.previous, rank))
            return VERSION_PEELED;
    return VERSION_SCALAR;
}

void loop_groups_init(struct loop_groups *groups, const struct code_map *map,
                      const struct mapped_function *function) {
    *groups = (struct loop_groups){map, function};
    CLEANUP(vector_deinit) loop_order order = {0};
    loop_order_find(&order, &function->graph, &function->forest);
    AUTO_FREE uint32_t *group_of = memory_allocate(order.count + 1, sizeof *group_of);
    for (uint32_t rank = 0; rank < order.count; rank++) {
        uint32_t index = order.items[rank].index, loop = function->first_loop + index;
        uint32_t parent = function->forest.loops.items[index].parent;
        struct loop_work work = loop_work_of(map, loop);
        vector_push(&groups->members, (struct group_member){order.items[rank], work,
                                                            loop_traits_of_work(map, loop, &work),
                                                            loop_place_of(map, loop)});
        join_group(groups, rank, parent == FLOW_NONE ? FLOW_NONE : group_of[parent]);
        group_of[index] = groups->members.items[rank].group;
    }
    for (uint32_t rank = 0; rank < order.count; rank++)
        groups->members.items[rank].kind = kind_of(groups, rank);
}
