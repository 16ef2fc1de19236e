/* Zydis names instructions as Intel's manual does; compilers and objdump have other names. */
#pragma once

#include "base/buffer.h"
#include "decode/decoded.h"

/* Appends the name that the GNU tools use. Drops from the visible operands those that they omit. */
void mnemonic_append(struct buffer *out, struct decoded *decoded);
