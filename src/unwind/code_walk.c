/* Every path from one instruction to a return leaves the stack the same, so the first path that
 * gets there will do. A call may never return, so paths through one are tried last. */
#include "unwind/code_walk.h"

#include "base/map.h"

enum {
    STEP_LIMIT = 30000,
    SKIP_LIMIT = 4096,
    LONGEST_CALL = 8
};

struct walk {
    const struct walkable_code *code;
    struct map visited;
    VECTOR(struct path) branches, after_calls;
};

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
    /* The dynamic linker pops the 16 bytes that its stub pushes, five instructions before here. */
    if (ABI_LINK_REGISTER &&
        aarch64_is_binding_push(elf_image_bytes_at(walk->code->image, path->address - 20)))
        path->registers[walk->code->abi->stack_pointer].offset += 16;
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
    struct decoding decoding;
    uint32_t fresh = (uint32_t)walk->visited.count + 1;
    if (map_intern(&walk->visited, path->address, fresh) != fresh ||
        !code_decode(walk->code, path->address, &decoding))
        return STEP_DEAD_END;
    const struct instruction instruction = decoding.parts[0];
    path->address += instruction.length;
    switch (instruction.flow) {
    case FLOW_NEXT:
        code_path_run(abi, &decoding, path);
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
        code_path_forget(path, ~(abi->callee_saved | REGISTER_BIT(abi->stack_pointer)));
        /* So 32-bit code finds its own address, and a retpoline jumps. */
        if (!ABI_LINK_REGISTER && (instruction.target == path->address ||
                                   is_in_plt(walk->code->image, path->address - 1))) {
            code_path_execute(
                abi, &(struct instruction){.move = MOVE_PUSH, .source = REGISTER_NONE}, path);
            path->address = instruction.target;
            return STEP_ON;
        }
        if (continues_after_call(walk->code, path->address))
            vector_push(&walk->after_calls, *path);
        return STEP_DEAD_END;
    case FLOW_RETURN:
        if (is_in_plt(walk->code->image, path->address - 1))
            code_path_execute(
                abi, &(struct instruction){.move = MOVE_POP, .destination = REGISTER_NONE}, path);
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
        if (step == STEP_LEAVES && code_path_conclude(walk->code->abi, &path, row))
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
    bool found = explore(&walk, code_path_begin(code->abi, address), row);
    map_deinit(&walk.visited);
    vector_deinit(&walk.branches);
    vector_deinit(&walk.after_calls);
    return found;
}

static bool is_plain(const struct abi *abi, const struct decoding *decoding) {
    register_set pointers = REGISTER_BIT(abi->stack_pointer) | REGISTER_BIT(abi->frame_pointer) |
                            (ABI_LINK_REGISTER ? REGISTER_BIT(ABI_LINK_REGISTER) : 0);
    for (size_t i = 0; i < decoding->count; i++) {
        const struct instruction *part = &decoding->parts[i];
        bool reads_stack = part->source < 32 && pointers >> part->source & 1;
        bool saves = part->move == MOVE_STORE && part->destination == abi->stack_pointer;
        if (part->flow != FLOW_NEXT || part->written_registers & pointers || reads_stack || saves)
            return false;
    }
    return true;
}

uint64_t code_walk_skip_plain(const struct walkable_code *code, uint64_t address) {
    struct decoding decoding;
    for (size_t i = 0;
         i < SKIP_LIMIT && code_decode(code, address, &decoding) && is_plain(code->abi, &decoding);
         i++)
        address += decoding.parts[0].length;
    return address;
}

bool code_follows_call(const struct walkable_code *code, uint64_t address) {
    struct span direct = elf_image_bytes_at(code->image, address - 5);
    if (code->abi->machine != EM_AARCH64 && direct.size >= 5 && direct.bytes[0] == 0xe8)
        return true;
    for (uint64_t length = 2; length <= LONGEST_CALL; length++) {
        struct decoding decoding;
        if (code_decode(code, address - length, &decoding) && decoding.parts[0].flow == FLOW_CALL &&
            decoding.parts[0].length == length)
            return true;
    }
    return false;
}
