/* The kernel's frame for a signal handler, on a machine where it has no unwind data. On any other,
 * nothing is ever found. */
#pragma once

#include "unwind/frame_row.h"

/* Whether `address` is in the code to which handlers return. */
bool signal_frame_returns_at(const struct elf_image *image, uint64_t address);

/* Whether such a frame lies at the stack pointer. This is for code that cannot be read: an
 * emulator's, or the vDSO of another machine. */
bool signal_frame_is_on_top(const struct snapshot *snapshot);

/* The row of a frame that either has found. */
void signal_frame_describe(struct frame_row *row);
