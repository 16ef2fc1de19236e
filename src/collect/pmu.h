/* The performance monitoring units of the CPU's cores, as the kernel describes them. A hybrid CPU
 * has one for each kind of core. */
#pragma once

#include "base/macros.h"

#include <sched.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define PMU_LIMIT 3

/* What selects an event in perf_event_attr. */
struct event_code {
    bool exists;
    uint32_t type;
    uint64_t config[3];
};

struct pmu {
    char name[48];
    uint32_t type;
    cpu_set_t cpus;
};

enum cpu_vendor {
    VENDOR_OTHER,
    VENDOR_INTEL,
    VENDOR_AMD,
};

struct pmus {
    const char *directory;
    struct pmu kinds[PMU_LIMIT];
    size_t count; /* 0 on most virtual machines */
    enum cpu_vendor vendor;
    unsigned family, model;
};

void pmus_init(struct pmus *pmus, const char *directory);
/* An index into `kinds`; 0 for a CPU that none lists. */
size_t pmus_kind_of(const struct pmus *pmus, uint32_t cpu);
/* The type of any PMU, or -1. */
long pmus_read_type(const struct pmus *pmus, const char *pmu);
/* An event that the kernel publishes under this name. */
struct event_code pmus_encode(const struct pmus *pmus, const char *pmu, const char *name);
