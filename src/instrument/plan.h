/* Copies of hot functions that count what runs, for the runtime to install in memory.
 *
 * A copy has all of a function but its calls. Each call stays where it was: the copy jumps to it,
 * and a patch after it jumps back. So return addresses, unwind data and exception tables stay
 * true, and nothing has to be registered with any unwinder. Every other way into the original, such
 * as a jump table's target or an exception's handler, is patched likewise.
 *
 * Counters lie in a block for each thread, in memory that the collector shares. With watches, a
 * second copy also logs the addresses that it touches, and threads run it in short bursts. */
#pragma once

#include "instrument/assembler.h"
#include "instrument/subject.h"

struct instrument_request {
    const struct code_map *map;
    u32_vector functions; /* of the map */
    u32_vector watched;   /* machine loops of the map, in those functions; none only counts */
    const string_vector *search_directories; /* for files that have moved; may be NULL */
    bool has_brief_bursts;                   /* which only show where a loop's data lie */
};

struct instrument_refusal {
    uint32_t function;  /* of the map */
    const char *reason; /* a clause about it, such as "it makes system calls of its own" */
};

struct plan_module {
    uint32_t module; /* of the result */
    struct loops_range subjects;
};

struct instrument_plan {
    const struct code_map *map;
    bool has_brief_bursts;
    VECTOR(struct instrument_subject) subjects; /* by module */
    VECTOR(struct instrument_refusal) refusals;
    VECTOR(struct plan_module) sources; /* beside `modules` */
    u32_vector watched;                 /* by watch: its loop in the map */
    /* The tables of wire/loops.h: */
    VECTOR(struct loops_module) modules;
    VECTOR(struct loops_expected) expected;
    VECTOR(struct loops_reference) references;
    VECTOR(struct loops_patch) patches;
    VECTOR(struct loops_stretch) stretches;
    VECTOR(struct loops_watch) watches;
    struct buffer bytes;
};

/* It fails if a module's file has changed or gone. A function that cannot be copied is only listed.
 * The map must outlive the plan. Release the plan even if this fails. */
MUST_USE struct error *instrument_plan_init(struct instrument_plan *plan,
                                            const struct instrument_request *request);
void instrument_plan_deinit(struct instrument_plan *plan);
