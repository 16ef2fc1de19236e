/* What an AArch64 instruction does to the flow of control and to the general registers. That is
 * enough to follow a stack, and no more: there are no names, and nothing on arithmetic. */
#pragma once

#include "decode/instruction.h"

#define AARCH64_INSTRUCTION_SIZE 4
#define AARCH64_PART_LIMIT 3

/* An instruction may move two registers and change its base, so it is given as parts that run in
 * order. The first has the flow. Returns their number: 0 if the code is too short or misaligned. */
size_t aarch64_decode(struct span code, uint64_t address,
                      struct instruction parts[AARCH64_PART_LIMIT]);

/* If the code begins with `adrp x16; ldr x17, [x16, ...]`, as the jump of every linker's stubs
 * does, the address of the slot that it loads. Else 0. */
uint64_t aarch64_stub_slot(struct span code, uint64_t address);

/* Whether the code begins with the push by which the stub for lazy binding passes its arguments. */
bool aarch64_is_binding_push(struct span code);
