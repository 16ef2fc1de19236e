#include "decode/mobility.h"

#include "decode/decoded.h"

#include <elf.h>

static bool is_conditional_writer(const ZydisDecodedInstruction *instruction) {
    return instruction->meta.category == ZYDIS_CATEGORY_SHIFT ||
           instruction->meta.category == ZYDIS_CATEGORY_ROTATE ||
           instruction->meta.category == ZYDIS_CATEGORY_STRINGOP;
}

static void describe_flags(const ZydisDecodedInstruction *instruction, struct mobility *mobility) {
    const ZydisAccessedFlags *flags = instruction->cpu_flags;
    if (!flags)
        return;
    mobility->flags_read = flags->tested & MOBILITY_ALL_FLAGS;
    if (!is_conditional_writer(instruction))
        mobility->flags_replaced =
            (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & MOBILITY_ALL_FLAGS;
}

static const char *obstacle_of(const ZydisDecodedInstruction *instruction) {
    if (instruction->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)
        return "it uses the register gs, which holds the counters";
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
        return "it makes system calls of its own";
    case ZYDIS_MNEMONIC_WRFSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
        return "it changes a segment register";
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JECXZ:
    case ZYDIS_MNEMONIC_JRCXZ:
        return "it has a kind of branch that cannot be moved";
    default:
        return NULL;
    }
}

static bool number_register(ZydisRegister name, uint8_t *number) {
    *number = name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP
                  ? REGISTER_NONE
                  : (uint8_t)ZydisRegisterGetId(name);
    return *number == REGISTER_NONE || ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64;
}

static void describe_memory(const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operand, struct mobility *mobility) {
    if (operand->mem.base == ZYDIS_REGISTER_RIP)
        mobility->relative_offset = instruction->raw.disp.offset;
    else if (operand->mem.base == ZYDIS_REGISTER_EIP)
        mobility->obstacle = "it has an address of 32 bits that is relative to the code";
    ZydisInstructionCategory category = instruction->meta.category;
    mobility->scale = operand->mem.scale;
    mobility->displacement = (int32_t)operand->mem.disp.value;
    mobility->has_plain_access =
        operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->mem.segment != ZYDIS_REGISTER_FS &&
        category != ZYDIS_CATEGORY_WIDENOP && category != ZYDIS_CATEGORY_PREFETCH &&
        category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_UNCOND_BR &&
        mobility->displacement == operand->mem.disp.value &&
        number_register(operand->mem.base, &mobility->base) &&
        number_register(operand->mem.index, &mobility->index);
}

bool mobility_decode(struct span code, struct mobility *mobility) {
    struct decoded decoded;
    if (!decoded_init(&decoded, EM_X86_64, code))
        return false;
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    *mobility = (struct mobility){.condition = instruction->opcode & 0xf,
                                  .obstacle = obstacle_of(instruction)};
    describe_flags(instruction, mobility);
    for (size_t i = 0; i < instruction->operand_count_visible; i++)
        if (decoded.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            describe_memory(instruction, &decoded.operands[i], mobility);
    return true;
}
