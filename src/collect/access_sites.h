/* What data a sample waited for. Each sampled instruction is decoded once. */
#pragma once

#include "base/map.h"
#include "collect/access_recipe.h"
#include "unwind/address_space.h"

struct access_sample {
    const struct abi *abi; /* NULL if the thread has no user state */
    struct registers registers;
    bool in_kernel;
    uint64_t data_address; /* as the PMU tells it, or 0 */
    uint64_t stack_reach;  /* how far above the stack pointer its frames were found */
};

struct access_target {
    enum recipe_kind kind;
    uint64_t address; /* of a RECIPE_ADDRESS */
};

/* A zeroed one is empty. */
struct access_sites {
    struct map recipe_indexes[2]; /* by frame code; the second for time in the kernel */
    VECTOR(struct access_recipe) recipes;
    struct map function_indexes; /* by module and first address */
    VECTOR(struct access_function) functions;
};

void access_sites_deinit(struct access_sites *sites);

struct access_target access_sites_find(struct access_sites *sites,
                                       const struct address_space *space,
                                       const struct access_sample *sample);
