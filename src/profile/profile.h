/* A result seen through a selection: where every query starts. */
#pragma once

#include "profile/measure.h"
#include "profile/selection.h"

/* Where the program's own code is on a stack. */
struct own_frame {
    uint32_t location, site;
};

struct profile {
    const struct result *result;
    const struct selection *selection;
    enum series series; /* what is weighed: SERIES_SAMPLES, unless it is set before any query */
    enum sample_column needs; /* as in a measure */
    uint32_t event;           /* likewise */
    enum measure_id lead;     /* the measure by which reports on code rank their rows */
    bool weighs_counts;       /* a row weighs its `count` in place of its time */
    uint32_t *leaf_sites;     /* by site: itself, or its outermost host if inlined code is folded */
    /* By the value in a sample column: whether the filters let it pass. NULL where all do. */
    bool *passes[SAMPLE_COLUMN_COUNT];
    /* In place of the stacks' for waits, which the program's own frame may let pass too. */
    bool *wait_passes;
    uint32_t *object_namesakes;   /* by object: the first of the same name, kind and role */
    struct own_frame *own_frames; /* by stack; each is found when it is first read */
    /* By location: the first of those in the same instruction. NULL until code is decoded. */
    uint32_t *instructions;
    const struct loop_table *loops; /* NULL until loop_table_load */
    struct loop_table *own_loops;   /* the same, unless it belongs to another */
    bool has_loop_frames;           /* its call trees have loops among the functions */
    char **task_paths;              /* by task; each is made when it is first read */
    uint64_t *stack_ns; /* by stack: the selected time that ends there. Set by profile_weigh. */
    uint64_t total_ns;  /* their sum */
};

/* The result and the selection must outlive the profile. Release it even if this fails. */
MUST_USE struct error *profile_init(struct profile *profile, const struct result *result,
                                    const struct selection *selection);
void profile_deinit(struct profile *profile);

/* Later queries weigh this measure. */
void profile_set_measure(struct profile *profile, enum measure_id measure);

void profile_set_weighs_counts(struct profile *profile, bool weighs_counts);

/* Sums the selected samples by stack, unless that was done before. */
MUST_USE struct error *profile_weigh(struct profile *profile);

/* Says why no time was selected, starting in lower case. The caller frees the text. */
NEVER_NULL char *profile_explain_emptiness(const struct profile *profile);

/* Zero for stack 0. */
struct own_frame profile_own_frame(const struct profile *profile, uint32_t stack);

/* The frames of a location are this site and the chain of its hosts, innermost first. */
static inline uint32_t profile_leaf_site(const struct profile *profile, uint32_t location) {
    return profile->leaf_sites[profile->result->locations.items[location].site];
}

static inline const char *profile_full_name(const struct result_function *function) {
    return *function->full_name ? function->full_name : function->name;
}
