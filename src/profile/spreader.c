#include "profile/spreader.h"

/* Marks a link as listed while it has no time yet. No sum of real times reaches this bit. */
#define LINK_REACHED (UINT64_C(1) << 63)
#define PREFETCH_LINKS 8

static void sparse_times_deinit(struct sparse_times *times) {
    free(times->time_ns);
    vector_deinit(&times->ids);
}

struct spreader spreader_create(struct grouping *grouping, const bool *sampled,
                                struct grouping_part part) {
    struct spreader spreader = {.grouping = grouping, .part = part, .sample_class = 1};
    class_chains_init(&spreader.chains, &grouping->frames, sampled, part.function);
    size_t links = spreader.chains.links.count, classes = grouping->frames.examples.count + 1;
    spreader.heads.time_ns = memory_allocate(links, sizeof(uint64_t));
    spreader.links.time_ns = memory_allocate(links, sizeof(uint64_t));
    spreader.self.time_ns = memory_allocate(classes, sizeof(uint64_t));
    spreader.total_ns = memory_allocate(classes, sizeof(uint64_t));
    return spreader;
}

void spreader_destroy(struct spreader *spreader) {
    class_chains_deinit(&spreader->chains);
    sparse_times_deinit(&spreader->heads);
    sparse_times_deinit(&spreader->links);
    sparse_times_deinit(&spreader->self);
    free(spreader->total_ns);
}

static void reach_links(struct spreader *spreader, uint32_t head) {
    u32_vector *reached = &spreader->links.ids;
    size_t first = reached->count;
    for (uint32_t link = head; link && !spreader->links.time_ns[link];
         link = spreader->chains.links.items[link].next) {
        spreader->links.time_ns[link] = LINK_REACHED;
        vector_push(reached, link);
    }
    for (size_t last = reached->count; first + 1 < last; first++, last--) {
        uint32_t link = reached->items[first];
        reached->items[first] = reached->items[last - 1];
        reached->items[last - 1] = link;
    }
}

static void drain_heads(struct spreader *spreader, enum grouping_times times) {
    const struct class_link *links = spreader->chains.links.items;
    const uint32_t *heads = spreader->heads.ids.items;
    for (size_t i = 0, count = spreader->heads.ids.count; i < count; i++) {
        if (i + PREFETCH_LINKS < count) {
            __builtin_prefetch(&links[heads[i + PREFETCH_LINKS]]);
            __builtin_prefetch(&spreader->links.time_ns[heads[i + PREFETCH_LINKS]]);
        }
        uint32_t head = heads[i];
        uint64_t time_ns = spreader->heads.time_ns[head];
        spreader->heads.time_ns[head] = 0;
        if (links[head].leaf_class)
            sparse_times_add(&spreader->self, links[head].leaf_class, time_ns);
        if (times == GROUPING_SELF_AND_TOTAL) {
            reach_links(spreader, head);
            spreader->links.time_ns[head] += time_ns;
        }
    }
    spreader->heads.ids.count = 0;
}

static void sum_totals(struct spreader *spreader) {
    const struct class_link *links = spreader->chains.links.items;
    const uint32_t *classes = spreader->chains.classes.items;
    const uint32_t *reached = spreader->links.ids.items;
    uint64_t *link_ns = spreader->links.time_ns, *total_ns = spreader->total_ns;
    for (size_t left = spreader->links.ids.count; left--;) {
        if (left >= PREFETCH_LINKS) {
            const struct class_link *later = &links[reached[left - PREFETCH_LINKS]];
            __builtin_prefetch(&classes[later[-1].end]);
            __builtin_prefetch(&classes[later->end]);
        }
        uint32_t id = reached[left];
        uint64_t time_ns = link_ns[id] & ~LINK_REACHED;
        link_ns[id] = 0;
        link_ns[links[id].next] += time_ns;
        for (uint32_t i = links[id - 1].end, end = links[id].end; i < end; i++)
            total_ns[classes[i]] += time_ns;
    }
}

static void offer_group(struct spreader *spreader, uint32_t class) {
    struct grouping *grouping = spreader->grouping;
    uint64_t self_ns = spreader->self.time_ns[class];
    if (self_ns < spreader->last_leader.self_ns)
        return;
    struct group group = {spreader->sample_class, class, self_ns,
                          MAX(self_ns, spreader->total_ns[class])};
    if (grouping_compare(&group, &spreader->last_leader) > 0)
        return;
    vector_push(&grouping->groups, group);
    size_t leaders = spreader->part.leaders;
    if (leaders && grouping->groups.count / 2 >= leaders) {
        vector_sort(&grouping->groups, grouping_compare);
        grouping->groups.count = leaders;
        spreader->last_leader = *vector_last(&grouping->groups);
    }
}

/* Counts the classes that have total time left, and offers them while they can still be leaders. */
static void drain_totals(struct spreader *spreader) {
    const struct class_link *links = spreader->chains.links.items;
    const uint32_t *classes = spreader->chains.classes.items;
    uint64_t *total_ns = spreader->total_ns;
    bool wanted = !spreader->last_leader.self_ns;
    size_t count = 0;
    for (size_t left = spreader->links.ids.count; left--;) {
        uint32_t id = spreader->links.ids.items[left];
        for (uint32_t i = links[id].end, begin = links[id - 1].end; i-- > begin;) {
            if (wanted && total_ns[classes[i]])
                offer_group(spreader, classes[i]);
            count += total_ns[classes[i]] != 0;
            total_ns[classes[i]] = 0;
        }
    }
    spreader->links.ids.count = 0;
    spreader->grouping->count += count;
}

void spreader_finish_class(struct spreader *spreader) {
    drain_heads(spreader, spreader->part.times);
    sum_totals(spreader);
    VECTOR_FOR_EACH (id, &spreader->self.ids) {
        offer_group(spreader, *id);
        spreader->self.time_ns[*id] = spreader->total_ns[*id] = 0;
    }
    spreader->grouping->count += spreader->self.ids.count;
    spreader->self.ids.count = 0;
    drain_totals(spreader);
    spreader->sample_class++;
}

size_t spreader_skip_class(struct spreader *spreader, uint32_t *marks) {
    const struct class_link *links = spreader->chains.links.items;
    const uint32_t *classes = spreader->chains.classes.items;
    uint32_t mark = spreader->sample_class++;
    size_t count = 0;
    drain_heads(spreader, spreader->part.times);
    VECTOR_FOR_EACH (id, &spreader->self.ids) {
        count += marks[*id] != mark;
        marks[*id] = mark;
        spreader->self.time_ns[*id] = 0;
    }
    const uint32_t *reached = spreader->links.ids.items;
    for (size_t left = spreader->links.ids.count; left--;) {
        if (left >= PREFETCH_LINKS)
            __builtin_prefetch(&classes[links[reached[left - PREFETCH_LINKS] - 1].end]);
        uint32_t id = reached[left];
        spreader->links.time_ns[id] = 0;
        for (uint32_t i = links[id - 1].end, end = links[id].end; i < end; i++) {
            count += marks[classes[i]] != mark;
            marks[classes[i]] = mark;
        }
    }
    spreader->self.ids.count = spreader->links.ids.count = 0;
    return count;
}

uint64_t spreader_take_most_self(struct spreader *spreader) {
    uint64_t most_ns = 0;
    drain_heads(spreader, GROUPING_SELF);
    VECTOR_FOR_EACH (id, &spreader->self.ids) {
        most_ns = MAX(most_ns, spreader->self.time_ns[*id]);
        spreader->self.time_ns[*id] = 0;
    }
    spreader->self.ids.count = 0;
    return most_ns;
}
