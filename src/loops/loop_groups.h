/* Which machine loops of a function are versions of one source loop, and the part that each plays.
 */
#pragma once

#include "loops/loop_order.h"
#include "loops/loop_place.h"
#include "loops/loop_work.h"
#include "loops/source_loops.h"

struct group_member {
    struct ordered_loop order;
    struct loop_work work;
    struct loop_traits traits;
    struct loop_place place;
    uint32_t group;
    uint32_t next; /* the group's next member, or FLOW_NONE */
    enum version_kind kind;
};

struct loop_group {
    uint32_t parent;      /* an earlier group, or FLOW_NONE */
    uint32_t first, last; /* members */
    bool has_vector_version;
};

struct loop_groups {
    const struct code_map *map;
    const struct mapped_function *function;
    VECTOR(struct group_member) members; /* by rank */
    VECTOR(struct loop_group) groups;
};

void loop_groups_init(struct loop_groups *groups, const struct code_map *map,
                      const struct mapped_function *function);
void loop_groups_deinit(struct loop_groups *groups);

#define GROUP_FOR_EACH(member, all, group)                                                         \
    for (struct group_member * (member) = &(all)->members.items[(group)->first]; (member);         \
         (member) = (member)->next == FLOW_NONE ? NULL : &(all)->members.items[(member)->next])
