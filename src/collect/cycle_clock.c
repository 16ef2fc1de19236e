#include "collect/cycle_clock.h"

#include "base/clock.h"
#include "collect/event_counts.h"

#include <unistd.h>

#define TRIAL_NS (4 * NS_PER_MS)
enum {
    TRIAL_PERIOD = 1000003,
    SPINS_BETWEEN_LOOKS = 100000,
};

static void spin(void) {
    uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_NS;
    while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        for (unsigned i = 0; i < SPINS_BETWEEN_LOOKS; i++)
            __asm__ volatile("");
}

/* False unless samples came. */
static bool measure(struct cycle_clock *clock) {
    struct perf_ring rings[PMU_LIMIT];
    size_t count = 0;
    for (size_t kind = 0; kind < event_kind_count(&clock->event, clock->pmus); kind++) {
        struct perf_event_attr attributes = {
            .sample_period = TRIAL_PERIOD, .read_format = EVENT_READ_FORMAT, .pinned = 1};
        event_describe(&clock->event, kind, &attributes);
        int descriptor = event_open(&attributes, 0, -1, -1);
        count +=
            descriptor >= 0 && perf_ring_init(&rings[count], descriptor, (size_t)getpagesize());
    }
    spin();
    struct event_reading sum = {0};
    bool has_samples = false;
    for (size_t i = 0; i < count; i++) {
        event_reading_add(&sum, rings[i].descriptor);
        has_samples |= perf_ring_head(&rings[i]) != 0;
        perf_ring_deinit(&rings[i]);
    }
    clock->events_per_ns = (double)sum.count / (double)MAX(sum.running_ns, 1);
    return has_samples && sum.count >= TRIAL_PERIOD;
}

char *cycle_clock_init(struct cycle_clock *clock, const struct pmus *pmus, const char *name) {
    *clock = (struct cycle_clock){pmus};
    event_find(&clock->event, pmus, name);
    int failure = event_try(&clock->event, pmus);
    if (failure)
        return event_explain(&clock->event, pmus, failure);
    while (!measure(clock)) {
        if (!clock->event.precision)
            return memory_format("this machine's PMU delivers no samples of %s", name);
        clock->event.precision = 0;
    }
    return NULL;
}

/* It is pinned, so that other events cannot take its counter for a while. */
void cycle_clock_describe(const struct cycle_clock *clock, uint32_t cpu, uint64_t period_ns,
                          struct perf_event_attr *attributes) {
    struct event event = clock->event;
    event.kernel = !attributes->exclude_kernel;
    attributes->sample_period = (uint64_t)((double)period_ns * clock->events_per_ns) | 1;
    attributes->pinned = 1;
    event_describe(&event, event_kind_of(&event, clock->pmus, cpu), attributes);
}
