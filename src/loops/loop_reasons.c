#include "loops/loop_reasons.h"

#include "loops/loop_obstacles.h"
#include "loops/loop_remedies.h"

#include <string.h>

#define ORDERED_REDUCTIONS                                                                         \
    (1U << OBSTACLE_FLOATING_SUM | 1U << OBSTACLE_FLOATING_PRODUCT |                               \
     1U << OBSTACLE_FLOATING_EXTREME)

/* A remedy of NULL stands for that of the kind. */
static const struct loop_reason explanations[OBSTACLE_COUNT] = {
    [OBSTACLE_EARLY_EXIT] = {REASON_EARLY_EXIT, "it has an early exit"},
    [OBSTACLE_UNCOUNTABLE] = {REASON_EARLY_EXIT,
                              "its count of iterations is not known at its start"},
    [OBSTACLE_RELOADED_BOUND] = {REASON_ALIASING,
                                 "possible aliasing: a store may change its bound"},
    [OBSTACLE_RELOADED_POINTER] =
        {REASON_ALIASING,
         "possible aliasing: a store may change a pointer or an offset that it uses"},
    [OBSTACLE_TOTAL_IN_MEMORY] =
        {REASON_ALIASING,
         "possible aliasing: it stores a running total that may overlap its arrays"},
    [OBSTACLE_MEMORY_RECURRENCE] =
        {REASON_DEPENDENCE,
         "a loop-carried dependence: an iteration reads what an earlier one stored"},
    [OBSTACLE_REGISTER_RECURRENCE] =
        {REASON_DEPENDENCE, "a loop-carried dependence: each iteration needs the one before"},
    [OBSTACLE_INDEXED_UPDATE] = {REASON_DEPENDENCE,
                                 "a possible loop-carried dependence: it updates elements through "
                                 "an index that may repeat"},
    [OBSTACLE_FLOATING_SUM] = {REASON_ORDERED_REDUCTION,
                               "an ordered floating-point reduction (a sum)"},
    [OBSTACLE_FLOATING_PRODUCT] = {REASON_ORDERED_REDUCTION,
                                   "an ordered floating-point reduction (a product)"},
    [OBSTACLE_FLOATING_EXTREME] = {REASON_ORDERED_REDUCTION,
                                   "an ordered floating-point reduction (a minimum or maximum)"},
    [OBSTACLE_BRANCH] = {REASON_CONTROL_FLOW,
                         "it branches differently from one iteration to the next"},
    [OBSTACLE_X87] = {REASON_NOT_PROFITABLE, "x87 arithmetic has no vector instructions",
                      "Use a type of at most 64 bits, if that is precise enough."},
    [OBSTACLE_INTEGER_DIVISION] = {REASON_NOT_PROFITABLE,
                                   "integer division has no vector instruction",
                                   "Divide by a constant, or in floating point, which is exact for "
                                   "32-bit integers in double precision."},
    [OBSTACLE_SCATTER] = {REASON_STRIDE, "an irregular stride: it stores through an index"},
    [OBSTACLE_GATHER] = {REASON_STRIDE, "an irregular stride: it loads through an index"},
    [OBSTACLE_UNKNOWN_STRIDE] = {REASON_STRIDE, "a non-unit stride, known only at run time"},
    [OBSTACLE_GAPS] = {REASON_STRIDE, "a non-unit stride"},
    [OBSTACLE_MANY_ARRAYS] =
        {REASON_ALIASING, "possible aliasing among more arrays than a compiler tests at run time"},
};

/* The machine loop that speaks for a source loop. */
struct subject {
    const struct code_map *map;
    const struct mapped_function *function;
    const struct loop_version *version; /* NULL if no scalar version is a loop */
    uint32_t loop;                      /* in the function's forest */
    struct build_options options;
    bool calls;
    const char *callee; /* or NULL */
};

static const struct machine_loop *shape_of(const struct subject *subject) {
    return &subject->function->forest.loops.items[subject->loop];
}

