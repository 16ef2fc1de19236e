/* Where an exception may resume a function: its handlers and clean-ups. */
#pragma once

#include "binary/frame_index.h"

/* Appends their addresses, some many times. False if the function's table is malformed. */
bool landing_pads_find(const struct elf_image *image, const struct frame_entry *entry,
                       u64_vector *addresses);
