#include "instrument/patches.h"

#include "instrument/doors.h"

enum {
    JUMP_SIZE = 5,
    SHORT_JUMP_SIZE = 2,
};

struct fitting {
    struct instrument_subject *subject;
    struct map taken; /* the addresses of the bytes that are in use */
};

static void take(struct fitting *fitting, uint64_t address, uint64_t size) {
    for (uint64_t i = 0; i < size; i++)
        map_set(&fitting->taken, address + i, 1);
}

static bool is_call(const struct instrument_subject *subject, uint32_t instruction) {
    return subject_code(subject, instruction)->decoded.flow == FLOW_CALL;
}

/* The bytes from a door to the next door or call, as far as they matter. */
static uint32_t room_at(const struct instrument_subject *subject, uint32_t door) {
    uint32_t room = 0;
    for (uint32_t i = door; room < JUMP_SIZE && !is_call(subject, i); i++) {
        room += subject_code(subject, i)->decoded.length;
        if (!subject_adjoins(subject, i) || subject->instructions.items[i + 1].door)
            break;
    }
    return room;
}

static void add_long_jump(struct fitting *fitting, uint32_t door, uint64_t address) {
    take(fitting, address, JUMP_SIZE);
    vector_push(&fitting->subject->patches, (struct loops_patch){address});
    fitting->subject->instructions.items[door].patch = (uint32_t)fitting->subject->patches.count;
}

static bool add_short_jump(struct fitting *fitting, uint32_t door) {
    struct instrument_subject *subject = fitting->subject;
    uint64_t address = subject_code(subject, door)->address, origin = address + SHORT_JUMP_SIZE;
    for (int distance = INT8_MIN, free_bytes = 0; distance < INT8_MAX + JUMP_SIZE; distance++) {
        uint64_t byte = origin + (uint64_t)distance;
        bool is_free = !map_get(&fitting->taken, byte) &&
                       flow_graph_find(&subject->function->graph, byte) != FLOW_NONE;
        free_bytes = is_free ? free_bytes + 1 : 0;
        if (free_bytes == JUMP_SIZE) {
            uint64_t hole = byte + 1 - JUMP_SIZE;
            vector_push(&subject->patches,
                        (struct loops_patch){address, (uint8_t)(hole - origin), true});
            add_long_jump(fitting, door, hole);
            return true;
        }
    }
    return false;
}

static bool is_in_loop(const struct instrument_subject *subject, uint32_t instruction) {
    return subject->function->forest.innermost.items[subject_code(subject, instruction)->block] !=
           FLOW_NONE;
}

/* Marks what runs in the original from this door on. False if a loop would lose counts by that. */
static bool let_stay(struct instrument_subject *subject, uint32_t door) {
    for (uint32_t i = door;; i++) {
        const struct instruction *decoded = &subject_code(subject, i)->decoded;
        subject->instructions.items[i].stays = true;
        if (decoded->flow == FLOW_BRANCH || decoded->flow == FLOW_JUMP) {
            doors_open(subject, decoded->target, DOOR_OUTER);
            if (decoded->flow == FLOW_BRANCH)
                doors_open(subject, subject_code(subject, i)->address + decoded->length,
                           DOOR_OUTER);
            return !is_in_loop(subject, i);
        }
        if (decoded->flow != FLOW_NEXT || !subject_adjoins(subject, i) ||
            subject->instructions.items[i + 1].door)
            return true;
    }
}

/* Gives the first door that it finds no room for, or FLOW_NONE. Doors in loops choose first. */
static uint32_t try_fit(struct instrument_subject *subject) {
    struct fitting fitting = {subject};
    CLEANUP(vector_deinit) u32_vector narrow = {0};
    subject->patches.count = 0;
    for (uint32_t i = 0; i < subject->instructions.count; i++) {
        const struct flow_instruction *code = subject_code(subject, i);
        struct subject_instruction *instruction = &subject->instructions.items[i];
        instruction->patch = 0;
        if (instruction->stays || is_call(subject, i)) {
            take(&fitting, code->address, code->decoded.length);
        } else if (instruction->door && room_at(subject, i) >= JUMP_SIZE) {
            add_long_jump(&fitting, i, code->address);
        } else if (instruction->door) {
            take(&fitting, code->address, MIN(room_at(subject, i), SHORT_JUMP_SIZE));
            vector_push(&narrow, i);
        }
    }
    uint32_t failed = FLOW_NONE;
    for (int in_loops = 1; in_loops >= 0; in_loops--)
        VECTOR_FOR_EACH (door, &narrow)
            if (failed == FLOW_NONE && is_in_loop(subject, *door) == in_loops &&
                (room_at(subject, *door) < SHORT_JUMP_SIZE || !add_short_jump(&fitting, *door)))
                failed = *door;
    map_deinit(&fitting.taken);
    return failed;
}

const char *patches_fit(struct instrument_subject *subject) {
    for (uint32_t i = 0; i < subject->instructions.count; i++)
        if (subject->instructions.items[i].door && room_at(subject, i) < SHORT_JUMP_SIZE)
            let_stay(subject, i);
    for (uint32_t door = try_fit(subject); door != FLOW_NONE; door = try_fit(subject))
        if (!let_stay(subject, door))
            return "its calls lie too close together to fit a jump between them";
    return NULL;
}
