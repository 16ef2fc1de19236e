#include "import/perf_choice.h"

#include "base/clock.h"

#include <string.h>

#define LISTED_EVENT_LIMIT 8

static bool is_software(const struct perf_event *event, uint64_t config) {
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static bool is_clock(const struct perf_event *event) {
    return is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
           is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

/* The high half names the kind of core. */
static bool is_cycles(const struct perf_event *event) {
    return event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES;
}

bool perf_choice_covers(const struct perf_header *header, size_t chosen, size_t index) {
    const struct perf_event *first = &header->events.items[chosen];
    const struct perf_event *second = &header->events.items[index];
    return index == chosen ||
           (first->type == PERF_TYPE_HARDWARE && second->type == PERF_TYPE_HARDWARE &&
            first->config != second->config && (uint32_t)first->config == (uint32_t)second->config);
}

/* Those that sample, less those that `chosen` covers if that is an index. */
static char *list_events(const struct perf_header *header, size_t chosen) {
    struct buffer list = {0};
    for (size_t i = 0, count = 0; i < header->events.count && count <= LISTED_EVENT_LIMIT; i++) {
        const struct perf_event *event = &header->events.items[i];
        if (is_software(event, PERF_COUNT_SW_DUMMY) ||
            (chosen < header->events.count && perf_choice_covers(header, chosen, i)))
            continue;
        buffer_format(&list, "%s%s", count ? ", " : "",
                      count < LISTED_EVENT_LIMIT ? event->name : "and more");
        count++;
    }
    return buffer_text(&list);
}

/* Higher is better, and 0 does not do. A name may leave out the modifiers. */
static int rate(const struct perf_event *event, const char *wanted) {
    if (!wanted && (is_clock(event) || is_cycles(event)))
        return 3;
    if (!wanted)
        return is_software(event, PERF_COUNT_SW_DUMMY) ? 1 : 2;
    size_t length = strlen(wanted);
    if (strncmp(event->name, wanted, length) != 0)
        return 0;
    return event->name[length] ? strchr(":/", event->name[length]) != NULL : 2;
}

struct error *perf_choice_make(const struct import *import, const struct perf_header *header,
                               size_t *index) {
    int best = 0;
    for (size_t i = 0; i < header->events.count; i++) {
        int rating = rate(&header->events.items[i], import->options->event);
        *index = rating > best ? i : *index;
        best = MAX(best, rating);
    }
    if (!best) {
        AUTO_FREE char *list = list_events(header, SIZE_MAX);
        return error_usage("%s has no event '%s'; choose from %s", header->file->path,
                           import->options->event, list);
    }
    if (import->options->count_ns && is_clock(&header->events.items[*index]))
        return error_usage("%s measured its own times; leave out --ms-per-count",
                           header->file->path);
    return NULL;
}

static uint64_t count_ns(const struct import *import, const struct perf_event *event) {
    if (import->options->count_ns)
        return import->options->count_ns;
    bool is_rare = event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT;
    return is_rare && !is_clock(event) ? NS_PER_US : 1;
}

static bool is_paced_by_time(const struct import *import, const struct perf_event *event) {
    return is_cycles(event) && event->is_frequency && event->period && !import->options->count_ns;
}

uint64_t perf_choice_weigh_ns(const struct import *import, const struct perf_event *event,
                              uint64_t period) {
    uint64_t interval_ns = event->is_frequency && event->period ? NS_PER_S / event->period : 0;
    uint64_t weight_ns = interval_ns;
    if (period && __builtin_mul_overflow(period, count_ns(import, event), &weight_ns))
        return UINT64_MAX;
    /* The kernel starts each thread with tiny periods, and a cycle lasts at most about 1 ns. */
    if (is_paced_by_time(import, event))
        weight_ns = MIN(weight_ns, interval_ns);
    return MAX(weight_ns, 1);
}

void perf_choice_explain(struct import *import, const struct perf_header *header, size_t chosen) {
    const struct perf_event *event = &header->events.items[chosen];
    if (is_paced_by_time(import, event))
        recorder_note(&import->recorder,
                      "The times are estimated from the rate at which %s was sampled.",
                      event->name);
    else if (!is_clock(event))
        recorder_note(&import->recorder,
                      "The times are not measured CPU time: each count of %s is shown as %g ms, "
                      "which --ms-per-count changes.",
                      event->name, (double)count_ns(import, event) / NS_PER_MS);
    AUTO_FREE char *others = list_events(header, chosen);
    if (*others)
        recorder_note(&import->recorder, "The file also has %s; import with --event to see one.",
                      others);
}
