#include "runtime/pause.h"

#include "runtime/link.h"
#include "runtime/probe.h"

/* In the form of the channel's `pause_order`, with the number of the order that it overrides. */
static _Atomic uint32_t own_order = UINT32_MAX;
static atomic_bool is_detached;
static _Atomic uint64_t *_Atomic watcher;

void pause_note(bool paused, bool for_good) {
    const struct channel *channel = link_to_collector.channel;
    is_detached |= for_good;
    if (channel)
        own_order = (channel->pause_order & ~(CHANNEL_ORDER_PAUSED | CHANNEL_ORDER_HELD)) | paused;
    if (watcher)
        ++*watcher;
}

struct channel *sonde_runtime_watch_pauses(_Atomic uint64_t *changes) {
    if (watcher != changes)
        watcher = changes;
    return link_to_collector.channel;
}

bool sonde_runtime_is_paused(void) {
    const struct channel *channel = link_to_collector.channel;
    if (!channel || is_detached)
        return true;
    uint32_t order = channel->pause_order, own = own_order;
    return ((order ^ own) <= CHANNEL_ORDER_PAUSED ? own : order) & CHANNEL_ORDER_PAUSED;
}
