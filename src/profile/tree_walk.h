/* Depth-first order over a tree of any depth, without recursion. Node 0 stands above the roots and
 * is not visited. */
#pragma once

#include "base/macros.h"

struct tree_links {
    uint32_t parent, first_child, next_sibling;
};

/* A zeroed step stands before the first node. */
struct tree_step {
    uint32_t node;
    bool leaving; /* all below the node has been visited */
};

static inline void tree_attach(struct tree_links *links, uint32_t node, uint32_t parent) {
    links[node].parent = parent;
    links[node].next_sibling = links[parent].first_child;
    links[parent].first_child = node;
}

/* Every node is entered once and left once. False at the end. */
static inline bool tree_advance(const struct tree_links *links, struct tree_step *step) {
    const struct tree_links *node = &links[step->node];
    if (!step->leaving)
        *step = node->first_child ? (struct tree_step){node->first_child, false}
                                  : (struct tree_step){step->node, true};
    else
        *step = node->next_sibling ? (struct tree_step){node->next_sibling, false}
                                   : (struct tree_step){node->parent, true};
    return step->node != 0;
}
