#include "decode/instruction.h"

#include "decode/decoded.h"

#include <elf.h>

bool decoded_init(struct decoded *decoded, uint16_t machine, struct span code) {
    ZydisDecoder decoder;
    if (machine == EM_X86_64)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else if (machine == EM_386)
        ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
    else
        return false;
    return code.size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes, code.size,
                                               &decoded->instruction, decoded->operands));
}

uint8_t decoded_general_register(const struct decoded *decoded, ZydisRegister name) {
    static const uint8_t long_mode_order[] = {0, 2, 1, 3, 7, 6, 4, 5};
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
        return REGISTER_NONE;
    uint8_t number = (uint8_t)(name - ZYDIS_REGISTER_RAX);
    return decoded->instruction.stack_width == 64 && number < 8 ? long_mode_order[number] : number;
}

static uint8_t whole_register(const struct decoded *decoded, ZydisRegister name) {
    bool whole =
        ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) == decoded->instruction.stack_width;
    return whole ? decoded_general_register(decoded, name) : REGISTER_NONE;
}

static uint8_t operand_register(const struct decoded *decoded, size_t index) {
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    bool is_register = index < decoded->instruction.operand_count_visible &&
                       operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
    return is_register ? whole_register(decoded, operand->reg.value) : REGISTER_NONE;
}

static enum instruction_flow flow_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        break;
    }
    bool stops = instruction->mnemonic == ZYDIS_MNEMONIC_HLT ||
                 instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
                 instruction->mnemonic == ZYDIS_MNEMONIC_INT3;
    return stops ? FLOW_STOP : FLOW_NEXT;
}

/* Describes `mov`, `lea`, `add` or `sub` into a whole register. */
static void describe_assignment(const struct decoded *decoded, struct instruction *instruction) {
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    const ZydisDecodedOperand *from = &decoded->operands[1];
    enum instruction_move move = MOVE_ADD;
    if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) {
        if (from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            return;
        instruction->source = instruction->destination;
        instruction->displacement =
            mnemonic == ZYDIS_MNEMONIC_ADD ? from->imm.value.s : -from->imm.value.s;
    } else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        if (from->mem.index != ZYDIS_REGISTER_NONE || from->mem.segment == ZYDIS_REGISTER_FS ||
            from->mem.segment == ZYDIS_REGISTER_GS)
            return;
        instruction->source = whole_register(decoded, from->mem.base);
        instruction->displacement = from->mem.disp.value;
        move = mnemonic == ZYDIS_MNEMONIC_LEA ? MOVE_ADD : MOVE_LOAD;
    } else {
        instruction->source = operand_register(decoded, 1);
    }
    if (instruction->source != REGISTER_NONE && instruction->destination != REGISTER_NONE)
        instruction->move = move;
}

static void describe_move(const struct decoded *decoded, struct instruction *instruction) {
    instruction->destination = operand_register(decoded, 0);
    instruction->source = REGISTER_NONE;
    switch (decoded->instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFD:
    case ZYDIS_MNEMONIC_PUSHFQ:
        instruction->move = MOVE_PUSH;
        instruction->source = instruction->destination;
        instruction->destination = REGISTER_NONE;
        break;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFD:
    case ZYDIS_MNEMONIC_POPFQ:
        instruction->move = MOVE_POP;
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        instruction->move = MOVE_LEAVE;
        break;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        describe_assignment(decoded, instruction);
        break;
    default:
        break;
    }
}

/* Unoptimized code scales the index first, and has the table in the index's place. */
static void describe_indexing(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                              struct instruction *instruction) {
    instruction->indexes = true;
    instruction->index_base = decoded_general_register(
        decoded, operand->mem.scale == 1 ? operand->mem.index : operand->mem.base);
    instruction->index_displacement = (uint64_t)operand->mem.disp.value;
}

bool instruction_decode(uint16_t machine, struct span code, uint64_t address,
                        struct instruction *instruction) {
    struct decoded decoded;
    if (!decoded_init(&decoded, machine, code))
        return false;
    *instruction =
        (struct instruction){.length = decoded.instruction.length,
                             .flow = flow_of(&decoded.instruction),
                             .does_nothing = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_NOP};
    for (size_t i = 0; i < decoded.instruction.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        uint64_t *absolute = NULL;
        if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            absolute = &instruction->target;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            absolute = &instruction->data_address;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.index != ZYDIS_REGISTER_NONE &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !instruction->does_nothing)
            describe_indexing(&decoded, operand, instruction);
        if (absolute)
            ZydisCalcAbsoluteAddress(&decoded.instruction, operand, address, absolute);
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
            uint8_t number = decoded_general_register(&decoded, operand->reg.value);
            instruction->written_registers |= number < 32 ? UINT32_C(1) << number : 0;
        }
    }
    describe_move(&decoded, instruction);
    return true;
}
