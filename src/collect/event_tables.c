#include "collect/event_tables.h"

#include <stdio.h>
#include <string.h>

enum {
    LOAD_PERIOD = 10007,
    LEAST_LOAD_LATENCY = 30,    /* cycles: more than a hit in the first two caches takes */
    OPERATION_PERIOD = 1000000, /* cycles; IBS takes multiples of 16 */
};

/* A list of models ends with a 0. */
#define IVY_BRIDGE_TO_BROADWELL "\x3a\x3e\x3c\x3f\x45\x46\x3d\x47\x4f\x56"
#define SKYLAKE "\x4e\x5e\x55\x8e\x9e\xa5\xa6"
#define ICE_LAKE "\x6a\x6c\x7d\x7e\x8c\x8d\xa7"
#define GOLDEN_COVE "\x8f\xcf\x97\x9a\xb7\xba\xbf\xaa\xad\xae"

/* Each comment has the vendor's name. */
static const struct {
    const char *name;
    uint64_t config;
    const char *models;
} intel_events[] = {
    {"ops-issued", 0x010e, IVY_BRIDGE_TO_BROADWELL SKYLAKE},    /* UOPS_ISSUED.ANY */
    {"slots-retired", 0x02c2, IVY_BRIDGE_TO_BROADWELL SKYLAKE}, /* UOPS_RETIRED.RETIRE_SLOTS */
    {"slots-unfed", 0x019c, IVY_BRIDGE_TO_BROADWELL SKYLAKE},   /* IDQ_UOPS_NOT_DELIVERED.CORE */
    {"recovery-cycles", 0x0100030d, IVY_BRIDGE_TO_BROADWELL},   /* INT_MISC.RECOVERY_CYCLES */
    {"recovery-cycles", 0x010d, SKYLAKE},
    {"load-stall-cycles", 0x060006a3,
     IVY_BRIDGE_TO_BROADWELL},                           /* CYCLE_ACTIVITY.STALLS_LDM_PENDING */
    {"load-stall-cycles", 0x140014a3, SKYLAKE ICE_LAKE}, /* CYCLE_ACTIVITY.STALLS_MEM_ANY */
    {"load-stall-cycles", 0x050021a6, GOLDEN_COVE},      /* EXE_ACTIVITY.BOUND_ON_LOADS */
};

/* From Zen 4 on. Earlier cores do not count their slots. */
static const struct {
    const char *name;
    uint64_t config;
} zen_events[] = {
    {"ops-dispatched", 0x07aa},        /* de_src_op_disp.all */
    {"ops-retired", 0x00c1},           /* ex_ret_ops */
    {"slots-unfed", 0x1000001a0},      /* de_no_dispatch_per_slot.no_ops_from_frontend */
    {"slots-stalled", 0x100001ea0},    /* de_no_dispatch_per_slot.backend_stalls */
    {"unretired-cycles", 0x02d6},      /* ex_no_retire.not_complete */
    {"unretired-load-cycles", 0xa2d6}, /* ex_no_retire.load_not_complete */
};

/* The kernel publishes these from Ice Lake and Tremont on. Where it has the first, they are one
 * register, which only a group can read. */
static const char *const published_events[] = {"slots", "topdown-retiring", "topdown-bad-spec",
                                               "topdown-fe-bound", "topdown-be-bound"};

static struct event make_event(const struct pmus *pmus, const char *name) {
    struct event event = {.is_per_kind = pmus->count > 1, .user = true, .kernel = true};
    snprintf(event.name, sizeof event.name, "%s", name);
    return event;
}

static bool encode_published(const struct pmus *pmus, struct event *event) {
    bool exists = false;
    for (size_t kind = 0; kind < pmus->count; kind++) {
        event->codes[kind] = pmus_encode(pmus, pmus->kinds[kind].name, event->name);
        exists |= event->codes[kind].exists;
    }
    return exists;
}

/* For the first kind of core, which on a hybrid CPU is the large one. */
static void add_raw(const struct pmus *pmus, const char *name, uint64_t config,
                    event_vector *events) {
    struct event event = make_event(pmus, name);
    event.codes[0] = (struct event_code){true, pmus->kinds[0].type, {config}};
    vector_push(events, event);
}

static bool is_zen_4_or_later(const struct pmus *pmus) {
    bool is_zen_4 = (pmus->model >= 0x10 && pmus->model <= 0x1f) ||
                    (pmus->model >= 0x60 && pmus->model <= 0xaf);
    return pmus->vendor == VENDOR_AMD &&
           (pmus->family == 0x1a || (pmus->family == 0x19 && is_zen_4));
}

void event_tables_list_pipeline(const struct pmus *pmus, event_vector *events) {
    if (!pmus->count)
        return;
    bool has_leader = false;
    for (size_t i = 0; i < COUNT_OF(published_events); i++) {
        struct event event = make_event(pmus, published_events[i]);
        event.follows = has_leader;
        if (!encode_published(pmus, &event))
            continue;
        vector_push(events, event);
        has_leader |= !i;
    }
    bool is_intel = pmus->vendor == VENDOR_INTEL && pmus->family == 6 && pmus->model;
    for (size_t i = 0; is_intel && i < COUNT_OF(intel_events); i++)
        if (strchr(intel_events[i].models, (int)pmus->model))
            add_raw(pmus, intel_events[i].name, intel_events[i].config, events);
    for (size_t i = 0; is_zen_4_or_later(pmus) && i < COUNT_OF(zen_events); i++)
        add_raw(pmus, zen_events[i].name, zen_events[i].config, events);
}

bool event_tables_find_addresses(const struct pmus *pmus, struct event *event) {
    *event = make_event(pmus, "mem-loads");
    event->has_addresses = true;
    if (encode_published(pmus, event)) {
        for (size_t kind = 0; kind < pmus->count; kind++)
            event->codes[kind].config[1] = LEAST_LOAD_LATENCY;
        event->auxiliary = pmus_encode(pmus, pmus->kinds[0].name, "mem-loads-aux");
        event->period = LOAD_PERIOD;
        event->precision = 2;
        return true;
    }
    long type = pmus_read_type(pmus, "ibs_op");
    *event = make_event(pmus, "ibs_op");
    event->codes[0] = (struct event_code){type >= 0, (uint32_t)type};
    event->period = OPERATION_PERIOD;
    event->has_addresses = true;
    return type >= 0;
}
