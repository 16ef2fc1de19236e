#include "decode/mnemonic.h"

#include <string.h>

struct alias {
    const char *intel, *gnu;
};

static const struct alias conditions[] = {
    {"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"},
};
static const struct alias conversions[] = {
    {"cbw", "cbtw"}, {"cwde", "cwtl"}, {"cdqe", "cltq"},
    {"cwd", "cwtd"}, {"cdq", "cltd"},  {"cqo", "cqto"},
};
/* AT&T syntax exchanges these when the result goes to a register below the top of the x87 stack. */
static const struct alias x87_reversals[] = {
    {"fsub", "fsubr"}, {"fsubr", "fsub"}, {"fsubp", "fsubrp"}, {"fsubrp", "fsubp"},
    {"fdiv", "fdivr"}, {"fdivr", "fdiv"}, {"fdivp", "fdivrp"}, {"fdivrp", "fdivp"},
};
static const char *const float_predicates[] = {
    "eq",    "lt",     "le",     "unord",    "neq",    "nlt",    "nle",    "ord",
    "eq_uq", "nge",    "ngt",    "false",    "neq_oq", "ge",     "gt",     "true",
    "eq_os", "lt_oq",  "le_oq",  "unord_s",  "neq_us", "nlt_uq", "nle_uq", "ord_s",
    "eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us",
};
static const char *const integer_predicates[] = {"eq", "lt", "le", NULL, "neq", "nlt", "nle"};

static const char *translate(const struct alias *aliases, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(aliases[i].intel, name) == 0)
            return aliases[i].gnu;
    return name;
}

/* The rest of `name`, or NULL if it does not start so. */
static const char *after(const char *name, const char *start) {
    return strncmp(name, start, strlen(start)) == 0 ? name + strlen(start) : NULL;
}

static const char *integer_suffix(unsigned bits) {
    return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : bits == 64 ? "q" : "";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory) {
    unsigned bits = memory->size;
    if (memory->element_type == ZYDIS_ELEMENT_TYPE_INT)
        return bits == 16 ? "s" : bits == 32 ? "l" : "ll";
    if (memory->element_type == ZYDIS_ELEMENT_TYPE_FLOAT80)
        return "t";
    if (memory->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64)
        return "l";
    return memory->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ? "s" : "";
}

static const ZydisDecodedOperand *find_operand(const struct decoded *decoded,
                                               ZydisOperandType type) {
    for (size_t i = 0; i < decoded->instruction.operand_count_visible; i++)
        if (decoded->operands[i].type == type)
            return &decoded->operands[i];
    return NULL;
}

/* A suffix gives the size of a memory operand where no register does. */
static const char *size_suffix(const struct decoded *decoded, const char *name) {
    const ZydisDecodedOperand *memory = find_operand(decoded, ZYDIS_OPERAND_TYPE_MEMORY);
    if (!memory)
        return "";
    if (after(name, "cvtsi2") || after(name, "vcvtsi2") || after(name, "vcvtusi2") ||
        after(name, "crc32"))
        return integer_suffix(memory->size);
    switch (decoded->instruction.meta.category) {
    case ZYDIS_CATEGORY_X87_ALU:
        return x87_suffix(memory);
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
        return decoded->instruction.operand_count_visible < 3 ? integer_suffix(memory->size) : "";
    case ZYDIS_CATEGORY_BINARY:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_WIDENOP:
        return find_operand(decoded, ZYDIS_OPERAND_TYPE_REGISTER) ? ""
                                                                  : integer_suffix(memory->size);
    default:
        return "";
    }
}

static bool append_conditional(struct buffer *out, const char *name) {
    static const char *const stems[] = {"j", "set", "cmov"};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        const char *condition = after(name, stems[i]);
        if (condition) {
            buffer_append_text(out, stems[i]);
            buffer_append_text(out, translate(conditions, COUNT_OF(conditions), condition));
            return true;
        }
    }
    return false;
}

/* The predicate moves from the last operand into the name. */
static bool append_comparison(struct buffer *out, struct decoded *decoded, const char *name) {
    const ZydisDecodedOperand *immediate = find_operand(decoded, ZYDIS_OPERAND_TYPE_IMMEDIATE);
    const char *type = after(name + (*name == 'v'), "cmp");
    const char *predicate = NULL;
    if (!immediate)
        return false;
    uint64_t code = immediate->imm.value.u;
    if (type && *type && code < COUNT_OF(float_predicates))
        predicate = float_predicates[code];
    if (after(name, "vpcmp") && !strstr(name, "str") && code < COUNT_OF(integer_predicates)) {
        type = after(name, "vpcmp");
        predicate = integer_predicates[code];
    }
    if (!predicate)
        return false;
    buffer_append(out, name, (size_t)(type - name));
    buffer_append_text(out, predicate);
    buffer_append_text(out, type);
    decoded->instruction.operand_count_visible--;
    return true;
}

void mnemonic_append(struct buffer *out, struct decoded *decoded) {
    ZydisDecodedInstruction *instruction = &decoded->instruction;
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    if (instruction->meta.category == ZYDIS_CATEGORY_WIDENOP)
        instruction->operand_count_visible = 1;
    if (instruction->meta.category == ZYDIS_CATEGORY_X87_ALU && instruction->opcode != 0xd8 &&
        !find_operand(decoded, ZYDIS_OPERAND_TYPE_MEMORY))
        name = translate(x87_reversals, COUNT_OF(x87_reversals), name);
    if (after(name, "movsx") || after(name, "movzx")) {
        buffer_append(out, name, strlen("movs"));
        buffer_append_text(out, integer_suffix(decoded->operands[1].size));
        buffer_append_text(out, integer_suffix(decoded->operands[0].size));
    } else if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP) {
        buffer_append(out, name, strlen(name) - 1);
        buffer_append_text(out, integer_suffix(instruction->operand_width));
    } else if (instruction->mnemonic == ZYDIS_MNEMONIC_MOV && instruction->raw.imm[0].size == 64) {
        buffer_append_text(out, "movabs");
    } else if (!append_conditional(out, name) && !append_comparison(out, decoded, name)) {
        buffer_append_text(out, translate(conversions, COUNT_OF(conversions), name));
        buffer_append_text(out, size_suffix(decoded, name));
    }
}
