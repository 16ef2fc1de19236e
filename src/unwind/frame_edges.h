/* For AArch64, LLVM before version 15 describes a frame only between its prologue and its epilogue.
 * Inside those, its rows would skip a caller or repeat one. The code itself tells the true row. */
#pragma once

#include "unwind/code_path.h"

/* Corrects the row that `entry` gives for an interrupted instruction, if that stands in a prologue
 * or an epilogue that the row knows nothing of. */
void frame_edges_correct(const struct walkable_code *code, const struct frame_entry *entry,
                         uint64_t address, struct frame_row *row);
