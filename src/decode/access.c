#include "decode/access.h"

#include "decode/decoded.h"
#include "decode/operation.h"

static struct address_form form_of(const struct decoded *decoded,
                                   const ZydisDecodedOperand *operand, uint64_t address) {
    struct address_form form = {.base = decoded_general_register(decoded, operand->mem.base),
                                .index = decoded_general_register(decoded, operand->mem.index),
                                .scale = operand->mem.scale,
                                .is_relative = operand->mem.base == ZYDIS_REGISTER_RIP,
                                .is_partial = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB,
                                .displacement = operand->mem.disp.value};
    if (form.is_relative)
        form.displacement += (int64_t)(address + decoded->instruction.length);
    return form;
}

/* Of two operands, as a string instruction has, the first counts: it is the destination. */
static void describe_place(const struct decoded *decoded, uint64_t address, struct access *access) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    bool is_string = instruction->meta.category == ZYDIS_CATEGORY_STRINGOP;
    size_t count = is_string ? instruction->operand_count : instruction->operand_count_visible;
    access->repeats =
        is_string && instruction->attributes &
                         (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    if (instruction->meta.category == ZYDIS_CATEGORY_PUSH ||
        instruction->meta.category == ZYDIS_CATEGORY_POP)
        access->place = PLACE_STACK;
    for (size_t i = 0; i < count && instruction->mnemonic != ZYDIS_MNEMONIC_NOP; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        bool is_local =
            operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
        access->place = is_local ? PLACE_THREAD_LOCAL : PLACE_OPERAND;
        access->operand = form_of(decoded, operand, address);
        return;
    }
}

static uint8_t whole_operand(const struct decoded *decoded, size_t index) {
    const ZydisDecodedOperand *operand = &decoded->operands[index];
    bool is_whole = index < decoded->instruction.operand_count_visible &&
                    operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                    operand->size == decoded->instruction.stack_width;
    return is_whole ? decoded_general_register(decoded, operand->reg.value) : REGISTER_NONE;
}

static void describe_sum(const struct decoded *decoded, const struct operation *operation,
                         uint64_t address, struct access *access) {
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    uint8_t destination = whole_operand(decoded, 0), source = whole_operand(decoded, 1);
    bool adds = mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_INC;
    bool subtracts = mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_DEC;
    struct address_form sum = {destination, REGISTER_NONE, 1};
    if (destination == REGISTER_NONE)
        return;
    if (mnemonic == ZYDIS_MNEMONIC_LEA) {
        sum = form_of(decoded, &decoded->operands[1], address);
    } else if ((adds || subtracts) && operation->has_immediate) {
        sum.displacement = adds ? operation->immediate : -operation->immediate;
    } else if (adds) {
        sum.index = source;
        sum.is_partial = source == REGISTER_NONE;
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV && source != REGISTER_NONE) {
        sum.base = source;
    } else {
        access->loads_pointer = mnemonic == ZYDIS_MNEMONIC_MOV && access->place == PLACE_OPERAND &&
                                access->operand.base == destination &&
                                access->operand.index == REGISTER_NONE;
        return;
    }
    access->summed = destination;
    access->sum = sum;
}

static enum access_pace pace_of(const struct decoded *decoded, const struct operation *operation) {
    switch (operation->kind) {
    case OPERATION_DIVIDE:
    case OPERATION_SQUARE_ROOT:
        return PACE_SLOW;
    case OPERATION_MOVE:
    case OPERATION_ZERO:
        return PACE_QUICK;
    case OPERATION_MULTIPLY:
        return PACE_MODERATE;
    case OPERATION_OTHER:
        break;
    default:
        return operation->register_bits || operation->is_floating ? PACE_MODERATE : PACE_QUICK;
    }
    ZydisInstructionCategory category = decoded->instruction.meta.category;
    bool is_quick = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
                    category == ZYDIS_CATEGORY_SETCC || category == ZYDIS_CATEGORY_BINARY ||
                    decoded->instruction.mnemonic == ZYDIS_MNEMONIC_NOP;
    return is_quick ? PACE_QUICK : PACE_SLOW;
}

bool access_decode(uint16_t machine, struct span code, uint64_t address, struct access *access) {
    struct decoded decoded;
    struct instruction instruction;
    struct operation operation;
    if (!decoded_init(&decoded, machine, code) ||
        !instruction_decode(machine, code, address, &instruction) ||
        !operation_decode(machine, code, &operation))
        return false;
    ZydisInstructionCategory category = decoded.instruction.meta.category;
    *access = (struct access){.length = instruction.length,
                              .flow = instruction.flow,
                              .target = instruction.target,
                              .pace = pace_of(&decoded, &operation),
                              .enters_kernel = category == ZYDIS_CATEGORY_SYSCALL ||
                                               category == ZYDIS_CATEGORY_INTERRUPT,
                              .read = operation.read,
                              .written = operation.written,
                              .summed = REGISTER_NONE};
    describe_place(&decoded, address, access);
    describe_sum(&decoded, &operation, address, access);
    return true;
}
