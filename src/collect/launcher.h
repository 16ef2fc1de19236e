/* What an MPI launcher or srun tells a process about its place in a job. */
#pragma once

#include "base/buffer.h"

struct launcher_place {
    uint64_t key; /* the same in all ranks of a job, and in no other that runs; 0 outside a job */
    uint32_t rank;
    uint32_t size;       /* 0 if it is not told */
    uint32_t local_size; /* the ranks on this host; likewise */
};

/* This process's place. From then on, the processes that it starts have none, unless another
 * launcher gives them one. */
struct launcher_place launcher_take_place(void);
/* Likewise, but it is left to be taken. */
struct launcher_place launcher_peek_place(void);

/* The rank and size that mpirun gave to a descendant. `environment` is as /proc has it. */
bool launcher_read_place(struct span environment, struct launcher_place *place);

/* Whether a program has the name of a launcher. */
bool launcher_is_named(const char *program);
