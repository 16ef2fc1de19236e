/* The values that one pass through an innermost machine loop computes, in terms of those that it
 * finds at the loop's top. A copy makes no new value, and integers are taken never to wrap. */
#pragma once

#include "decode/operation.h"
#include "loops/code_map.h"

#define VALUE_INSTRUCTION_LIMIT 2000 /* a longer loop is not followed */

#define VALUE_FRAME_POINTER 6
#define VALUE_STACK_POINTER 7
#define VALUE_RESULT_REGISTERS 3 /* the set of rax and rdx */

/* A place holds a value: a register, the flags, or a slot of the stack that the loop writes. */
#define PLACE_FLAGS 63
#define PLACE_FIRST_SLOT 64
#define PLACE_COUNT 128
__extension__ typedef unsigned __int128 place_set;

static inline place_set place_bit(uint32_t place) {
    return (place_set)1 << place;
}

/* A constant plus multiples of values that are no such sums themselves, by rising id. */
#define SUM_TERM_LIMIT 5
struct linear_sum {
    uint64_t constant;
    uint32_t count;
    uint32_t values[SUM_TERM_LIMIT];
    uint64_t factors[SUM_TERM_LIMIT];
};

enum value_origin {
    VALUE_FIXED, /* a constant, or a slot of the stack that the loop only reads */
    VALUE_AT_TOP,
    VALUE_LOADED, /* its input is the address */
    VALUE_COMPUTED,
    VALUE_MERGED, /* one of its inputs, by the path taken */
};

/* How a value changes from pass to pass. Each includes those before it. */
enum evolution {
    EVOLUTION_INVARIANT,
    EVOLUTION_CONSTANT_STEP,
    EVOLUTION_UNKNOWN_STEP, /* the same in each pass, but known only at run time */
    EVOLUTION_IRREGULAR,
};

#define VALUE_INPUT_LIMIT 5
struct value {
    place_set sources;          /* the places on whose values at the top it depends */
    place_set computed_sources; /* those among them that it does more with than pass on */
    enum value_origin origin;
    enum operation_kind kind; /* if it is computed. A fused multiply-add is two values. */
    bool is_floating;
    bool is_reloaded; /* it comes from an invariant address, whose contents count as invariant */
    uint32_t input_count, inputs[VALUE_INPUT_LIMIT];
    struct linear_sum sum; /* just itself, if it is not linear */
    enum evolution evolution;
    uint64_t step; /* if that is constant */
};

/* Of memory other than the stack's slots. */
struct value_access {
    uint32_t address;
    uint32_t value; /* loaded or stored */
    uint16_t size;
    bool is_store;
};

struct value_branch {
    uint32_t condition;
    bool leaves; /* the loop */
};

/* A value's inputs come before it. The first PLACE_COUNT are those of the places at the top. */
struct value_graph {
    VECTOR(struct value) values;
    VECTOR(struct value_access) accesses;
    VECTOR(struct value_branch) branches;
    uint32_t at_end[PLACE_COUNT]; /* what each place takes round the back edge */
    bool divides_integers, uses_x87;
};

/* For a reducible loop without calls or inner loops. False if it is too large to follow, or holds
 * what does not decode. Release the graph either way. */
bool value_graph_init(struct value_graph *graph, const struct mapped_function *function,
                      uint32_t loop);
void value_graph_deinit(struct value_graph *graph);

/* Whether the function points rbp at its frame. */
bool value_has_frame_pointer(const struct mapped_function *function);

/* The two halves of value_graph_init share what follows. */

struct value_pass {
    struct value_graph *graph;
    uint32_t *places;                     /* the value in each, at the instruction at hand */
    struct map written_slots, read_slots; /* to a place, and to a value */
    bool has_frame_pointer;
};

uint32_t value_add(struct value_graph *graph, struct value value);
/* Gives the slot that the operation writes, if any, a place. False if none is left. */
bool value_reserve_slot(struct value_pass *pass, const struct operation *operation,
                        uint32_t *place_count);
void value_execute(struct value_pass *pass, const struct instruction *instruction,
                   const struct operation *operation);
