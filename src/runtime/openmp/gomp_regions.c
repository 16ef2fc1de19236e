/* libgomp's parallel regions. Each member of the team runs the region's body through run_member.
 * A `teams` construct needs no wrapper: on the host, libgomp runs its teams one after the other. */
#include "runtime/openmp/gomp.h"

#include <stdlib.h>

struct region {
    entry_word reductions; /* GOMP_parallel_reductions reads the first word of the body's data */
    gomp_body *body;
    void *data;
    const struct openmp_runtime *runtime;
    struct binding binding;
    uint64_t instance;
    const void *opener; /* the address of its `innermost` */
    struct region *outer;
    bool opener_was_waiting;
    bool is_split; /* the opener runs the body itself, and then calls GOMP_parallel_end */
};

THREAD_LOCAL bool gomp_is_waiting;
static THREAD_LOCAL struct region *innermost; /* of those that this thread opened */

static void enter(const struct region *region, unsigned site) {
    uint32_t team_size = (uint32_t)ENTRY_CALL(region->runtime, ENTRY_omp_get_num_threads, (void))();
    gomp_is_waiting = false;
    sonde_runtime_event(STREAM_REGION_ENTER, site, region->instance, team_size);
}

static void leave(void) {
    gomp_is_waiting = true;
    sonde_runtime_event(STREAM_REGION_LEAVE, SITE_NONE, 0, 0);
}

static void run_member(void *context) {
    const struct region *region = context;
    entry_binding = region->binding;
    enter(region, region->opener == &innermost ? SITE_NONE : sonde_runtime_site(PROBE_CALLER));
    region->body(region->data);
    leave();
}

static void open_region(struct region *region, const void *caller) {
    region->binding = entry_binding;
    region->opener = &innermost;
    region->outer = innermost;
    region->opener_was_waiting = gomp_is_waiting;
    region->instance =
        record_open((uintptr_t)region->runtime->entries[ENTRY_GOMP_barrier], region->body, caller);
    innermost = region;
}

static void close_region(const struct region *region) {
    sonde_runtime_event(STREAM_REGION_CLOSE, SITE_NONE, region->instance, 0);
    gomp_is_waiting = region->opener_was_waiting;
    innermost = region->outer;
}

/* The arguments that follow the body and its data. */
#define PARAMETERS_1 entry_word a
#define PARAMETERS_2 PARAMETERS_1, entry_word b
#define PARAMETERS_3 PARAMETERS_2, entry_word c
#define PARAMETERS_4 PARAMETERS_3, entry_word d
#define PARAMETERS_5 PARAMETERS_4, entry_word e
#define PARAMETERS_6 PARAMETERS_5, entry_word f
#define ARGUMENTS_1 a
#define ARGUMENTS_2 ARGUMENTS_1, b
#define ARGUMENTS_3 ARGUMENTS_2, c
#define ARGUMENTS_4 ARGUMENTS_3, d
#define ARGUMENTS_5 ARGUMENTS_4, e
#define ARGUMENTS_6 ARGUMENTS_5, f

struct call {
    enum entry entry;
    const struct openmp_runtime *runtime;
    const void *caller;
    gomp_body *body;
    void *data;
    entry_word rest[6]; /* a function that takes fewer ignores the others */
};

static entry_word forward(const struct call *call, gomp_body *body, void *data) {
    const entry_word *rest = call->rest;
    return ENTRY_CALL(call->runtime, call->entry, (gomp_body *, void *, PARAMETERS_6))(
        body, data, rest[0], rest[1], rest[2], rest[3], rest[4], rest[5]);
}

__attribute__((noinline)) static entry_word run_whole(struct call call) {
    entry_word reductions =
        call.entry == ENTRY_GOMP_parallel_reductions ? *(entry_word *)call.data : 0;
    struct region region = {reductions, call.body, call.data, call.runtime};
    open_region(&region, call.caller);
    entry_word result = forward(&call, run_member, &region);
    close_region(&region);
    return result;
}

/* libgomp ends the program when it has no memory for a team, which is larger. */
__attribute__((noinline)) static entry_word start_split(struct call call) {
    struct region *region = malloc(sizeof *region);
    if (!region)
        return forward(&call, call.body, call.data);
    *region = (struct region){0, call.body, call.data, call.runtime, .is_split = true};
    open_region(region, call.caller);
    forward(&call, run_member, region);
    enter(region, SITE_NONE);
    return 0;
}

/* Passing a call on is a jump, so that libomp still sees who made it. */
#define WRAP_REGION(name, version, count, run)                                                     \
    ENTRY_WRAPPER(name, version, (gomp_body * body, void *data, PARAMETERS_##count)) {             \
        const struct openmp_runtime *runtime = entry_runtime(body);                                \
        if (runtime->reports_itself)                                                               \
            return ENTRY_CALL(runtime, ENTRY_##name, (gomp_body *, void *, PARAMETERS_##count))(   \
                body, data, ARGUMENTS_##count);                                                    \
        return run(                                                                                \
            (struct call){ENTRY_##name, runtime, PROBE_CALLER, body, data, {ARGUMENTS_##count}});  \
    }

WRAP_REGION(GOMP_parallel, "GOMP_4.0", 2, run_whole)
WRAP_REGION(GOMP_parallel_reductions, "GOMP_5.0", 2, run_whole)
WRAP_REGION(GOMP_parallel_sections, "GOMP_4.0", 3, run_whole)
WRAP_REGION(GOMP_parallel_loop_static, "GOMP_4.0", 6, run_whole)
WRAP_REGION(GOMP_parallel_loop_dynamic, "GOMP_4.0", 6, run_whole)
WRAP_REGION(GOMP_parallel_loop_guided, "GOMP_4.0", 6, run_whole)
WRAP_REGION(GOMP_parallel_loop_runtime, "GOMP_4.0", 5, run_whole)
WRAP_REGION(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5", 6, run_whole)
WRAP_REGION(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5", 6, run_whole)
WRAP_REGION(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0", 5, run_whole)
WRAP_REGION(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0", 5, run_whole)
WRAP_REGION(GOMP_parallel_start, "GOMP_1.0", 1, start_split)
WRAP_REGION(GOMP_parallel_sections_start, "GOMP_1.0", 2, start_split)
WRAP_REGION(GOMP_parallel_loop_static_start, "GOMP_1.0", 5, start_split)
WRAP_REGION(GOMP_parallel_loop_dynamic_start, "GOMP_1.0", 5, start_split)
WRAP_REGION(GOMP_parallel_loop_guided_start, "GOMP_1.0", 5, start_split)
WRAP_REGION(GOMP_parallel_loop_runtime_start, "GOMP_1.0", 4, start_split)

/* libgomp calls this too, for regions that are not split. */
ENTRY_WRAPPER(GOMP_parallel_end, "GOMP_1.0", (void)) {
    const struct openmp_runtime *runtime = entry_runtime(PROBE_CALLER);
    struct region *region = innermost;
    if (!region || !region->is_split || region->runtime != runtime)
        return ENTRY_CALL(runtime, ENTRY_GOMP_parallel_end, (void))();
    leave();
    ENTRY_CALL(runtime, ENTRY_GOMP_parallel_end, (void))();
    close_region(region);
    free(region);
    return 0;
}
