/* Puts the collector to sleep until there is work.
 *
 * The rings that report mappings wake it at once. But they report threads too, and a collector that
 * wakes for each of thousands a second makes its CPU look busy, so that the scheduler packs them
 * onto the others. Past a budget, those rings are read on a short timer instead. */
#pragma once

#include "base/vector.h"

#include <poll.h>

/* A zeroed one has no rings. */
struct waker {
    VECTOR(struct pollfd) watched;
    uint64_t paid_until_ns; /* each wake-up by a ring moves this on */
};

void waker_deinit(struct waker *waker);
void waker_add_ring(struct waker *waker, int descriptor);

/* As ppoll, on `sources` and the rings. */
void waker_wait(struct waker *waker, struct pollfd *sources, size_t count, uint64_t timeout_ns);
