#include "unwind/frame_row.h"

#include "unwind/expression.h"

#include <dwarf.h>

enum {
    REMEMBERED_LIMIT = 4,
    /* AArch64's DW_CFA_AARCH64_negate_ra_state, and its form for signatures that include the pc. */
    NEGATE_SIGNING = 0x2d,
    NEGATE_SIGNING_WITH_PC = 0x2c,
};

struct interpreter {
    const struct frame_entry *entry;
    struct cursor in;
    uint64_t address;
    struct frame_row *row;
    struct frame_row initial, remembered[REMEMBERED_LIMIT];
    size_t remembered_count;
};

/* Vector registers play no part in finding a caller. */
static void set_register(struct interpreter *state, uint64_t number, struct recovery recovery) {
    if (number < ABI_REGISTER_LIMIT)
        state->row->registers[number] = recovery;
}

static void restore_register(struct interpreter *state, uint64_t number) {
    if (number < ABI_REGISTER_LIMIT)
        state->row->registers[number] = state->initial.registers[number];
}

static int64_t read_factored(struct interpreter *state, bool is_signed) {
    uint64_t value = is_signed ? (uint64_t)cursor_sleb(&state->in) : cursor_uleb(&state->in);
    return (int64_t)(value * (uint64_t)state->entry->data_alignment);
}

/* The instructions whose first operand is the register that they describe. */
static void describe_register(struct interpreter *state, uint8_t operation) {
    uint64_t number = cursor_uleb(&state->in);
    struct recovery recovery = {RECOVER_UNCHANGED};
    switch (operation) {
    case DW_CFA_restore_extended:
        restore_register(state, number);
        return;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        recovery.kind = RECOVER_AT_OFFSET;
        recovery.offset = read_factored(state, operation == DW_CFA_offset_extended_sf);
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        recovery.kind = RECOVER_OFFSET;
        recovery.offset = read_factored(state, operation == DW_CFA_val_offset_sf);
        break;
    case DW_CFA_register:
        recovery = (struct recovery){RECOVER_REGISTER, (uint32_t)cursor_uleb(&state->in)};
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        recovery.kind = operation == DW_CFA_expression ? RECOVER_AT_EXPRESSION : RECOVER_EXPRESSION;
        recovery.expression = cursor_span(&state->in);
        break;
    case DW_CFA_undefined:
        recovery.kind = RECOVER_UNDEFINED;
        break;
    case DW_CFA_same_value:
        break;
    default:
        state->in.failed = true;
    }
    set_register(state, number, recovery);
}

static void run_extended(struct interpreter *state, uint8_t operation) {
    struct cursor *in = &state->in;
    struct recovery *cfa = &state->row->cfa;
    switch (operation) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        state->address += state->entry->code_alignment *
                          cursor_unsigned(in, (size_t)1 << (operation - DW_CFA_advance_loc1));
        break;
    case DW_CFA_remember_state:
        in->failed |= state->remembered_count == REMEMBERED_LIMIT;
        if (!in->failed)
            state->remembered[state->remembered_count++] = *state->row;
        break;
    case DW_CFA_restore_state:
        in->failed |= state->remembered_count == 0;
        if (!in->failed)
            *state->row = state->remembered[--state->remembered_count];
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
        cfa->kind = RECOVER_REGISTER;
        cfa->source = (uint32_t)cursor_uleb(in);
        if (operation == DW_CFA_def_cfa)
            cfa->offset = (int64_t)cursor_uleb(in);
        else if (operation == DW_CFA_def_cfa_sf)
            cfa->offset = read_factored(state, true);
        break;
    case DW_CFA_def_cfa_offset:
        cfa->offset = (int64_t)cursor_uleb(in);
        break;
    case DW_CFA_def_cfa_offset_sf:
        cfa->offset = read_factored(state, true);
        break;
    case DW_CFA_def_cfa_expression:
        cfa->kind = RECOVER_EXPRESSION;
        cfa->expression = cursor_span(in);
        break;
    case NEGATE_SIGNING:
    case NEGATE_SIGNING_WITH_PC:
        /* The state is not kept: stripping leaves an address that was not signed as it is. */
        in->failed |= !ABI_LINK_REGISTER;
        break;
    case DW_CFA_GNU_args_size:
        cursor_uleb(in);
        break;
    default:
        describe_register(state, operation);
    }
}

