/* The parallel regions of the source, as objects of the journal. */
#pragma once

#include "collect/annotations.h"
#include "collect/region_stacks.h"

struct region_place {
    uint32_t object;
    frame_code code; /* for the joint */
};

/* A zeroed one is empty. */
struct region_places {
    struct map indexes; /* by the frame of the body or the call, counted from 1 */
    VECTOR(struct region_place) known;
};

void region_places_deinit(struct region_places *places);

/* `body_address` is 0 if only the opening call is known. */
struct region_place region_places_find(struct region_places *places,
                                       const struct annotations *annotations,
                                       const struct thread *opener, const struct joint *joint,
                                       uint64_t body_address);
