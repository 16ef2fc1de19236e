#include "roofs/machine.h"

#include "base/file.h"

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define CACHE_INDEX_LIMIT 8
#define MIB ((size_t)1 << 20)
#define USUAL_L1_BYTES 32768
#define LEAST_DRAM_BYTES (256 * MIB)
#define MOST_DRAM_BYTES (4096 * MIB)

static char *read_model(void) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    const char *line = file_read("/proc/cpuinfo", 64 * MIB, &text)
                           ? strstr(buffer_text(&text), "model name\t: ")
                           : NULL;
    const char *name = line ? strchr(line, ':') + 2 : "";
    return memory_format("%.*s", (int)strcspn(name, "\n"), name);
}

void machine_init(struct machine *machine) {
    *machine = (struct machine){read_model()};
    cpu_set_t allowed[MACHINE_CPU_LIMIT / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        for (uint32_t cpu = 0; cpu < MACHINE_CPU_LIMIT; cpu++)
            if (CPU_ISSET_S(cpu, sizeof allowed, allowed))
                vector_push(&machine->cpus, cpu);
    if (!machine->cpus.count)
        vector_push(&machine->cpus, 0);
#ifdef __x86_64__
    kernels_list(&machine->kernels);
#endif
}

void machine_deinit(struct machine *machine) {
    free(machine->model);
    vector_deinit(&machine->cpus);
    vector_deinit(&machine->kernels);
}

/* Empty if the system does not tell. The caller frees it. */
static char *read_cache_trait(uint32_t cpu, unsigned index, const char *name) {
    AUTO_FREE char *path =
        memory_format("/sys/devices/system/cpu/cpu%u/cache/index%u/%s", cpu, index, name);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    return memory_copy_string(file_read(path, MIB, &text) ? buffer_text(&text) : "");
}

static uint32_t count_sharers(const struct machine *machine, unsigned index, uint32_t threads) {
    AUTO_FREE char *first = read_cache_trait(machine->cpus.items[0], index, "shared_cpu_list");
    uint32_t count = 1;
    for (uint32_t i = 1; i < threads; i++) {
        AUTO_FREE char *other = read_cache_trait(machine->cpus.items[i], index, "shared_cpu_list");
        count += strcmp(first, other) == 0;
    }
    return count;
}

/* A thread's part of the data cache of a level from 1 to 3, or 0. */
static size_t cache_share(const struct machine *machine, long level, uint32_t threads) {
    for (unsigned index = 0; index < CACHE_INDEX_LIMIT; index++) {
        AUTO_FREE char *its_level = read_cache_trait(machine->cpus.items[0], index, "level");
        AUTO_FREE char *type = read_cache_trait(machine->cpus.items[0], index, "type");
        AUTO_FREE char *kib = read_cache_trait(machine->cpus.items[0], index, "size");
        if (strtol(its_level, NULL, 10) == level && strcmp(type, "Instruction\n") != 0)
            return strtoul(kib, NULL, 10) * 1024 / count_sharers(machine, index, threads);
    }
    static const int names[] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE,
                                _SC_LEVEL3_CACHE_SIZE};
    long size = sysconf(names[level - 1]);
    return size > 0 ? (size_t)size / (level == 3 ? threads : 1) : 0;
}

/* A quarter of the memory of the machine or the container. */
static size_t spare_bytes(void) {
    long installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    long limit = file_read_number("/sys/fs/cgroup/memory.max", LONG_MAX);
    return MIN((size_t)(limit > 0 ? MIN(installed, limit) : installed) / 4, MOST_DRAM_BYTES);
}

static size_t working_set(const struct machine *machine, enum roof_kind kind, uint32_t threads) {
    size_t l1 = cache_share(machine, 1, threads);
    size_t l2 = cache_share(machine, 2, threads);
    size_t l3 = cache_share(machine, 3, threads);
    if (kind == ROOF_L1)
        return (l1 ? l1 : USUAL_L1_BYTES) / 2;
    if (kind == ROOF_L2)
        return MIN(l2 / 2, l1 ? 8 * l1 : l2);
    /* Other guests may hold most of a virtual machine's L3, so little of it is used. */
    if (kind == ROOF_L3)
        return l3 ? MIN(4 * l2, l2 + l3 / 2) : 0;
    size_t size = MIN(MAX(6 * (l2 + l3), LEAST_DRAM_BYTES / threads), spare_bytes() / threads);
    return size >= 2 * (l2 + l3) ? size : 0;
}

size_t machine_working_set(const struct machine *machine, enum roof_kind kind, uint32_t threads) {
    size_t size = roof_is_bandwidth(kind) ? working_set(machine, kind, threads) : 0;
    return size - size % KERNEL_ALIGNMENT;
}
