/* The CPUs that the calling thread may use, and how much data suits each level of their memory. */
#pragma once

#include "roofs/kernels.h"

#define MACHINE_CPU_LIMIT 8192

struct machine {
    char *model;
    u32_vector cpus;
    kernel_vector kernels;
};

void machine_init(struct machine *machine);
void machine_deinit(struct machine *machine);

/* The bytes for each of `threads` on the first CPUs, so that they come from that level and from no
 * nearer one. 0 for arithmetic, and for a level that is absent, unknown or cannot be filled. */
size_t machine_working_set(const struct machine *machine, enum roof_kind kind, uint32_t threads);
