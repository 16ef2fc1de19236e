/* How the views write a function, alone or with its times. */
#pragma once

#include "profile/call_tree.h"
#include "view/query.h"

/* These write members into an object that is open. */
void functions_put_source_object(struct buffer *json, const struct result *result,
                                 uint32_t function);
void functions_put_identity(struct buffer *json, const struct result *result, uint32_t function,
                            size_t text_limit);

/* The selected stacks, with all of the result's measures. */
struct measured_tree {
    struct profile profile;
    struct measure_list measures;
    struct call_tree tree;
};

/* Release it even if this fails. */
MUST_USE struct error *measured_tree_init(struct measured_tree *calls, const struct query *query);
void measured_tree_deinit(struct measured_tree *calls);

struct amounts measured_tree_amounts(const struct measured_tree *calls, const struct call_row *row,
                                     enum measure_id measure);
void measured_tree_put_wholes(struct buffer *json, const struct measured_tree *calls);
/* Opens a TreeNode, which the caller closes. */
void measured_tree_open_node(struct buffer *json, const char *key,
                             const struct measured_tree *calls, const struct call_row *row);

struct row_order {
    const struct measured_tree *calls;
    enum measure_id measure;
    bool by_self;
};
/* For qsort_r: two `struct call_row`, the larger first, by a `struct row_order`. */
int row_order_compare(const void *left, const void *right, void *order);

/* As functions_put_identity, for a function or a loop in the profile's call tree. */
void functions_put_frame(struct buffer *json, const struct profile *profile, uint32_t frame,
                         size_t text_limit);
