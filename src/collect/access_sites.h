/* What data a sample waited for. Each sampled instruction is decoded once. */
#pragma once

#include "base/map.h"
#include "collect/access_recipe.h"
#include "unwind/address_space.h"

struct access_sample {
    const struct abi *abi; /* NULL if the thread has no user state */
    struct registers registers;
    bool in_kernel;

    uint64_t stack_reach; /* how far above the stack pointer its frames were found */
};

struct access_target {
    enum recipe_kind kind;
    uint64_t address;   /* of a RECIPE_ADDRESS */
    uint32_t witnessed; /* unless 0, the object to take: the registers no longer tell it exactly */
};

/* A zeroed one is empty. */
struct access_sites {
    struct map recipe_indexes[2]; /* by frame code; the second for time in the kernel */
    VECTOR(struct access_recipe) recipes;
    struct map function_indexes; /* by module and first address */
    VECTOR(struct access_function) functions;
    struct map witnessed; /* objects, by the frame code of an instruction */
};

void access_sites_deinit(struct access_sites *sites);

/* The PMU has just seen this instruction touch this object. */
void access_sites_witness(struct access_sites *sites, frame_code instruction, uint32_t object);

struct access_target access_sites_find(struct access_sites *sites,
                                       const struct address_space *space,
                                       const struct access_sample *sample);
