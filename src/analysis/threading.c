#include "analysis/threading.h"

#include "store/sample_block.h"

struct error *threading_init(struct threading *threading, const struct profile *profile) {
    *threading = (struct threading){threading_has_waits(profile->result)};
    struct key_list keys = waits_usual_keys();
    if (threading->has_waits)
        TRY(waits_init(&threading->waits, profile, &keys));
    TRY(deadlocks_init(&threading->deadlocks, profile));
    TRY(concurrency_init(&threading->concurrency, profile));
    return openmp_init(&threading->openmp, profile);
}

void threading_deinit(struct threading *threading) {
    waits_deinit(&threading->waits);
    deadlocks_deinit(&threading->deadlocks);
    concurrency_deinit(&threading->concurrency);
    openmp_deinit(&threading->openmp);
}

bool threading_has_waits(const struct result *result) {
    return result_is_of(result, "threading") || sample_block_has_series(result, SERIES_WAITS);
}