/* A call of the mathematical library is the easiest to cure, and so any other comes first. */
static void find_call(struct subject *subject, struct arena *arena) {
    const struct mapped_function *function = subject->function;
    for (uint32_t i = 0; i < shape_of(subject)->block_count; i++) {
        uint32_t block = loop_member(&function->forest, subject->loop, i);
        for (const struct flow_instruction *instruction = flow_block_first(&function->graph, block);
             instruction <= flow_block_last(&function->graph, block); instruction++) {
            if (instruction->decoded.flow != FLOW_CALL)
                continue;
            const char *name = code_map_callee(subject->map, function, &instruction->decoded);
            const char *suffix = name ? strstr(name, "@plt") : NULL;
            subject->calls = true;
            subject->callee = suffix ? arena_copy(arena, name, (size_t)(suffix - name)) : name;
            if (!subject->callee || !loop_remedy_is_mathematical(subject->callee))
                return;
        }
    }
}

/* Takes the scalar version that is least unrolled, and a remainder only for want of another. */
static struct subject subject_of(const struct source_loops *loops, uint32_t id,
                                 struct arena *arena) {
    const struct source_loop *loop = &loops->loops.items[id];
    const struct result *result = loops->map.result;
    struct subject subject = {&loops->map, &loops->map.functions.items[loop->function]};
    const struct result_function *function = &result->functions.items[subject.function->function];
    subject.options = build_options_read(function->flags, result->files.items[function->file].path);
    unsigned best = UINT32_MAX;
    for (uint32_t i = 0; i < loop->version_count; i++) {
        const struct loop_version *version = &loops->versions.items[loop->first_version + i];
        unsigned rank = version->traits.unroll + (version->kind == VERSION_SCALAR ? 0 : 1U << 16);
        if (version->machine_loop && !version->traits.is_vectorized && rank < best) {
            best = rank;
            subject.version = version;
            subject.loop = loops->map.loops.items[version->machine_loop].index;
        }
    }
    if (subject.version && !shape_of(&subject)->has_children)
        find_call(&subject, arena);
    return subject;
}

/* Unoptimized code keeps each variable in the frame, and next to nothing in a register from one
 * block to the next. */
static bool looks_unoptimized(const struct subject *subject) {
    const struct flow_graph *graph = &subject->function->graph;
    const uint32_t block_count = MIN(shape_of(subject)->block_count, VALUE_INSTRUCTION_LIMIT);
    uint32_t inheriting = 0;
    bool writes_frame = false;
    for (uint32_t i = 0; i < block_count; i++) {
        uint32_t block = loop_member(&subject->function->forest, subject->loop, i);
        uint64_t defined = 1U << VALUE_FRAME_POINTER | 1U << VALUE_STACK_POINTER, inherited = 0;
        for (const struct flow_instruction *instruction = flow_block_first(graph, block);
             instruction <= flow_block_last(graph, block); instruction++) {
            struct operation operation;
            if (!flow_operation(graph, instruction, &operation))
                return false;
            inherited |= operation.read & ~OPERAND_VECTOR_SET & ~defined;
            if (operation.has_memory && operation.memory.base != OPERAND_NONE)
                inherited |= UINT64_C(1) << operation.memory.base & ~defined;
            defined |= operation.written |
                       (instruction->decoded.flow == FLOW_CALL ? VALUE_RESULT_REGISTERS : 0);
            writes_frame |= operation.memory.writes && operation.memory.base == VALUE_FRAME_POINTER;
        }
        inheriting += inherited != 0;
    }
    return writes_frame && inheriting * 4 <= block_count;
}

/* A function may have options of its own, so the code has to bear out a recorded -O0. */
static bool is_unoptimized(const struct subject *subject) {
    char level = subject->options.level;
    return value_has_frame_pointer(subject->function) &&
           (level ? level == '0' : looks_unoptimized(subject));
}

static struct loop_reason blame_options(const struct build_options *options, struct arena *arena) {
    const char *text = "it was compiled with the vectorizer turned off";
    if (options->vectorizer == VECTORIZER_VERY_CHEAP)
        text = "a low optimization level: at -O2, gcc vectorizes only loops that need no remainder "
               "and no test at run time";
    else if (options->vectorizer == VECTORIZER_OFF_AT_LEVEL)
        text = arena_format(arena,
                            "a low optimization level: this compiler does not vectorize at -O%c",
                            options->level);
    return (struct loop_reason){REASON_LOW_OPTIMIZATION, text};
}

/* False if the loop cannot be followed. */
static bool find_obstacles(const struct subject *subject, unsigned *obstacles) {
    CLEANUP(value_graph_deinit) struct value_graph graph;
    if (!value_graph_init(&graph, subject->function, subject->loop))
        return false;
    *obstacles = loop_obstacles_find(&graph, subject->version->traits.unroll);
    if (subject->options.reorders_arithmetic)
        *obstacles &= ~ORDERED_REDUCTIONS;
    return true;
}

