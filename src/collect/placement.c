#include "collect/placement.h"

void placement_init(struct placement *placement) {
    *placement = (struct placement){0};
    sched_getaffinity(0, sizeof placement->allowed, &placement->allowed);
    placement->current = placement->allowed;
}

static void move_to(struct placement *placement, const cpu_set_t *cpus) {
    if (!CPU_EQUAL(cpus, &placement->current) && sched_setaffinity(0, sizeof *cpus, cpus) == 0)
        placement->current = *cpus;
}

void placement_release(struct placement *placement) {
    move_to(placement, &placement->allowed);
}

void placement_update(struct placement *placement) {
    if (!CPU_COUNT(&placement->busy))
        return;
    cpu_set_t idle;
    CPU_AND(&idle, &placement->allowed, &placement->busy);
    CPU_XOR(&idle, &idle, &placement->allowed);
    move_to(placement, CPU_COUNT(&idle) ? &idle : &placement->allowed);
    CPU_ZERO(&placement->busy);
}
