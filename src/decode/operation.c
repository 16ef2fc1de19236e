#include "decode/operation.h"

#include "decode/decoded.h"

#include <string.h>

const char *vector_isa_name(enum vector_isa isa) {
    static const char *const names[] = {"",     "SSE", "SSE2", "SSE3",
                                        "SSE4", "AVX", "AVX2", "AVX-512"};
    return names[isa];
}

/* Mnemonics start with these, after a `v`. The first that matches counts. */
static const struct {
    enum operation_kind kind;
    const char *prefixes;
} families[] = {
    {OPERATION_GATHER, "gather pgather"},
    {OPERATION_SCATTER, "scatter pscatter"},
    {OPERATION_BROADCAST, "broadcast pbroadcast movddup"},
    {OPERATION_SHUFFLE,
     "shuf pshuf perm unpck punpck pack palignr align insert pinsr extract pextr movhlps movlhps "
     "movhp movlp movshdup movsldup pslldq psrldq compress pcompress expand pexpand"},
    {OPERATION_CONVERT, "cvt pmovsx pmovzx"},
    {OPERATION_FUSED_MULTIPLY_ADD, "fmadd fmsub fnmadd fnmsub"},
    {OPERATION_MOVE, "mov maskmov pmaskmov lddqu kmov cdqe cwde fld fst"},
    {OPERATION_ADDRESS, "lea"},
    {OPERATION_ADD, "add adc inc padd hadd phadd fadd"},
    {OPERATION_SUBTRACT, "sub sbb dec psub hsub phsub fsub"},
    {OPERATION_MULTIPLY, "mul imul pmul pmadd fmul"},
    {OPERATION_DIVIDE, "div idiv fdiv"},
    {OPERATION_SQUARE_ROOT, "sqrt fsqrt"},
    {OPERATION_MINIMUM_OR_MAXIMUM, "min max pmin pmax"},
    {OPERATION_COMPARE, "cmp pcmp comi ucomi test ptest fcom fucom"},
    {OPERATION_SELECT, "blend pblend cmov"},
    {OPERATION_LOGIC, "and or xor not pand por pxor pternlog"},
    {OPERATION_SHIFT, "shl shr sar rol ror psll psrl psra prol pror"},
};

static enum operation_kind kind_of(ZydisMnemonic mnemonic) {
    static _Thread_local uint8_t known[ZYDIS_MNEMONIC_MAX_VALUE + 1]; /* plus one */
    const char *name = ZydisMnemonicGetString(mnemonic);
    name += *name == 'v';
    for (size_t i = 0; !known[mnemonic] && i < COUNT_OF(families); i++) {
        for (const char *prefix = families[i].prefixes; *prefix; prefix += strspn(prefix, " ")) {
            size_t length = strcspn(prefix, " ");
            if (strncmp(name, prefix, length) == 0 && mnemonic != ZYDIS_MNEMONIC_LEAVE)
                known[mnemonic] = (uint8_t)(families[i].kind + 1);
            prefix += length;
        }
    }
    known[mnemonic] = MAX(known[mnemonic], OPERATION_OTHER + 1);
    return (enum operation_kind)(known[mnemonic] - 1);
}

static enum vector_isa isa_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->meta.isa_ext) {
    case ZYDIS_ISA_EXT_SSE:
        return ISA_SSE;
    case ZYDIS_ISA_EXT_SSE2:
        return ISA_SSE2;
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSSE3:
        return ISA_SSE3;
    case ZYDIS_ISA_EXT_SSE4:
        return ISA_SSE4;
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_F16C:
        return ISA_AVX;
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
    case ZYDIS_ISA_EXT_FMA:
        return ISA_AVX2;
    case ZYDIS_ISA_EXT_AVX512EVEX:
    case ZYDIS_ISA_EXT_AVX512VEX:
        return ISA_AVX512;
    default:
        return ISA_NONE;
    }
}

static uint8_t number_of(const struct decoded *decoded, ZydisRegister name) {
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM)
        return (uint8_t)(OPERAND_FIRST_VECTOR + ZydisRegisterGetId(name));
    if (class == ZYDIS_REGCLASS_MASK)
        return name == ZYDIS_REGISTER_K0 ? OPERAND_NONE
                                         : (uint8_t)(OPERAND_FIRST_MASK + ZydisRegisterGetId(name));
    return decoded_general_register(decoded, name);
}

static uint64_t set_of(uint8_t number) {
    return number == OPERAND_NONE ? 0 : UINT64_C(1) << number;
}

static void add_register(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                         struct operation *operation) {
    uint8_t number = number_of(decoded, operand->reg.value);
    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
        operation->read |= set_of(number);
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        operation->written |= set_of(number);
        operation->destination = operand == decoded->operands ? number : operation->destination;
    }
    if (set_of(number) & OPERAND_VECTOR_SET)
        operation->register_bits =
            MAX(operation->register_bits,
                ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
}

