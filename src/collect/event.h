/* One hardware or software event: how it is named, and how the kernel is asked for it. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "collect/event_library.h"

struct perf_event_attr;

#define EVENT_NAME_SIZE 128

struct event {
    char name[EVENT_NAME_SIZE];
    /* By kind of core. Unless `is_per_kind`, the first serves all. */
    struct event_code codes[PMU_LIMIT];
    bool is_per_kind;
    uint64_t period;   /* events between samples; 0 if it is only counted */
    bool user, kernel; /* the modes in which it counts */
    bool needs_kernel;
    unsigned precision; /* perf's precise_ip */
    /* The kernel takes these only in a group: */
    bool follows;                /* that of the last event before it that does not follow */
    struct event_code auxiliary; /* on the first kind of core, behind this event */
    bool has_addresses;          /* its samples say which data was touched */
};

/* A generic name, rHEX, a name that the kernel publishes, or one of libpfm4. */
bool event_find(struct event *event, const struct pmus *pmus, const char *name);
/* For a name that event_find does not know: it names the nearest ones. */
MUST_USE struct error *event_refuse_name(const char *name);
/* Visits the generic events that this user can count here. */
void event_list_generic(const struct pmus *pmus, event_visitor *visit, void *context);

bool event_is_software(const struct event *event);
static inline size_t event_kind_count(const struct event *event, const struct pmus *pmus) {
    return event->is_per_kind ? pmus->count : 1;
}
static inline size_t event_kind_of(const struct event *event, const struct pmus *pmus,
                                   uint32_t cpu) {
    return event->is_per_kind ? pmus_kind_of(pmus, cpu) : 0;
}

/* Sets the code and the modes. */
void event_describe(const struct event *event, size_t kind, struct perf_event_attr *attributes);
/* Returns a descriptor, or -1 with errno set. */
int event_open(struct perf_event_attr *attributes, uint32_t tid, int cpu, int leader);

/* Opens it on this thread for a trial, and gives up the kernel's mode, precision, and kinds of core
 * as far as it must. Returns 0, or the errno with which nothing was left. */
int event_try(struct event *event, const struct pmus *pmus);
/* Why the trial failed, with the remedy. The caller frees the text. */
NEVER_NULL char *event_explain(const struct event *event, const struct pmus *pmus, int failure);
