#include "decode/data_flow.h"

#include "decode/decoded.h"

#include <string.h>

enum {
    STACK_POINTER = 7
};

static uint8_t place_of(const struct decoded *decoded, ZydisRegister name) {
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (uint8_t)(OPERAND_FIRST_VECTOR + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_MASK:
        return (uint8_t)(OPERAND_FIRST_MASK + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_X87:
        return DATA_X87;
    default: {
        uint8_t number = decoded_general_register(decoded, name);
        return number == STACK_POINTER ? OPERAND_NONE : number;
    }
    }
}

static uint64_t set_of(uint8_t place) {
    return place == OPERAND_NONE ? 0 : UINT64_C(1) << place;
}

static void add_input(struct data_flow *flow, uint8_t place, int8_t weight) {
    if (place != OPERAND_NONE && flow->input_count < DATA_INPUT_LIMIT)
        flow->inputs[flow->input_count++] = (struct data_input){place, weight};
}

/* A truth table of three inputs, such as that of `a ^ (b & c)`, may join one of them to the rest.
 */
static enum combination combination_of_table(uint8_t table) {
    static const uint8_t rows_without[] = {0x0f, 0x33, 0x55};
    for (unsigned i = 0; i < COUNT_OF(rows_without); i++) {
        unsigned all = rows_without[i], without = table & all, with = table >> (4 >> i) & all;
        if ((with ^ without) == all)
            return COMBINE_XOR;
        if (with == all)
            return COMBINE_OR;
        if (!without)
            return COMBINE_AND;
    }
    return COMBINE_SELECT;
}

/* Floating-point code chooses with `and` and `or`, and negates with `xor`. */
static enum combination combination_of_logic(const struct operation *operation) {
    if (operation_is_named(operation, "pternlog"))
        return combination_of_table((uint8_t)operation->immediate);
    if (operation->is_floating && operation_is_named(operation, "and or"))
        return COMBINE_SELECT;
    if (operation->is_floating || operation_is_named(operation, "not"))
        return COMBINE_OTHER;
    if (operation_is_named(operation, "and pand"))
        return COMBINE_AND;
    return operation_is_named(operation, "or por") ? COMBINE_OR : COMBINE_XOR;
}

static enum combination combination_of(const struct operation *operation) {
    switch (operation->kind) {
    case OPERATION_MOVE:
    case OPERATION_ZERO:
    case OPERATION_BROADCAST:
    case OPERATION_GATHER:
    case OPERATION_SCATTER:
        return COMBINE_COPY;
    case OPERATION_ADDRESS:
    case OPERATION_ADD:
    case OPERATION_SUBTRACT:
    case OPERATION_FUSED_MULTIPLY_ADD:
        return COMBINE_ADD;
    case OPERATION_MULTIPLY:
        return COMBINE_MULTIPLY;
    case OPERATION_MINIMUM_OR_MAXIMUM:
        return operation_is_named(operation, "min pmin") ? COMBINE_MINIMUM : COMBINE_MAXIMUM;
    case OPERATION_COMPARE:
        return COMBINE_COMPARE;
    case OPERATION_SELECT:
        return COMBINE_SELECT;
    case OPERATION_LOGIC:
        return combination_of_logic(operation);
    case OPERATION_SHUFFLE:
        return COMBINE_SHUFFLE;
    case OPERATION_CONVERT:
        return COMBINE_CONVERT;
    default:
        if (operation_is_named(operation, "xchg"))
            return COMBINE_SWAP;
        if (operation_is_named(operation, "pdp"))
            return COMBINE_ADD;
        return operation_is_named(operation, "xadd") ? COMBINE_ADD : COMBINE_OTHER;
    }
}

static void add_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                       struct data_flow *flow) {
    uint8_t base = place_of(decoded, operand->mem.base);
    uint8_t index = place_of(decoded, operand->mem.index);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
        add_input(flow, base, 1);
        add_input(flow, index, (int8_t)operand->mem.scale);
        flow->constant = operand->mem.disp.value;
        return;
    }
    flow->address_registers = set_of(base) | set_of(index);
    flow->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    flow->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    flow->is_thread_local = operand->mem.segment == ZYDIS_REGISTER_FS;
    flow->has_lane_addresses = operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    if (flow->loads)
        add_input(flow, DATA_MEMORY, 1);
}

static void add_operands(const struct decoded *decoded, const struct operation *operation,
                         struct data_flow *flow) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    bool keeps_lanes = operation->is_masked && !operation->memory.writes &&
                       !(decoded->operands->actions & ZYDIS_OPERAND_ACTION_READ &&
                         (operation->kind == OPERATION_FUSED_MULTIPLY_ADD));
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && i < instruction->operand_count_visible)
            add_memory(decoded, operand, flow);
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            operand->encoding == ZYDIS_OPERAND_ENCODING_MASK)
            continue;
        uint8_t place = place_of(decoded, operand->reg.value);
        if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE) &&
            !(keeps_lanes && !i))
            add_input(flow, place, 1);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            flow->outputs |= set_of(place);
    }
}