static void add_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                       struct operation *operation) {
    struct memory_operand *memory = &operation->memory;
    operation->has_memory = true;
    *memory = (struct memory_operand){.reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
                                      .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                                      .base = number_of(decoded, operand->mem.base),
                                      .index = number_of(decoded, operand->mem.index),
                                      .scale = operand->mem.scale,
                                      .size = operand->size / 8,
                                      .displacement = operand->mem.disp.value};
    memory->is_constant_address = memory->base == OPERAND_NONE && memory->index == OPERAND_NONE;
    if (operation->kind == OPERATION_ADDRESS)
        operation->read |= set_of(memory->base) | set_of(memory->index);
}

/* A scalar operation's operands may be whole registers, whose upper parts it only passes on. */
static bool is_named_scalar(const char *mnemonic) {
    size_t length = strlen(mnemonic);
    const char *name = mnemonic + (*mnemonic == 'v');
    bool ends_scalar =
        length > 2 && mnemonic[length - 2] == 's' && strchr("sdhi", mnemonic[length - 1]);
    return (ends_scalar && *name != 'p' && strncmp(name, "broadcast", 9) != 0) ||
           strcmp(name, "movd") == 0 || strcmp(name, "movq") == 0;
}

static void describe_elements(const struct decoded *decoded, struct operation *operation) {
    const ZydisDecodedOperand *typed = decoded->operands;
    for (size_t i = decoded->instruction.operand_count_visible; i-- > 0;) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            set_of(number_of(decoded, operand->reg.value)) & OPERAND_VECTOR_SET)
            typed = operand;
    }
    ZydisElementType type = typed->element_type;
    operation->is_floating =
        type >= ZYDIS_ELEMENT_TYPE_FLOAT16 && type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
    operation->element_bits = (uint8_t)MIN(typed->element_size, 128);
    operation->is_packed = operation->register_bits && !is_named_scalar(operation->mnemonic);
}

static bool gives_zero(const struct decoded *decoded, const struct operation *operation) {
    size_t count = decoded->instruction.operand_count_visible;
    if (count < 2 || operation->is_masked ||
        !(strstr(operation->mnemonic, "xor") ||
          (operation->kind == OPERATION_SUBTRACT && !operation->is_floating &&
           decoded->instruction.mnemonic != ZYDIS_MNEMONIC_SBB)))
        return false;
    const ZydisDecodedOperand *last = &decoded->operands[count - 1];
    return last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER && last[0].reg.value == last[-1].reg.value;
}

bool operation_decode(uint16_t machine, struct span code, struct operation *operation) {
    struct decoded decoded;
    if (!decoded_init(&decoded, machine, code))
        return false;
    const ZydisDecodedInstruction *instruction = &decoded.instruction;
    ZydisMnemonic mnemonic = instruction->mnemonic;
    *operation =
        (struct operation){ZydisMnemonicGetString(mnemonic), kind_of(mnemonic), isa_of(instruction),
                           .is_masked = instruction->avx.mask.mode == ZYDIS_MASK_MODE_MERGING ||
                                        instruction->avx.mask.mode == ZYDIS_MASK_MODE_ZEROING,
                           .destination = OPERAND_NONE};
    operation->is_masked |= strstr(operation->mnemonic, "maskmov") != NULL;
    operation->immediate = operation->has_immediate =
        mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC;
    for (size_t i = 0; mnemonic != ZYDIS_MNEMONIC_NOP && i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            add_register(&decoded, operand, operation);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   i < instruction->operand_count_visible) {
            add_memory(&decoded, operand, operation);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative) {
            operation->has_immediate = true;
            operation->immediate = operand->imm.value.s;
        }
    }
    if (instruction->operand_count)
        describe_elements(&decoded, operation);
    if (gives_zero(&decoded, operation)) {
        operation->kind = OPERATION_ZERO;
        operation->read = 0;
    }
    return true;
}

bool operation_is_named(const struct operation *operation, const char *prefixes) {
    const char *name = operation->mnemonic + (*operation->mnemonic == 'v');
    for (const char *prefix = prefixes; *prefix; prefix += strspn(prefix, " ")) {
        size_t length = strcspn(prefix, " ");
        if (strncmp(name, prefix, length) == 0)
            return true;
        prefix += length;
    }
    return false;
}

/* The digits of the mnemonic tell it. */
uint32_t operation_addend(const struct operation *operation) {
    return strstr(operation->mnemonic, "231") ? 0 : strstr(operation->mnemonic, "132") ? 1 : 2;
}
