#include "unwind/code_path.h"

bool code_decode(const struct walkable_code *code, uint64_t address, struct decoding *decoding) {
    struct span bytes = elf_image_bytes_at(code->image, address);
    decoding->count = code->abi->machine == EM_AARCH64
                          ? aarch64_decode(bytes, address, decoding->parts)
                          : instruction_decode(code->abi->machine, bytes, address, decoding->parts);
    return decoding->count;
}

struct path code_path_begin(const struct abi *abi, uint64_t address) {
    struct path path = {.address = address};
    for (uint8_t number = 0; number < abi->program_counter; number++)
        path.registers[number] = (struct value){VALUE_SUM, number, 0};
    return path;
}

static struct value add(struct value value, int64_t offset) {
    offset += value.offset;
    if (value.kind == VALUE_SUM && offset == (int32_t)offset)
        return (struct value){VALUE_SUM, value.base, (int32_t)offset};
    return offset == value.offset ? value : (struct value){VALUE_UNKNOWN};
}

static struct value load(const struct path *path, struct value slot) {
    if (slot.kind != VALUE_SUM)
        return (struct value){VALUE_UNKNOWN};
    for (size_t i = path->pushed_count; i-- > 0;)
        if (path->pushed[i].slot.base == slot.base && path->pushed[i].slot.offset == slot.offset)
            return path->pushed[i].content;
    return (struct value){VALUE_LOADED, slot.base, slot.offset};
}

static struct value value_of(const struct path *path, uint8_t number) {
    return number < ABI_REGISTER_LIMIT ? path->registers[number] : (struct value){VALUE_UNKNOWN};
}

void code_path_forget(struct path *path, register_set registers) {
    for (size_t number = 0; number < ABI_REGISTER_LIMIT; number++)
        if (registers >> number & 1)
            path->registers[number].kind = VALUE_UNKNOWN;
}

/* False if there is no room to note it. */
static bool store(struct path *path, struct value slot, struct value content) {
    if (path->pushed_count == PATH_PUSH_LIMIT)
        return false;
    if (slot.kind == VALUE_SUM) {
        path->pushed[path->pushed_count].slot = slot;
        path->pushed[path->pushed_count++].content = content;
    }
    return true;
}

void code_path_execute(const struct abi *abi, const struct instruction *instruction,
                       struct path *path) {
    struct value *stack = &path->registers[abi->stack_pointer];
    struct value result = add(value_of(path, instruction->source), instruction->displacement);
    uint8_t destination = instruction->destination;
    switch (instruction->move) {
    case MOVE_NONE:
        code_path_forget(path, instruction->written_registers);
        return;
    case MOVE_PUSH:
        *stack = add(*stack, -abi->word_size);
        if (!store(path, *stack, result))
            stack->kind = VALUE_UNKNOWN;
        return;
    case MOVE_STORE:
        /* Only the stack's slots matter, and only for the registers that the caller needs. */
        if (destination == abi->stack_pointer &&
            (abi->callee_saved | REGISTER_BIT(ABI_LINK_REGISTER)) >> instruction->source & 1 &&
            !store(path, add(*stack, instruction->displacement),
                   value_of(path, instruction->source)))
            stack->kind = VALUE_UNKNOWN;
        return;
    case MOVE_LEAVE:
        *stack = path->registers[abi->frame_pointer];
        destination = abi->frame_pointer;
        __attribute__((fallthrough));
    case MOVE_POP:
        result = load(path, *stack);
        *stack = add(*stack, abi->word_size);
        break;
    case MOVE_LOAD:
        result = load(path, result);
        break;
    case MOVE_ADD:
        break;
    }
    if (destination < ABI_REGISTER_LIMIT)
        path->registers[destination] = result;
}

void code_path_run(const struct abi *abi, const struct decoding *decoding, struct path *path) {
    for (size_t i = 0; i < decoding->count; i++)
        code_path_execute(abi, &decoding->parts[i], path);
}

static bool conclude_pushed(const struct abi *abi, const struct path *path, struct frame_row *row) {
    struct value stack = path->registers[abi->stack_pointer], top = load(path, stack);
    *row = (struct frame_row){
        .cfa = {RECOVER_REGISTER, stack.base, (int64_t)stack.offset + abi->word_size}};
    row->registers[abi->program_counter] = (struct recovery){RECOVER_AT_OFFSET, 0, -abi->word_size};
    return top.kind == VALUE_LOADED && top.base == stack.base && top.offset == stack.offset;
}

static bool conclude_linked(const struct abi *abi, const struct path *path, struct frame_row *row) {
    struct value stack = path->registers[abi->stack_pointer];
    struct value link = path->registers[ABI_LINK_REGISTER];
    *row = (struct frame_row){.cfa = {RECOVER_REGISTER, stack.base, stack.offset}};
    row->registers[abi->program_counter] =
        link.kind == VALUE_SUM
            ? (struct recovery){RECOVER_REGISTER, link.base, link.offset}
            : (struct recovery){RECOVER_AT_OFFSET, 0, (int64_t)link.offset - stack.offset};
    return stack.kind == VALUE_SUM &&
           (link.kind == VALUE_SUM || (link.kind == VALUE_LOADED && link.base == stack.base));
}

bool code_path_conclude(const struct abi *abi, const struct path *path, struct frame_row *row) {
    if (!(ABI_LINK_REGISTER ? conclude_linked(abi, path, row) : conclude_pushed(abi, path, row)))
        return false;
    struct value stack = path->registers[abi->stack_pointer];
    int64_t cfa_offset = row->cfa.offset;
    for (uint32_t number = 0; number < abi->program_counter; number++) {
        struct value value = path->registers[number];
        struct recovery recovery = {RECOVER_UNDEFINED};
        if (value.kind == VALUE_LOADED && value.base == stack.base)
            recovery = (struct recovery){RECOVER_AT_OFFSET, 0, value.offset - cfa_offset};
        else if (value.kind == VALUE_SUM && value.base == number && !value.offset)
            recovery.kind = RECOVER_UNCHANGED;
        else if (value.kind == VALUE_SUM)
            recovery = (struct recovery){RECOVER_REGISTER, value.base, value.offset};
        if (abi->callee_saved >> number & 1)
            row->registers[number] = recovery;
    }
    return true;
}
