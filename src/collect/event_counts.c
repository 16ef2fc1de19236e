#include "collect/event_counts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

void event_reading_add(struct event_reading *sum, int descriptor) {
    struct event_reading reading;
    if (read(descriptor, &reading, sizeof reading) != sizeof reading)
        return;
    sum->count += reading.count;
    sum->enabled_ns += reading.enabled_ns;
    sum->running_ns += reading.running_ns;
}

static void close_tally(struct event_tally *tally) {
    VECTOR_FOR_EACH (descriptor, &tally->descriptors)
        if (*descriptor >= 0)
            close(*descriptor);
    vector_deinit(&tally->descriptors);
}

/* A thread that has ended gets the descriptor -1. Returns 0 or an errno. */
static int open_tally(struct event_tally *tally, const struct event_tally *leader,
                      const struct perf_plan *clock, const u32_vector *tids) {
    struct perf_event_attr attributes = {.read_format = EVENT_READ_FORMAT,
                                         .disabled = 1,
                                         .enable_on_exec = !clock->request.attaches &&
                                                           !clock->request.starts_paused,
                                         .inherit = 1,
                                         .inherit_thread = clock->thread_inheritance};
    event_describe(tally->event, tally->kind, &attributes);
    for (size_t i = 0; i < tids->count; i++) {
        int descriptor =
            event_open(&attributes, tids->items[i], -1, leader ? leader->descriptors.items[i] : -1);
        if (descriptor < 0 && errno != ESRCH)
            return errno;
        vector_push(&tally->descriptors, descriptor);
    }
    return 0;
}

void event_counts_init(struct event_counts *counts, const struct event_plan *plan,
                       const struct perf_plan *clock, const u32_vector *tids,
                       struct recorder *recorder) {
    *counts = (struct event_counts){plan};
    for (size_t kind = 0; kind < PMU_LIMIT; kind++) {
        struct event_tally leader = {0};
        VECTOR_FOR_EACH (event, &plan->events) {
            if (!event->follows)
                leader.event = NULL;
            if (!event->codes[kind].exists || event->has_addresses)
                continue;
            struct event_tally tally = {event, kind};
            int failure = open_tally(&tally, leader.event ? &leader : NULL, clock, tids);
            if (failure) {
                recorder_note(recorder, "The event %s could not be counted (%s).", event->name,
                              strerror(failure));
                close_tally(&tally);
                continue;
            }
            vector_push(&counts->tallies, tally);
            if (!event->follows)
                leader = tally;
        }
    }
}

void event_counts_deinit(struct event_counts *counts) {
    VECTOR_FOR_EACH (tally, &counts->tallies)
        close_tally(tally);
    vector_deinit(&counts->tallies);
}

void event_counts_set_counting(struct event_counts *counts, bool counting) {
    VECTOR_FOR_EACH (tally, &counts->tallies)
        VECTOR_FOR_EACH (descriptor, &tally->descriptors)
            ioctl(*descriptor, counting ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static void keep(uint64_t *kept, uint64_t *last, uint64_t now, double share) {
    *kept += (uint64_t)((double)(now - MIN(*last, now)) * share);
    *last = MAX(*last, now);
}

void event_counts_update(struct event_counts *counts, double share) {
    VECTOR_FOR_EACH (tally, &counts->tallies) {
        struct event_reading now = {0};
        VECTOR_FOR_EACH (descriptor, &tally->descriptors)
            event_reading_add(&now, *descriptor);
        counts->is_estimated |= share < 1 && now.count > tally->last.count;
        keep(&tally->kept.count, &tally->last.count, now.count, share);
        keep(&tally->kept.enabled_ns, &tally->last.enabled_ns, now.enabled_ns, share);
        keep(&tally->kept.running_ns, &tally->last.running_ns, now.running_ns, share);
    }
}

static bool is_on_all_cores(const struct event *event, const struct pmus *pmus) {
    for (size_t kind = 0; kind < event_kind_count(event, pmus); kind++)
        if (!event->codes[kind].exists)
            return false;
    return true;
}

void event_counts_store(struct event_counts *counts, struct journal_writer *journal, uint32_t rank,
                        const struct journal_totals *totals) {
    if (!counts->tallies.count || (!totals->final && totals->time_ns < 2 * counts->stored_at_ns))
        return;
    counts->stored_at_ns = totals->time_ns;
    CLEANUP(buffer_deinit) struct buffer lines = {0};
    VECTOR_FOR_EACH (event, &counts->plan->events) {
        unsigned flags = (is_on_all_cores(event, &counts->plan->pmus) ? 0 : COUNT_ON_SOME_CORES) |
                         (counts->is_estimated ? COUNT_ESTIMATED : 0) |
                         (event->kernel ? COUNT_WITH_KERNEL : 0);
        VECTOR_FOR_EACH (tally, &counts->tallies)
            if (tally->event == event)
                buffer_format(&lines, "%s %zu %u %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
                              event->name, tally->kind, flags, tally->kept.count,
                              tally->kept.enabled_ns, tally->kept.running_ns);
    }
    char key[sizeof FACT_EVENT_COUNTS + 10];
    snprintf(key, sizeof key, FACT_EVENT_COUNTS "%" PRIu32, rank);
    journal_write_fact(journal, key, "%s", buffer_text(&lines));
}
