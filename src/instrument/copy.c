#include "instrument/copy.h"

#include "instrument/probes.h"

enum {
    UNROLLED_BYTES = 512,
    MOST_UNROLLING = 16,
    LOOP_ALIGNMENT = 32,
};

/* Each stretch has one of each. */
enum label_kind {
    LABEL_COUNTING,
    LABEL_LOGGING,
    LABEL_ENTRY, /* of a watch's header, for those who come from outside it */
    LABEL_KIND_COUNT,
};

struct copying {
    struct assembler *out;
    struct instrument_subject *subject;
    uint32_t watch_count, first_label;
    bool logs; /* which copy is being written */
};

static uint32_t label_of(const struct copying *copying, uint32_t stretch, enum label_kind kind) {
    return copying->first_label + stretch * LABEL_KIND_COUNT + kind;
}

static const struct subject_instruction *about(const struct copying *copying,
                                               uint32_t instruction) {
    return &copying->subject->instructions.items[instruction];
}

static uint32_t counter_of(const struct copying *copying, uint32_t instruction) {
    return loops_counter_word(copying->watch_count, copying->subject->first_stretch +
                                                        about(copying, instruction)->stretch);
}

/* The label by which one instruction goes on to another. `from` is FLOW_NONE at a door. */
static uint32_t way_to(const struct copying *copying, uint32_t from, uint32_t to) {
    const struct instrument_subject *subject = copying->subject;
    const struct loop_forest *forest = &subject->function->forest;
    uint32_t stretch = about(copying, to)->stretch;
    if (copying->logs)
        return label_of(copying, stretch, LABEL_LOGGING);
    bool enters = subject->stretches.items[stretch].heads &&
                  (from == FLOW_NONE ||
                   !loop_holds(forest, forest->innermost.items[subject_code(subject, to)->block],
                               subject_code(subject, from)->block));
    return label_of(copying, stretch, enters ? LABEL_ENTRY : LABEL_COUNTING);
}

static void put_jump(const struct copying *copying, uint8_t condition, uint32_t from,
                     uint64_t address) {
    uint32_t to = subject_find(copying->subject, address);
    assembler_begin_jump(copying->out, condition);
    if (to == FLOW_NONE)
        assembler_put_address(copying->out, address);
    else
        assembler_put_label(copying->out, way_to(copying, from, to));
}

static void put_instruction(const struct copying *copying, uint32_t index) {
    const struct flow_instruction *code = subject_code(copying->subject, index);
    const struct instruction *decoded = &code->decoded;
    const struct mobility *mobility = &about(copying, index)->mobility;
    if (copying->logs && mobility->has_plain_access)
        probes_log_access(copying->out, mobility, decoded->data_address);
    if (decoded->flow == FLOW_CALL) {
        assembler_begin_jump(copying->out, ASSEMBLER_ALWAYS);
        assembler_put_address(copying->out, code->address);
    } else if (decoded->flow == FLOW_BRANCH) {
        put_jump(copying, mobility->condition, index, decoded->target);
    } else if (decoded->flow == FLOW_JUMP && decoded->target) {
        put_jump(copying, ASSEMBLER_ALWAYS, index, decoded->target);
    } else {
        assembler_move(copying->out, (struct span){code->bytes, decoded->length},
                       mobility->relative_offset, decoded->data_address);
    }
}

static bool are_flags_live_after(const struct copying *copying, uint32_t instruction) {
    return !subject_adjoins(copying->subject, instruction) ||
           about(copying, instruction + 1)->live_flags;
}

/* The counter goes where it may change the flags, if the stretch has such a place. */
static void put_body(const struct copying *copying, const struct stretch *stretch) {
    uint32_t last = stretch_last(stretch), place = stretch->first;
    while (place <= last && about(copying, place)->live_flags)
        place++;
    if (place > last)
        probes_count(copying->out, counter_of(copying, last), 1, true);
    for (uint32_t i = stretch->first; i <= last; i++) {
        if (i == place)
            probes_count(copying->out, counter_of(copying, last), 1, false);
        put_instruction(copying, i);
    }
}

static uint32_t unrolling_of(const struct copying *copying, const struct stretch *stretch) {
    const struct flow_instruction *first = subject_code(copying->subject, stretch->first);
    const struct flow_instruction *last = first + stretch->count - 1;
    if (copying->logs || last->decoded.flow != FLOW_BRANCH ||
        last->decoded.target != first->address)
        return 1;
    return (uint32_t)MIN(UNROLLED_BYTES / (last->address - first->address + 1), MOST_UNROLLING);
}

/* A counter in memory takes longer than a trip of a short loop, so that one counts several trips at
 * a time. Each way out adds those that are left. */
