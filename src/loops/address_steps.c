#include "loops/address_steps.h"

#include <string.h>

enum {
    REGISTER_COUNT = OPERAND_FIRST_VECTOR,
    LARGEST_STEP = 1 << 30,
};

/* A register's value, as that of `origin` at the header plus something. */
struct offset {
    uint8_t origin;
    struct address_step added;
};

static const struct address_step irregular = {STEP_IRREGULAR};

static struct address_step add_steps(struct address_step left, struct address_step right,
                                     int64_t factor) {
    if (factor > LARGEST_STEP || factor < -LARGEST_STEP)
        return irregular;
    int64_t bytes = left.bytes + right.bytes * factor;
    if (bytes > LARGEST_STEP || bytes < -LARGEST_STEP)
        return irregular;
    return (struct address_step){MAX(left.kind, right.kind), bytes};
}

static bool is_still(struct address_step step) {
    return step.kind == STEP_CONSTANT && !step.bytes;
}

/* The general register that it reads besides its destination, which is the default. */
static uint8_t source_of(const struct operation *operation) {
    uint64_t others = operation->read & ~(UINT64_C(1) << operation->destination);
    return others ? (uint8_t)__builtin_ctzll(others) : operation->destination;
}

static struct offset next_offset(const struct offset *offsets, const struct operation *operation,
                                 uint64_t changing) {
    const struct memory_operand *memory = &operation->memory;
    const struct address_step one = {STEP_CONSTANT, 1}, even = {STEP_EVEN};
    struct offset old = offsets[operation->destination];
    uint8_t source = source_of(operation);
    if (operation->kind == OPERATION_ADD || operation->kind == OPERATION_SUBTRACT) {
        int64_t sign = operation->kind == OPERATION_ADD ? 1 : -1;
        if (operation->has_immediate)
            return (struct offset){
                old.origin,
                add_steps(old.added, add_steps((struct address_step){0}, one, operation->immediate),
                          sign)};
        bool is_fixed = operation->has_memory
                            ? memory->index == OPERAND_NONE &&
                                  (memory->base == OPERAND_NONE || !(changing >> memory->base & 1))
                            : !(changing >> source & 1);
        return (struct offset){old.origin, is_fixed ? add_steps(old.added, even, 1) : irregular};
    }
    if (operation->kind == OPERATION_ADDRESS && memory->base < REGISTER_COUNT) {
        old = offsets[memory->base];
        old.added = add_steps(old.added, one, memory->displacement);
        if (memory->index != OPERAND_NONE)
            old.added = changing >> memory->index & 1 ? irregular : add_steps(old.added, even, 1);
        return old;
    }
    if (operation->kind == OPERATION_MOVE && !operation->has_memory && !operation->has_immediate &&
        source < REGISTER_COUNT)
        return offsets[source];
    return (struct offset){.added = irregular};
}

static void find_inductions(const struct operation *operations, size_t count,
                            struct address_step *registers) {
    struct offset offsets[REGISTER_COUNT];
    uint64_t changing = 0;
    for (size_t i = 0; i < count; i++)
        changing |= operations[i].written;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        offsets[i] = (struct offset){(uint8_t)i};
    for (const struct operation *operation = operations; operation < operations + count;
         operation++) {
        struct offset next = {.added = irregular};
        if (operation->destination < REGISTER_COUNT)
            next = next_offset(offsets, operation, changing);
        for (uint16_t left = (uint16_t)operation->written; left; left &= left - 1)
            offsets[__builtin_ctz(left)] = next;
    }
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        const struct offset *origin = &offsets[offsets[i].origin];
        bool follows =
            offsets[i].added.kind != STEP_IRREGULAR && origin->origin == offsets[i].origin;
        registers[i] = follows ? origin->added : irregular;
    }
}

static struct address_step step_of_address(const struct address_step *registers,
                                           const struct memory_operand *memory) {
    struct address_step step = {0};
    if (memory->base < REGISTER_COUNT)
        step = registers[memory->base];
    if (memory->index < REGISTER_COUNT)
        return add_steps(step, registers[memory->index], memory->scale);
    return memory->index == OPERAND_NONE ? step : irregular;
}

static struct address_step step_of_result(const struct address_step *registers,
                                          const struct operation *operation) {
    struct address_step none = {0}, old = registers[operation->destination], other = none;
    uint8_t source = source_of(operation);
    if (operation->has_memory)
        other = step_of_address(registers, &operation->memory);
    if (operation->kind == OPERATION_ADDRESS || operation->kind == OPERATION_ZERO)
        return other;
    if (!is_still(other) || source >= REGISTER_COUNT)
        return irregular;
    if (!operation->has_memory && (!operation->has_immediate || source != operation->destination))
        other = registers[source];
    switch (operation->kind) {
    case OPERATION_MOVE:
        return other;
    case OPERATION_ADD:
    case OPERATION_SUBTRACT:
        return add_steps(old, other, operation->kind == OPERATION_ADD ? 1 : -1);
    case OPERATION_MULTIPLY:
        if (operation->has_immediate)
            return add_steps(none, operation->has_memory ? none : registers[source],
                             operation->immediate);
        return add_steps((struct address_step){STEP_EVEN}, add_steps(old, other, 1), 0);
    default:
        if (strcmp(operation->mnemonic, "shl") == 0 && operation->has_immediate)
            return add_steps(none, old, INT64_C(1) << (operation->immediate & 31));
        return is_still(old) && is_still(other) ? none : irregular;
    }
}

bool address_steps_find(const struct operation *operations, size_t count,
                        struct address_step *steps) {
    struct address_step registers[REGISTER_COUNT];
    find_inductions(operations, count, registers);
    bool has_unit_counter = false;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        has_unit_counter |= registers[i].kind == STEP_CONSTANT && llabs(registers[i].bytes) == 1;
    for (size_t i = 0; i < count; i++) {
        const struct operation *operation = &operations[i];
        if (operation->has_memory)
            steps[i] = step_of_address(registers, &operation->memory);
        if (operation->destination < REGISTER_COUNT)
            registers[operation->destination] = step_of_result(registers, operation);
    }
    return has_unit_counter;
}

uint64_t address_steps_least_counter(const struct operation *operations, size_t count) {
    struct address_step registers[REGISTER_COUNT];
    find_inductions(operations, count, registers);
    uint64_t least = 0;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        uint64_t step = (uint64_t)llabs(registers[i].bytes);
        if (registers[i].kind == STEP_CONSTANT && step && (!least || step < least))
            least = step;
    }
    return least;
}
