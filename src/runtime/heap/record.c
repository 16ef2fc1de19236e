#include "runtime/heap/record.h"

#include "arch/cycle_counter.h"

THREAD_LOCAL struct record_thread record_thread;
struct record_limits record_limits;

static bool read_settings(void) {
    struct heap_settings settings = sonde_runtime_heap_settings();
    record_limits.exact_size = settings.exact_size;
    record_limits.smallest_size = settings.samples_smaller ? 0 : settings.exact_size;
    return settings.exact_size;
}

/* The runtime has started by now, so a process that has no collector never will. */
__attribute__((constructor)) static void start(void) {
    if (!read_settings())
        record_limits.smallest_size = SIZE_MAX;
}

void record_chosen_block(void *block, size_t size, struct stratum *stratum, const void *caller) {
    if (!size ||
        (!record_limits.exact_size && (!read_settings() || size < record_limits.smallest_size)))
        return;
    if (!record_thread.seed)
        record_thread.seed = cycle_counter_read();
    uint64_t weight = stratum ? sampler_weigh(stratum, (uint32_t)size, &record_thread.seed) : size;
    if (!announced_add(block))
        return;
    unsigned site = stratum ? sonde_runtime_site(caller) : sonde_runtime_weighty_site(caller);
    if (!sonde_runtime_event(weight == size ? STREAM_HEAP_BLOCK : STREAM_HEAP_SAMPLE, site,
                             (uintptr_t)block, weight == size ? size : weight << 32 | size))
        announced_remove(block);
}

bool record_announced_free(void *block) {
    return block && announced_remove(block) &&
           sonde_runtime_event(STREAM_HEAP_FREE, SITE_NONE, (uintptr_t)block, 0);
}

void record_undo_free(void *block) {
    if (announced_add(block))
        sonde_runtime_event(STREAM_HEAP_UNDO, SITE_NONE, 0, 0);
}
