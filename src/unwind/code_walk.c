/* Each register's value is tracked in terms of the registers at the start. Every path from one
 * instruction to a return leaves the stack the same, so the first path that gets there will do. A
 * call may never return, so paths through one are tried last. */
#include "unwind/code_walk.h"

#include "base/map.h"
#include "decode/instruction.h"

enum {
    STEP_LIMIT = 30000,
    PUSH_LIMIT = 12,
    SKIP_LIMIT = 4096,
    LONGEST_CALL = 8
};

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,
    VALUE_LOADED
};

/* The sum of a starting register and an offset, or the word that is stored at that sum. */
struct value {
    uint8_t kind, base;
    int32_t offset;
};

struct path {
    uint64_t address;
    struct value registers[ABI_REGISTER_LIMIT];
    struct {
        struct value slot, content;
    } pushed[PUSH_LIMIT];
    size_t pushed_count;
};

struct walk {
    const struct walkable_code *code;
    struct map visited;
    VECTOR(struct path) branches, after_calls;
};

static bool decode_at(const struct walkable_code *code, uint64_t address,
                      struct instruction *instruction) {
    return instruction_decode(code->abi->machine, elf_image_bytes_at(code->image, address), address,
                              instruction);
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

static void forget(struct path *path, uint32_t registers) {
    for (size_t number = 0; number < ABI_REGISTER_LIMIT; number++)
        if (registers >> number & 1)
            path->registers[number].kind = VALUE_UNKNOWN;
}

static void execute(const struct abi *abi, const struct instruction *instruction,
                    struct path *path) {
    struct value *stack = &path->registers[abi->stack_pointer];
    struct value result = add(value_of(path, instruction->source), instruction->displacement);
    uint8_t destination = instruction->destination;
    switch (instruction->move) {
    case MOVE_NONE:
        forget(path, instruction->written_registers);
        return;
    case MOVE_PUSH:
        *stack = add(*stack, -abi->word_size);
        if (path->pushed_count == PUSH_LIMIT) {
            stack->kind = VALUE_UNKNOWN;
        } else if (stack->kind == VALUE_SUM) {
            path->pushed[path->pushed_count].slot = *stack;
            path->pushed[path->pushed_count++].content = result;
        }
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

/* The path stands at a return or a tail call, with the return address on top of the stack. */
static bool conclude(const struct abi *abi, const struct path *path, struct frame_row *row) {
    struct value stack = path->registers[abi->stack_pointer], top = load(path, stack);
    if (top.kind != VALUE_LOADED || top.base != stack.base || top.offset != stack.offset)
        return false;
    int64_t cfa_offset = (int64_t)stack.offset + abi->word_size;
    *row = (struct frame_row){.cfa = {RECOVER_REGISTER, stack.base, cfa_offset}};
    row->registers[abi->program_counter] = (struct recovery){RECOVER_AT_OFFSET, 0, -abi->word_size};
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

static bool is_in_plt(const struct elf_image *image, uint64_t address) {
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct elf_section section = elf_image_section(image, names[i]);
        if (address - section.address < section.data.size)
            return true;
    }
    return false;
}

enum step {
    STEP_ON,
    STEP_DEAD_END,
    STEP_LEAVES
};

static enum step take_jump(struct walk *walk, const struct instruction *instruction,
                           struct path *path) {
    struct frame_entry entry;
    if (!instruction->target)
        /* Through a register, it may be a switch. */
        return instruction->data_address || is_in_plt(walk->code->image, path->address - 1)
                   ? STEP_LEAVES
                   : STEP_DEAD_END;
    path->address = instruction->target;
    if (!frame_index_find(walk->code->frames, path->address, &entry))
        return STEP_ON;
    return entry.begin_address == path->address ? STEP_LEAVES : STEP_DEAD_END;
}

/* Another function may follow a call that does not return. */
static bool continues_after_call(const struct walkable_code *code, uint64_t address) {
    struct frame_entry entry;
    return !frame_index_find(code->frames, address, &entry);
}

static enum step take_step(struct walk *walk, struct path *path) {
    const struct abi *abi = walk->code->abi;
    struct instruction instruction;
    uint32_t fresh = (uint32_t)walk->visited.count + 1;
    if (map_intern(&walk->visited, path->address, fresh) != fresh ||
        !decode_at(walk->code, path->address, &instruction))
        return STEP_DEAD_END;
    path->address += instruction.length;
    switch (instruction.flow) {
    case FLOW_NEXT:
        execute(abi, &instruction, path);
        return STEP_ON;
    case FLOW_BRANCH: {
        /* The farther address is mostly the nearer to the end. */
        struct path other = *path;
        other.address = MIN(path->address, instruction.target);
        path->address = MAX(path->address, instruction.target);
        vector_push(&walk->branches, other);
        return STEP_ON;
    }
    case FLOW_JUMP:
        return take_jump(walk, &instruction, path);
    case FLOW_CALL:
        forget(path, ~(abi->callee_saved | UINT32_C(1) << abi->stack_pointer));
        /* So 32-bit code finds its own address, and a retpoline jumps. */
        if (instruction.target == path->address ||
            is_in_plt(walk->code->image, path->address - 1)) {
            execute(abi, &(struct instruction){.move = MOVE_PUSH, .source = REGISTER_NONE}, path);
            path->address = instruction.target;
            return STEP_ON;
        }
        if (continues_after_call(walk->code, path->address))
            vector_push(&walk->after_calls, *path);
        return STEP_DEAD_END;
    case FLOW_RETURN:
        if (is_in_plt(walk->code->image, path->address - 1))
            execute(abi, &(struct instruction){.move = MOVE_POP, .destination = REGISTER_NONE},
                    path);
        return STEP_LEAVES;
    default:
        return STEP_DEAD_END;
    }
}

static bool explore(struct walk *walk, struct path path, struct frame_row *row) {
    while (walk->visited.count < STEP_LIMIT) {
        enum step step = take_step(walk, &path);
        if (step == STEP_ON)
            continue;
        if (step == STEP_LEAVES && conclude(walk->code->abi, &path, row))
            return true;
        if (walk->branches.count)
            path = walk->branches.items[--walk->branches.count];
        else if (walk->after_calls.count)
            path = walk->after_calls.items[--walk->after_calls.count];
        else
            break;
    }
    return false;
}

bool code_walk(const struct walkable_code *code, uint64_t address, struct frame_row *row) {
    struct walk walk = {.code = code};
    struct path path = {.address = address};
    for (uint8_t number = 0; number < code->abi->program_counter; number++)
        path.registers[number] = (struct value){VALUE_SUM, number, 0};
    bool found = explore(&walk, path, row);
    map_deinit(&walk.visited);
    vector_deinit(&walk.branches);
    vector_deinit(&walk.after_calls);
    return found;
}

uint64_t code_walk_skip_plain(const struct walkable_code *code, uint64_t address) {
    const struct abi *abi = code->abi;
    uint32_t pointers = UINT32_C(1) << abi->stack_pointer | UINT32_C(1) << abi->frame_pointer;
    struct instruction instruction;
    for (size_t i = 0; i < SKIP_LIMIT && decode_at(code, address, &instruction); i++) {
        bool reads_stack = instruction.source < 32 && pointers >> instruction.source & 1;
        if (instruction.flow != FLOW_NEXT || instruction.written_registers & pointers ||
            reads_stack)
            break;
        address += instruction.length;
    }
    return address;
}

bool code_follows_call(const struct walkable_code *code, uint64_t address) {
    struct span direct = elf_image_bytes_at(code->image, address - 5);
    if (direct.size >= 5 && direct.bytes[0] == 0xe8)
        return true;
    for (uint64_t length = 2; length <= LONGEST_CALL; length++) {
        struct instruction instruction;
        if (decode_at(code, address - length, &instruction) && instruction.flow == FLOW_CALL &&
            instruction.length == length)
            return true;
    }
    return false;
}