static void put_unrolled(const struct copying *copying, const struct stretch *stretch,
                         uint32_t times) {
    struct assembler *out = copying->out;
    uint32_t last = stretch_last(stretch), counter = counter_of(copying, last);
    uint32_t exits = assembler_add_labels(out, times + 1), done = exits + times;
    for (uint32_t trip = 0; trip < times; trip++) {
        for (uint32_t i = stretch->first; i < last; i++)
            put_instruction(copying, i);
        assembler_jump(out, about(copying, last)->mobility.condition ^ 1, exits + trip);
    }
    probes_count(out, counter, (uint8_t)times, about(copying, stretch->first)->live_flags);
    assembler_jump(out, ASSEMBLER_ALWAYS, way_to(copying, last, stretch->first));
    for (uint32_t trips = times; trips; trips--) {
        assembler_place(out, exits + trips - 1);
        probes_count(out, counter, (uint8_t)trips, are_flags_live_after(copying, last));
        if (trips > 1)
            assembler_jump(out, ASSEMBLER_ALWAYS, done);
    }
    assembler_place(out, done);
}

/* Where a door's patch leads. What follows it must go on to the door's instruction. */
static void put_door(const struct copying *copying, uint32_t index) {
    const struct subject_instruction *instruction = about(copying, index);
    copying->subject->patches.items[instruction->patch - 1].target = assembler_here(copying->out);
    if (instruction->door == DOOR_OUTER)
        probes_check_owner(copying->out, instruction->live_flags);
    if (copying->watch_count > 1)
        probes_join_burst(copying->out, label_of(copying, instruction->stretch, LABEL_LOGGING));
}

static bool is_after_call(const struct copying *copying, uint32_t instruction) {
    return instruction && subject_adjoins(copying->subject, instruction - 1) &&
           subject_code(copying->subject, instruction - 1)->decoded.flow == FLOW_CALL;
}

/* Leads to the next stretch. That starts with its LABEL_ENTRY, so a way from inside a loop jumps.
 */
static void put_exit(const struct copying *copying, const struct stretch *stretch) {
    const struct instrument_subject *subject = copying->subject;
    uint32_t last = stretch_last(stretch);
    const struct flow_instruction *code = subject_code(subject, last);
    if (subject_counts_falls(subject, stretch))
        probes_count(copying->out, counter_of(copying, last) + 1, 1,
                     are_flags_live_after(copying, last));
    if (is_after_call(copying, last + 1) && !copying->logs && about(copying, last + 1)->patch)
        put_door(copying, last + 1);
    else if (code->decoded.flow != FLOW_NEXT && code->decoded.flow != FLOW_BRANCH &&
             code->decoded.flow != FLOW_STOP)
        return;
    if (!subject_adjoins(subject, last) || (stretch[1].heads && !copying->logs))
        put_jump(copying, ASSEMBLER_ALWAYS, last, code->address + code->decoded.length);
}

static void put_stretch(const struct copying *copying, uint32_t index) {
    struct assembler *out = copying->out;
    const struct stretch *stretch = &copying->subject->stretches.items[index];
    uint32_t times = unrolling_of(copying, stretch);
    if (stretch->heads && !copying->logs) {
        assembler_place(out, label_of(copying, index, LABEL_ENTRY));
        probes_begin_burst(out, stretch->heads, label_of(copying, index, LABEL_LOGGING));
    }
    if (times > 1)
        assembler_align(out, LOOP_ALIGNMENT);
    assembler_place(out, label_of(copying, index, copying->logs ? LABEL_LOGGING : LABEL_COUNTING));
    if (copying->logs)
        probes_log_stretch(out, copying->subject->first_stretch + index,
                           label_of(copying, index, LABEL_COUNTING));
    if (times > 1)
        put_unrolled(copying, stretch, times);
    else
        put_body(copying, stretch);
    put_exit(copying, stretch);
}

void copy_write(struct assembler *out, struct instrument_subject *subject, uint32_t watch_count) {
    struct copying copying = {
        out, subject, watch_count,
        assembler_add_labels(out, subject->stretches.count * LABEL_KIND_COUNT)};
    for (uint32_t i = 0; i < subject->instructions.count; i++) {
        if (about(&copying, i)->patch && !is_after_call(&copying, i)) {
            put_door(&copying, i);
            assembler_jump(out, ASSEMBLER_ALWAYS, way_to(&copying, FLOW_NONE, i));
        }
    }
    for (uint32_t i = 0; i < subject->stretches.count; i++)
        put_stretch(&copying, i);
    copying.logs = true;
    for (uint32_t i = 0; watch_count > 1 && i < subject->stretches.count; i++)
        put_stretch(&copying, i);
    assembler_resolve(out);
}
