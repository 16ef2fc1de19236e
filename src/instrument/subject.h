/* A function that is to be copied, with what is known of each of its instructions. */
#pragma once

#include "decode/mobility.h"
#include "loops/code_map.h"
#include "wire/loops.h"

/* A door is a place at which the original can be entered. */
enum door {
    DOOR_NONE,
    DOOR_INNER, /* from the function's own code, as through a jump table */
    DOOR_OUTER, /* from other code, so perhaps by a new thread or process */
};

struct subject_instruction {
    struct mobility mobility;
    uint16_t live_flags; /* before it */
    enum door door;
    bool stays;       /* its door has no room for a jump, so it runs in the original */
    uint32_t stretch; /* in the function */
    uint32_t patch;   /* the one that leads from its door to the copy, counted from 1; or 0 */
};

/* Instructions that run one after another. It ends at a call or a branch, or before a door. */
struct stretch {
    uint32_t first, count;
    uint32_t watch; /* the innermost around it, or 0 */
    uint32_t heads; /* the watch whose header it begins, or 0 */
};

struct instrument_subject {
    const struct mapped_function *function;
    uint32_t index;                                  /* of the function in the code map */
    uint32_t first_stretch;                          /* among those of the plan */
    VECTOR(struct subject_instruction) instructions; /* as in the flow graph */
    VECTOR(struct stretch) stretches;
    VECTOR(struct loops_patch) patches;
};

/* Gives NULL, or why the function cannot be copied. Release it either way. */
const char *subject_init(struct instrument_subject *subject, const struct code_map *map,
                         uint32_t function);
void subject_deinit(struct instrument_subject *subject);

/* Once the doors are known. */
void subject_cut_stretches(struct instrument_subject *subject);

static inline const struct flow_instruction *subject_code(const struct instrument_subject *subject,
                                                          uint32_t instruction) {
    return &subject->function->graph.instructions.items[instruction];
}

/* The instruction that starts at this address, or FLOW_NONE. */
uint32_t subject_find(const struct instrument_subject *subject, uint64_t address);
/* Whether the next instruction starts where this one ends. */
bool subject_adjoins(const struct instrument_subject *subject, uint32_t instruction);

static inline uint32_t stretch_last(const struct stretch *stretch) {
    return stretch->first + stretch->count - 1;
}

/* Whether it ends in a branch that has a counter for not being taken. If not, the next stretch has
 * no other way in, and its count tells. */
bool subject_counts_falls(const struct instrument_subject *subject, const struct stretch *stretch);
