/* The loops that reach a machine's limits. Each architecture has a file that lists its own. They
 * are assembly, so that no compiler, option or sanitizer changes what they measure. */
#pragma once

#include "base/vector.h"
#include "store/result_roofs.h"

/* Of the address and the size of a kernel's bytes. */
#define KERNEL_ALIGNMENT 4096

struct kernel {
    const char *name;
    /* ROOF_L1 stands for all bandwidths. Of several kernels of one kind, the fastest counts. */
    enum roof_kind kind;
    /* Arithmetic ignores the bytes. There is at least one pass. */
    void (*run)(void *bytes, size_t size, uint64_t passes);
    double work; /* in one pass: FLOP, or bytes loaded and stored for each of `size` */
};

typedef VECTOR(struct kernel) kernel_vector;

/* Appends those for the widest vectors that the CPU and the system allow. */
void kernels_list(kernel_vector *kernels);
