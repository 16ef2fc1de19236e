#include "runtime/openmp/record.h"

enum {
    COUNT_BITS = 8,
    CACHE_LINE = 64
};

bool record_stands_aside;

void record_stand_aside(void) {
    record_stands_aside = true;
    sonde_runtime_event(STREAM_REGION_RUNTIME, SITE_NONE, 0, 0);
}

uint64_t record_open(uintptr_t runtime_address, const void *code, const void *caller) {
    static _Atomic uint64_t last_instance;
    uint64_t instance = ++last_instance;
    sonde_runtime_event(STREAM_REGION_RUNTIME, SITE_NONE, (uintptr_t)record_open, runtime_address);
    sonde_runtime_event(STREAM_REGION_OPEN, sonde_runtime_site(caller), instance, (uintptr_t)code);
    return instance;
}

_Atomic uint32_t *record_contenders(enum wait_kind kind, uint64_t object) {
    static struct { _Alignas(CACHE_LINE) _Atomic uint32_t count; } counts[1 << COUNT_BITS];
    return &counts[(object + kind) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - COUNT_BITS)].count;
}
