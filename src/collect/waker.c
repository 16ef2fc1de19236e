#include "collect/waker.h"

#include "base/clock.h"

#define WAKE_PRICE_NS (20 * NS_PER_MS)
#define WAKE_CREDIT_NS (200 * WAKE_PRICE_NS)
#define STORM_INTERVAL_NS (8 * NS_PER_MS)

void waker_deinit(struct waker *waker) {
    vector_deinit(&waker->watched);
}

void waker_add_ring(struct waker *waker, int descriptor) {
    vector_push(&waker->watched, (struct pollfd){descriptor, POLLIN});
}

void waker_wait(struct waker *waker, struct pollfd *sources, size_t count, uint64_t timeout_ns) {
    uint64_t now_ns = clock_now_ns();
    size_t rings = waker->watched.count;
    size_t first = waker->paid_until_ns > now_ns + WAKE_CREDIT_NS ? rings : 0;
    if (first)
        timeout_ns = MIN(timeout_ns, STORM_INTERVAL_NS);
    for (size_t i = 0; i < count; i++)
        vector_push(&waker->watched, sources[i]);
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)};
    ppoll(waker->watched.items + first, waker->watched.count - first, &timeout, NULL);
    for (size_t i = 0; i < count; i++)
        sources[i] = waker->watched.items[rings + i];
    waker->watched.count = rings;

    bool woke = false;
    for (size_t i = first; i < rings; i++) {
        struct pollfd *ring = &waker->watched.items[i];
        woke |= ring->revents != 0;
        /* Its threads have all ended, and it would be ready for ever. */
        if (ring->revents & POLLHUP)
            ring->fd = -1;
    }
    if (woke)
        waker->paid_until_ns = MAX(waker->paid_until_ns, now_ns) + WAKE_PRICE_NS;
}