static bool run(struct interpreter *state, struct span instructions, uint64_t until_address) {
    state->in = cursor_at(instructions, 0);
    while (cursor_left(&state->in) && state->address <= until_address) {
        uint8_t operation = instructions.bytes[state->in.offset++], operand = operation & 0x3f;
        switch (operation & 0xc0) {
        case DW_CFA_advance_loc:
            state->address += operand * state->entry->code_alignment;
            break;
        case DW_CFA_offset:
            set_register(state, operand,
                         (struct recovery){RECOVER_AT_OFFSET, 0, read_factored(state, false)});
            break;
        case DW_CFA_restore:
            restore_register(state, operand);
            break;
        default:
            run_extended(state, operation);
        }
    }
    return !state->in.failed;
}

bool frame_row_compute(const struct frame_entry *entry, uint64_t address, struct frame_row *row) {
    *row = (struct frame_row){.signal_frame = entry->signal_frame};
    /* Not zeroed whole: `remembered` is large, and this runs for every new address. */
    struct interpreter state;
    state.entry = entry;
    state.address = entry->begin_address;
    state.row = row;
    state.initial = *row;
    state.remembered_count = 0;
    if (!run(&state, entry->initial_instructions, address))
        return false;
    state.initial = *row;
    return run(&state, entry->instructions, address) && row->cfa.kind != RECOVER_UNCHANGED;
}

bool frame_row_place_return(struct frame_row *row, const struct abi *abi, uint32_t column) {
    if (!ABI_LINK_REGISTER || column >= abi->program_counter)
        return column == abi->program_counter;
    struct recovery *source = &row->registers[column];
    row->registers[abi->program_counter] =
        source->kind == RECOVER_UNCHANGED ? (struct recovery){RECOVER_REGISTER, column} : *source;
    *source = (struct recovery){RECOVER_UNCHANGED};
    return true;
}

static bool recover(const struct recovery *recovery, struct snapshot *snapshot, const uint64_t *cfa,
                    uint64_t *value) {
    switch (recovery->kind) {
    case RECOVER_REGISTER:
        if (recovery->source >= ABI_REGISTER_LIMIT ||
            !(snapshot->registers.known >> recovery->source & 1))
            return false;
        *value = snapshot->registers.values[recovery->source] + (uint64_t)recovery->offset;
        return true;
    case RECOVER_OFFSET:
    case RECOVER_AT_OFFSET:
        *value = (cfa ? *cfa : 0) + (uint64_t)recovery->offset;
        return cfa;
    case RECOVER_EXPRESSION:
    case RECOVER_AT_EXPRESSION:
        return expression_evaluate(recovery->expression, snapshot, cfa, value);
    default:
        return false;
    }
}

bool frame_row_apply(const struct frame_row *row, struct snapshot *snapshot) {
    const struct abi *abi = snapshot->abi;
    struct registers caller = snapshot->registers;
    uint64_t cfa, stack_pointer = caller.values[abi->stack_pointer];
    if (!recover(&row->cfa, snapshot, NULL, &cfa))
        return false;
    caller.values[abi->stack_pointer] = cfa;
    caller.known = (caller.known & abi->callee_saved) | REGISTER_BIT(abi->stack_pointer);
    for (uint32_t number = 0; number <= abi->program_counter; number++) {
        const struct recovery *recovery = &row->registers[number];
        uint64_t value = 0;
        if (recovery->kind == RECOVER_UNCHANGED)
            continue;
        bool known = recover(recovery, snapshot, &cfa, &value);
        if (known &&
            (recovery->kind == RECOVER_AT_OFFSET || recovery->kind == RECOVER_AT_EXPRESSION)) {
            if (frame_slot_was_popped(value, stack_pointer) && number != abi->program_counter)
                continue;
            known = stack_memory_read(&snapshot->memory, value, abi->word_size, &value);
        }
        caller.values[number] = value;
        caller.known = (caller.known & ~(REGISTER_BIT(number))) | (register_set)known << number;
    }
    snapshot->registers = caller;
    return caller.known >> abi->program_counter & caller.known >> abi->stack_pointer & 1;
}