/* Why the scalar version may run although there is a vector one. */
static struct loop_reason explain_fallback(const struct subject *subject, bool is_multiversioned) {
    unsigned obstacles = 0;
    if (subject->version && !subject->calls && !shape_of(subject)->has_children &&
        find_obstacles(subject, &obstacles) &&
        (subject->version->kind == VERSION_SCALAR || subject->version->is_also_fallback) &&
        obstacles & 1U << OBSTACLE_UNKNOWN_STRIDE)
        return explanations[obstacles & ORDERED_REDUCTIONS
                                ? __builtin_ctz(obstacles & ORDERED_REDUCTIONS)
                                : OBSTACLE_UNKNOWN_STRIDE];
    if (is_multiversioned)
        return (struct loop_reason){REASON_ALIASING,
                                    "aliasing: its arrays overlap at run time, or it has too few "
                                    "iterations for the vector version",
                                    "Write to an array that does not overlap those that are read, "
                                    "or give the loop more iterations. Do not declare that arrays "
                                    "are apart when they overlap: results would be wrong."};
    return (struct loop_reason){REASON_NOT_PROFITABLE, "too few iterations for the vector version",
                                "Make the longest loop the innermost, merge nested loops, or pad "
                                "the count to a multiple of the vector length."};
}

static struct loop_reason explain_scalar(const struct subject *subject, struct arena *arena) {
    const struct build_options *options = &subject->options;
    if (!subject->version || subject->version->traits.is_doubtful)
        return (struct loop_reason){REASON_UNKNOWN, "its code cannot be followed"};
    if (is_unoptimized(subject))
        return (struct loop_reason){
            REASON_LOW_OPTIMIZATION,
            "a low optimization level: it was compiled without optimization (-O0)"};
    if (shape_of(subject)->has_children)
        return (struct loop_reason){REASON_OUTER_LOOP, "it is an outer loop"};
    if (subject->calls)
        return (struct loop_reason){
            REASON_CALL, subject->callee ? arena_format(arena, "it calls %s", subject->callee)
                                         : "it calls a function"};
    unsigned obstacles = 0;
    bool is_followed = find_obstacles(subject, &obstacles);
    bool is_held_back = options->vectorizer != VECTORIZER_ON && options->level != '0';
    if (obstacles && (!is_held_back || __builtin_ctz(obstacles) < OBSTACLE_GATHER))
        return explanations[__builtin_ctz(obstacles)];
    if (is_held_back)
        return blame_options(options, arena);
    return (struct loop_reason){REASON_UNKNOWN, is_followed ? "its code shows no obstacle"
                                                            : "it is too large to follow"};
}

struct loop_reason loop_reason_infer(const struct source_loops *loops, uint32_t loop,
                                     struct arena *arena) {
    const struct source_loop *source = &loops->loops.items[loop];
    struct subject subject = subject_of(loops, loop, arena);
    struct loop_reason reason = source->has_vector_version
                                    ? explain_fallback(&subject, source->is_multiversioned)
                                    : explain_scalar(&subject, arena);
    if (!reason.remedy)
        reason.remedy = loop_remedy(&subject.options, reason.kind, subject.callee, arena);
    return reason;
}

struct loop_reason loop_reason_for_rare_call(const struct source_loops *loops, uint32_t loop,
                                             struct loop_reason reason, struct arena *arena) {
    struct subject subject = subject_of(loops, loop, arena);
    if (!subject.calls || (subject.callee && loop_remedy_is_mathematical(subject.callee)))
        return reason;
    reason.text = arena_format(arena,
                               "%s; its calls take next to no time, but even one that "
                               "never runs keeps a loop scalar",
                               reason.text);
    reason.remedy = arena_format(
        arena,
        "If the call is under a condition, test that before the "
        "loop and run a copy without the call; then survey again, for any other obstacle. Or: %s",
        reason.remedy);
    return reason;
}

const char *loop_reason_remedy(const struct source_loops *loops, uint32_t loop,
                               enum reason_kind kind, struct arena *arena) {
    struct subject subject = subject_of(loops, loop, arena);
    return loop_remedy(&subject.options, kind, subject.callee, arena);
}
