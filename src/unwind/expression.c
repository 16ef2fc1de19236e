#include "unwind/expression.h"

#include "base/cursor.h"

#include <dwarf.h>

enum {
    DEPTH_LIMIT = 16,
    STEP_LIMIT = 256
};

/* Any fault sets `in.failed`. */
struct machine {
    struct cursor in;
    struct snapshot *snapshot;
    uint64_t stack[DEPTH_LIMIT];
    size_t depth;
};

static void push(struct machine *machine, uint64_t value) {
    machine->in.failed |= machine->depth == DEPTH_LIMIT;
    if (!machine->in.failed)
        machine->stack[machine->depth++] =
            machine->snapshot->abi->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct machine *machine, uint64_t below) {
    machine->in.failed |= below >= machine->depth;
    return machine->in.failed ? 0 : machine->stack[machine->depth - 1 - below];
}

static uint64_t pop(struct machine *machine) {
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->in.failed;
    return value;
}

static void push_register(struct machine *machine, uint64_t number) {
    const struct registers *registers = &machine->snapshot->registers;
    uint64_t offset = (uint64_t)cursor_sleb(&machine->in);
    if (number < ABI_REGISTER_LIMIT && registers->known >> number & 1)
        push(machine, registers->values[number] + offset);
    else
        machine->in.failed = true;
}

static uint64_t combine(struct machine *machine, uint8_t operation, uint64_t a, uint64_t b) {
    switch (operation) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_ge:
        return (int64_t)a >= (int64_t)b;
    case DW_OP_gt:
        return (int64_t)a > (int64_t)b;
    case DW_OP_le:
        return (int64_t)a <= (int64_t)b;
    case DW_OP_lt:
        return (int64_t)a < (int64_t)b;
    default:
        machine->in.failed = true;
        return 0;
    }
}

static void run_named(struct machine *machine, uint8_t operation) {
    struct cursor *in = &machine->in;
    uint64_t value = 0, other;
    switch (operation) {
    case DW_OP_nop:
        break;
    case DW_OP_constu:
        push(machine, cursor_uleb(in));
        break;
    case DW_OP_consts:
        push(machine, (uint64_t)cursor_sleb(in));
        break;
    case DW_OP_bregx:
        push_register(machine, cursor_uleb(in));
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, operation == DW_OP_over));
        break;
    case DW_OP_pick:
        push(machine, peek(machine, cursor_unsigned(in, 1)));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
        value = pop(machine);
        other = pop(machine);
        push(machine, value);
        push(machine, other);
        break;
    case DW_OP_deref:
        other = pop(machine);
        in->failed = in->failed || !stack_memory_read(&machine->snapshot->memory, other,
                                                      machine->snapshot->abi->word_size, &value);
        push(machine, value);
        break;
    case DW_OP_plus_uconst:
        value = pop(machine);
        push(machine, value + cursor_uleb(in));
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        value = (uint64_t)cursor_signed(in, 2);
        if ((operation == DW_OP_skip || pop(machine)) && !in->failed)
            *in = cursor_at(in->data, in->offset + value);
        break;
    default:
        other = pop(machine);
        value = pop(machine);
        push(machine, combine(machine, operation, value, other));
    }
}

bool expression_evaluate(struct span expression, struct snapshot *snapshot, const uint64_t *initial,
                         uint64_t *value) {
    struct machine machine = {.in = cursor_at(expression, 0), .snapshot = snapshot};
    if (initial)
        push(&machine, *initial);
    for (size_t step = 0; cursor_left(&machine.in); step++) {
        uint8_t operation = (uint8_t)cursor_unsigned(&machine.in, 1);
        machine.in.failed |= step == STEP_LIMIT;
        if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
            push(&machine, operation - DW_OP_lit0);
        } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
            push_register(&machine, operation - DW_OP_breg0);
        } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
            size_t size = (size_t)1 << (operation - DW_OP_const1u) / 2;
            bool is_signed = (operation - DW_OP_const1u) % 2;
            push(&machine, is_signed ? (uint64_t)cursor_signed(&machine.in, size)
                                     : cursor_unsigned(&machine.in, size));
        } else {
            run_named(&machine, operation);
        }
    }
    *value = pop(&machine);
    return !machine.in.failed;
}
