#include "decode/mnemonic.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void formatter_init(ZydisFormatter *formatter) {
    static const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                      ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                      ZYDIS_FORMATTER_PROP_IMM_PADDING};
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
                              ZYDIS_SIGNEDNESS_UNSIGNED);
    for (size_t i = 0; i < COUNT_OF(paddings); i++)
        ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

/* Zydis's prefixes and operands, around another mnemonic. */
static void append_tokens(struct buffer *out, ZydisFormatterTokenConst *token, const char *mnemonic,
                          bool indirect) {
    bool named = false;
    bool in_operands = false;
    do {
        ZydisTokenType type = ZYDIS_TOKEN_INVALID;
        ZyanConstCharPointer value = "";
        ZydisFormatterTokenGetValue(token, &type, &value);
        if (type == ZYDIS_TOKEN_MNEMONIC) {
            buffer_append_text(out, named ? "" : mnemonic);
            named = true;
        } else if (type == ZYDIS_TOKEN_REGISTER && strncmp(value, "%st", strlen("%st")) == 0) {
            char stack_register[] = {'%', 's', 't', '(', value[strlen("%st")], ')'};
            buffer_append(out, stack_register, sizeof(stack_register));
        } else if (type != ZYDIS_TOKEN_WHITESPACE) {
            buffer_append_text(out, value);
        } else if (!in_operands) {
            buffer_append_text(out, named && indirect ? " *" : " ");
            in_operands = named;
        }
    } while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
}

bool instruction_format(uint16_t machine, struct span code, uint64_t address, char *text,
                        size_t text_size) {
    struct decoded decoded;
    struct instruction instruction;
    if (!decoded_init(&decoded, machine, code) ||
        !instruction_decode(machine, code, address, &instruction))
        return false;
    CLEANUP(buffer_deinit) struct buffer mnemonic = {0};
    mnemonic_append(&mnemonic, &decoded);

    ZydisFormatter formatter;
    formatter_init(&formatter);
    char storage[512];
    ZydisFormatterTokenConst *token = NULL;
    if (!ZYAN_SUCCESS(
            ZydisFormatterTokenizeInstruction(&formatter, &decoded.instruction, decoded.operands,
                                              decoded.instruction.operand_count_visible, storage,
                                              sizeof(storage), address, &token, NULL)))
        return false;
    bool indirect = (instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP) &&
                    decoded.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    append_tokens(&line, token, buffer_text(&mnemonic), indirect);
    int length = instruction.data_address ? snprintf(text, text_size, "%s # 0x%" PRIx64,
                                                     buffer_text(&line), instruction.data_address)
                                          : snprintf(text, text_size, "%s", buffer_text(&line));
    return length >= 0 && (size_t)length < text_size;
}
