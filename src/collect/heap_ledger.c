#include "collect/heap_ledger.h"

#include <math.h>

void heap_ledger_deinit(struct heap_ledger *ledger) {
    vector_deinit(&ledger->accounts);
    map_deinit(&ledger->contexts);
    map_deinit(&ledger->indexes);
}

static uint32_t combine(struct map *map, uint32_t first, uint32_t second) {
    return map_intern(map, map_pair(first, second), (uint32_t)map->count + 1);
}

uint32_t heap_ledger_open(struct heap_ledger *ledger, const struct sample *place) {
    uint32_t context = combine(&ledger->contexts, 0, place->thread);
    if (place->task || place->region)
        context = combine(&ledger->contexts, combine(&ledger->contexts, context, place->task),
                          place->region);
    uint32_t index = combine(&ledger->indexes, context, place->stack) - 1;
    if (index == ledger->accounts.count)
        vector_push(&ledger->accounts, (struct heap_account){.place = {.thread = place->thread,
                                                                       .stack = place->stack,
                                                                       .cpu = CPU_UNKNOWN,
                                                                       .task = place->task,
                                                                       .region = place->region}});
    return index;
}

/* The variance is that of independent draws. The sampler's even windows do better than that. */
static void change(struct heap_amount *amount, const struct heap_block *block, int sign) {
    double weight = (double)block->weight, size = (double)block->size;
    bool is_sample = block->weight != block->size;
    amount->bytes += (uint64_t)sign * block->weight;
    amount->sample_count += (uint64_t)sign * is_sample;
    amount->blocks += is_sample ? sign * weight / size : sign * !block->is_part;
    amount->variance =
        amount->sample_count ? amount->variance + sign * weight * fabs(weight - size) : 0;
}

void heap_ledger_count(struct heap_ledger *ledger, const struct heap_block *block,
                       uint64_t time_ns) {
    struct heap_account *account = &ledger->accounts.items[block->account];
    if (!account->unwritten.bytes)
        account->since_ns = time_ns;
    change(&account->unwritten, block, 1);
}

static void change_live(struct heap_ledger *ledger, const struct heap_block *block, int sign) {
    struct heap_account *account = &ledger->accounts.items[block->account];
    account->saved = heap_ledger_at_peak(ledger, account);
    account->epoch = ledger->epoch;
    change(&account->live, block, sign);
    ledger->live_bytes += (uint64_t)sign * block->weight;
}

void heap_ledger_hold(struct heap_ledger *ledger, const struct heap_block *block,
                      uint64_t time_ns) {
    change_live(ledger, block, 1);
    if (ledger->live_bytes > ledger->peak_bytes) {
        ledger->peak_bytes = ledger->live_bytes;
        ledger->peak_ns = time_ns;
        ledger->epoch++;
    }
}

void heap_ledger_release(struct heap_ledger *ledger, const struct heap_block *block) {
    change_live(ledger, block, -1);
}

struct heap_amount heap_ledger_at_peak(const struct heap_ledger *ledger,
                                       const struct heap_account *account) {
    return account->epoch == ledger->epoch ? account->saved : account->live;
}
