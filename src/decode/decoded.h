/* An x86 instruction as Zydis describes it. Private to this folder. */
#pragma once

#include "decode/instruction.h"

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool decoded_init(struct decoded *decoded, uint16_t machine, struct span code);
/* The DWARF number of the general register that contains `name`, or REGISTER_NONE. */
uint8_t decoded_general_register(const struct decoded *decoded, ZydisRegister name);
