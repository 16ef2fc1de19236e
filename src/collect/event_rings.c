#include "collect/event_rings.h"

#include "arch/abi.h"
#include "base/clock.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SMALLEST_RING = 64 << 10,
    HELD_SAMPLES = 128,
    SMALLEST_STACK_COPY = 8 << 10,
    LARGEST_STACK_COPY = 32 << 10,
};
/* The kernel hands the counters on at about this pace, so less tells nothing of an event's share.
 */
#define SHORTEST_SCALED_NS NS_PER_MS

struct opening {
    const struct event_plan *plan;
    const struct perf_plan *clock;
    uint32_t stack_copy_size;
    size_t ring_size;
};

static struct perf_event_attr common_attributes(const struct opening *opening) {
    const struct perf_request *request = &opening->clock->request;
    return (struct perf_event_attr){.read_format = EVENT_READ_FORMAT,
                                    .disabled = 1,
                                    .enable_on_exec = !request->attaches && !request->starts_paused,
                                    .inherit = 1,
                                    .inherit_thread = opening->clock->thread_inheritance,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC,
                                    .watermark = 1,
                                    .wakeup_watermark = (uint32_t)opening->ring_size};
}

static int open_unsampled(const struct opening *opening, struct event_code code, bool kernel,
                          uint32_t cpu, uint32_t tid) {
    struct perf_event_attr attributes = common_attributes(opening);
    event_describe(&(struct event){.codes = {code}, .user = true, .kernel = kernel}, 0,
                   &attributes);
    return event_open(&attributes, tid, (int)cpu, -1);
}

/* These return false with errno set. */
static bool open_stream(const struct opening *opening, struct event_ring *ring,
                        struct event_stream *stream, uint32_t tid) {
    const struct event *event = stream->event;
    size_t kind = event_kind_of(event, &opening->plan->pmus, ring->cpu);
    int leader = -1;
    if (event->auxiliary.exists && !kind) {
        leader = open_unsampled(opening, event->auxiliary, event->kernel, ring->cpu, tid);
        if (leader < 0)
            return false;
        vector_push(&ring->leaders, leader);
    }
    struct perf_event_attr attributes = common_attributes(opening);
    attributes.sample_period = event->period;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                             PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                             (event->has_addresses ? PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC : 0);
    attributes.sample_regs_user = ABI_PERF_REGISTER_MASK;
    attributes.sample_stack_user = opening->stack_copy_size;
    event_describe(event, kind, &attributes);
    int descriptor = event_open(&attributes, tid, (int)ring->cpu, leader);
    if (descriptor < 0)
        return false;
    vector_push(&stream->descriptors, descriptor);
    vector_push(&stream->ids, 0);
    return ioctl(descriptor, PERF_EVENT_IOC_ID, vector_last(&stream->ids)) == 0 &&
           ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.descriptor) == 0;
}

static bool open_thread(const struct opening *opening, struct event_ring *ring, uint32_t tid) {
    static const struct event_code dummy = {true, PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_DUMMY}};
    int descriptor = open_unsampled(opening, dummy, false, ring->cpu, tid);
    if (descriptor < 0 ||
        (!ring->clocks.count && !perf_ring_init(&ring->ring, descriptor, opening->ring_size)))
        return false;
    vector_push(&ring->clocks, descriptor);
    VECTOR_FOR_EACH (stream, &ring->streams)
        if (!open_stream(opening, ring, stream, tid))
            return false;
    return true;
}

static bool open_ring(const struct opening *opening, struct event_ring *ring,
                      const u32_vector *tids) {
    uint32_t number = 0;
    VECTOR_FOR_EACH (event, &opening->plan->events) {
        if (event->period &&
            event->codes[event_kind_of(event, &opening->plan->pmus, ring->cpu)].exists)
            vector_push(&ring->streams, (struct event_stream){event, number, .scale = 1});
        number += event->period != 0;
    }
    VECTOR_FOR_EACH (tid, tids)
        if (!open_thread(opening, ring, *tid) && errno != ESRCH)
            return false;
    return true;
}

static int open_all(struct event_rings *rings, struct opening opening,
                    const struct perf_events *clock, const u32_vector *tids) {
    size_t largest = opening.ring_size;
    opening.stack_copy_size = rings->stack_copy_size =
        (uint32_t)MAX(MIN(largest / HELD_SAMPLES, LARGEST_STACK_COPY), SMALLEST_STACK_COPY);
    VECTOR_FOR_EACH (channel, &clock->channels) {
        if (!channel->samples)
            continue;
        opening.ring_size = MIN(largest, channel->ring.size);
        vector_push(&rings->list, (struct event_ring){.cpu = channel->cpu});
        if (!open_ring(&opening, vector_last(&rings->list), tids))
            return errno;
    }
    return 0;
}

int event_rings_init(struct event_rings *rings, const struct event_plan *plan,
                     const struct perf_events *clock, const u32_vector *tids) {
    *rings = (struct event_rings){0};
    for (size_t size = clock->plan.ring_size;; size /= 2) {
        int failure =
            open_all(rings, (struct opening){plan, &clock->plan, .ring_size = size}, clock, tids);
        if (failure)
            event_rings_deinit(rings);
        if ((failure != EPERM && failure != ENOMEM) || size <= SMALLEST_RING)
            return failure;
    }
}

void event_rings_deinit(struct event_rings *rings) {
    VECTOR_FOR_EACH (ring, &rings->list) {
        VECTOR_FOR_EACH (stream, &ring->streams) {
            VECTOR_FOR_EACH (descriptor, &stream->descriptors)
                close(*descriptor);
            vector_deinit(&stream->descriptors);
            vector_deinit(&stream->ids);
        }
        VECTOR_FOR_EACH (descriptor, &ring->leaders)
            close(*descriptor);
        for (size_t i = 1; i < ring->clocks.count; i++)
            close(ring->clocks.items[i]);
        if (ring->clocks.count)
            perf_ring_deinit(&ring->ring);
        vector_deinit(&ring->streams);
        vector_deinit(&ring->leaders);
        vector_deinit(&ring->clocks);
    }
    vector_deinit(&rings->list);
}

void event_rings_set_sampling(struct event_rings *rings, bool sampling) {
    unsigned long request = sampling ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
    VECTOR_FOR_EACH (ring, &rings->list) {
        VECTOR_FOR_EACH (descriptor, &ring->clocks)
            ioctl(*descriptor, request, 0);
        VECTOR_FOR_EACH (stream, &ring->streams)
            VECTOR_FOR_EACH (descriptor, &stream->descriptors)
                ioctl(*descriptor, request, 0);
        VECTOR_FOR_EACH (descriptor, &ring->leaders)
            ioctl(*descriptor, request, 0);
    }
}

/* An event's own time enabled would not do: it runs on while the thread is on another CPU. */
static void rescale(struct event_ring *ring) {
    struct event_reading present = {0};
    VECTOR_FOR_EACH (stream, &ring->streams) {
        if (event_is_software(stream->event))
            continue;
        if (!present.running_ns)
            VECTOR_FOR_EACH (descriptor, &ring->clocks)
                event_reading_add(&present, *descriptor);
        struct event_reading own = {0};
        VECTOR_FOR_EACH (descriptor, &stream->descriptors)
            event_reading_add(&own, *descriptor);
        if (own.running_ns >= SHORTEST_SCALED_NS)
            stream->scale = MAX((double)present.running_ns / (double)own.running_ns, 1.0);
    }
}

void event_rings_rescale(struct event_rings *rings) {
    VECTOR_FOR_EACH (ring, &rings->list)
        rescale(ring);
}