static bool has_one_source(const struct operation *operation) {
    return operation->kind == OPERATION_MOVE || operation->kind == OPERATION_CONVERT ||
           operation->kind == OPERATION_SQUARE_ROOT || operation->kind == OPERATION_GATHER ||
           operation_is_named(operation, "round rndscale rcp rsqrt movhlps bsf bsr") ||
           (operation_is_named(operation, "movlp") && operation->memory.reads);
}

/* Such as `pcmpeqd %xmm0,%xmm0` and `or $-1,%eax`, whose result is the same for any input. */
static bool ignores_inputs(const struct operation *operation, const struct data_flow *flow) {
    bool are_same = flow->input_count >= 2 && flow->inputs[0].place == flow->inputs[1].place;
    if (operation->kind == OPERATION_ZERO)
        return true;
    if (operation_is_named(operation, "or pternlog") && operation->has_immediate)
        return operation->immediate == -1 || (operation->is_packed && operation->immediate == 255);
    return are_same && operation_is_named(operation, "pcmpeq kxnor sbb");
}

static void weigh_inputs(const struct operation *operation, struct data_flow *flow) {
    if (operation->kind == OPERATION_FUSED_MULTIPLY_ADD) {
        uint32_t addend = operation_addend(operation);
        int8_t sign = strstr(operation->mnemonic, "sub") ? -1 : 1;
        for (uint32_t i = 0; i < flow->input_count; i++)
            flow->inputs[i].weight = (int8_t)(i == addend ? sign : 0);
    } else if (operation->kind == OPERATION_SUBTRACT && operation->has_immediate) {
        flow->constant = (int64_t)(0 - (uint64_t)flow->constant);
    } else if (operation->kind == OPERATION_SUBTRACT && flow->input_count == 2) {
        flow->inputs[1].weight = -1;
    }
}

static void add_flags(const struct decoded *decoded, const struct operation *operation,
                      struct data_flow *flow) {
    const ZydisAccessedFlags *flags = decoded->instruction.cpu_flags;
    ZydisAccessedFlagsMask tested = flags ? flags->tested & ~ZYDIS_CPUFLAG_DF : 0;
    if (tested && operation->kind != OPERATION_ZERO)
        add_input(flow, DATA_FLAGS, 0);
    flow->tests_equality = tested == ZYDIS_CPUFLAG_ZF;
    if (flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined))
        flow->outputs |= set_of(DATA_FLAGS);
}

/* A mask chooses between the result and what the register held. Scalar code does that in place of a
 * branch, while vector code often leaves rubbish in the other lanes. */
static void add_mask(const struct decoded *decoded, struct data_flow *flow) {
    const ZydisDecodedInstructionAvx *avx = &decoded->instruction.avx;
    bool merges = avx->mask.mode == ZYDIS_MASK_MODE_MERGING;
    if ((!merges && avx->mask.mode != ZYDIS_MASK_MODE_ZEROING) || flow->stores ||
        flow->has_lane_addresses)
        return;
    uint8_t destination = place_of(decoded, decoded->operands->reg.value);
    bool is_read = false;
    for (uint32_t i = 0; i < flow->input_count; i++)
        is_read |= flow->inputs[i].place == destination;
    if (merges && !flow->is_packed && !is_read)
        add_input(flow, destination, 0);
    add_input(flow, place_of(decoded, avx->mask.reg), 0);
    flow->how = flow->how == COMBINE_COPY ? COMBINE_SELECT : flow->how;
}

void data_flow_decode(uint16_t machine, struct span code, struct data_flow *flow) {
    struct decoded decoded;
    struct operation operation;
    *flow = (struct data_flow){.base = OPERAND_NONE};
    if (!decoded_init(&decoded, machine, code) || !operation_decode(machine, code, &operation) ||
        operation_is_named(&operation, "nop prefetch push endbr"))
        return;
    const struct memory_operand *memory = &operation.memory;
    *flow = (struct data_flow){
        combination_of(&operation),
        .constant = operation.immediate,
        .size = memory->size,
        .is_floating = operation.is_floating,
        .is_packed = operation.is_packed,
        .is_masked = operation.is_masked,
        .is_string = decoded.instruction.meta.category == ZYDIS_CATEGORY_STRINGOP,
        .base = operation.has_memory && memory->index == OPERAND_NONE ? memory->base : OPERAND_NONE,
        .is_constant_address = memory->is_constant_address};
    add_operands(&decoded, &operation, flow);
    if (ignores_inputs(&operation, flow)) {
        flow->input_count = 0;
    } else if (has_one_source(&operation) && flow->input_count > 1) {
        flow->inputs[0] =
            flow->loads ? (struct data_input){DATA_MEMORY, 1} : flow->inputs[flow->input_count - 1];
        flow->input_count = 1;
    }
    if (flow->how == COMBINE_SWAP && (flow->loads || flow->input_count != 2))
        flow->how = COMBINE_OTHER;
    weigh_inputs(&operation, flow);
    add_mask(&decoded, flow);
    add_flags(&decoded, &operation, flow);
}
