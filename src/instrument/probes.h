/* The code that a copy has between the program's instructions. Unless it is said otherwise, each
 * piece keeps all registers and flags, and the red zone below the stack pointer. */
#pragma once

#include "decode/mobility.h"
#include "instrument/assembler.h"

/* How far below the program's stack pointer a hook finds it. */
#define PROBES_STACK_DEPTH 136

/* Adds to a word of the thread's block. It is shorter if it may change the flags. */
void probes_count(struct assembler *out, uint32_t word, uint8_t amount, bool keeps_flags);
/* Makes sure that gs points to the thread's own block. It is quicker if it may change the flags. */
void probes_check_owner(struct assembler *out, bool keeps_flags);
/* Jumps if the thread is in a burst. */
void probes_join_burst(struct assembler *out, uint32_t label);
/* Counts an entry of a watch down, and jumps if a burst begins. */
void probes_begin_burst(struct assembler *out, uint32_t watch, uint32_t label);
/* Logs a stretch, or jumps if the burst is over. */
void probes_log_stretch(struct assembler *out, uint32_t stretch, uint32_t label);
/* Logs the address of a plain access. `data_address` is that of one relative to the code. */
void probes_log_access(struct assembler *out, const struct mobility *access, uint64_t data_address);
