/* Finds the passes that touch the same memory, with a shadow of the lines that the burst writes.
 * A line is cut into granules that each of its stores covers whole, so no overlap is imagined.
 *
 * Only different passes are compared. Whatever recurs between the iterations of one pass also shows
 * between the last of one pass and the first of the next. */
#include "dependence/findings.h"

enum {
    LINE_SHIFT = 6,
    LINE_BYTES = 1 << LINE_SHIFT,
    GRANULE_LIMIT = 3 << 20,
    PAIR_LIMIT = 1 << 14,
    FRAME_BYTES = 8 << 20,
};

struct touch {
    uint32_t pass;        /* counted from 1; or 0 */
    uint32_t access : 24; /* of the trace */
    uint32_t address : 8; /* the low bits of its start */
};

struct granule {
    struct touch write, read; /* the last of each */
    struct touch older_read;  /* the last in an earlier pass than `read` */
};

struct line {
    uint32_t first_granule;
    uint32_t shift; /* of the size of its granules */
};

/* What the search keeps for each access of the trace. */
struct memo {
    uint64_t line_number;
    uint32_t line;
    bool is_read_back; /* a store, in its own pass */
    uint32_t partners[DEPENDENCE_KIND_COUNT], findings[DEPENDENCE_KIND_COUNT]; /* the last */
};

struct pair {
    uint32_t source, sink;
};

struct search {
    const struct trace *trace;
    finding_vector *findings;
    VECTOR(struct pair) pairs; /* beside the findings */
    struct map finding_ids, line_ids;
    VECTOR(struct line) lines;
    struct granule *granules;
    struct memo *memos;
    size_t event_count;
};

static uint32_t size_of(const struct search *search, const struct trace_event *event) {
    return MAX(search->trace->accesses.items[event->access].code->flow.size, 1);
}

/* Gives how many granules that adds. */
static size_t cut_lines(struct search *search, const struct trace_event *event) {
    uint32_t size = size_of(search, event);
    uint32_t shift = (uint32_t)__builtin_ctzll(event->address | size | LINE_BYTES);
    struct memo *memo = &search->memos[event->access];
    size_t added = 0;
    for (uint64_t number = event->address >> LINE_SHIFT;
         number <= (event->address + size - 1) >> LINE_SHIFT; number++) {
        if (!memo->line || memo->line_number != number)
            memo->line = map_intern(&search->line_ids, number, (uint32_t)search->lines.count);
        memo->line_number = number;
        if (memo->line == search->lines.count) {
            vector_push(&search->lines, (struct line){0, LINE_SHIFT});
            added++;
        }
        struct line *line = &search->lines.items[memo->line];
        if (shift < line->shift) {
            added += (LINE_BYTES >> shift) - (LINE_BYTES >> line->shift);
            line->shift = shift;
        }
    }
    return added;
}

static void make_shadow(struct search *search) {
    const struct trace *trace = search->trace;
    size_t count = 0;
    vector_resize(&search->lines, 1);
    while (search->event_count < trace->events.count && count < GRANULE_LIMIT) {
        const struct trace_event *event = &trace->events.items[search->event_count++];
        if (event->access != TRACE_NEXT_PASS &&
            trace->accesses.items[event->access].code->flow.stores)
            count += cut_lines(search, event);
    }
    search->granules = memory_allocate(count + 1, sizeof *search->granules);
    for (uint32_t i = 1, first = 0; i < search->lines.count; i++) {
        search->lines.items[i].first_granule = first;
        first += LINE_BYTES >> search->lines.items[i].shift;
    }
    for (size_t i = 0; i < trace->accesses.count; i++)
        search->memos[i].line_number = UINT64_MAX;
}

/* The iteration for which the access touched the byte at this offset from its start. */
static int64_t iteration_of(const struct trace *trace, struct touch touch, uint32_t offset) {
    const struct traced_access *access = &trace->accesses.items[touch.access];
    uint32_t lane = 0;
    if (access->lanes > 1) {
        lane = MIN(offset / (uint32_t)llabs(access->stride), access->lanes - 1);
        lane = access->stride < 0 ? access->lanes - 1 - lane : lane;
    }
    return (int64_t)touch.pass * trace->iterations_per_pass + access->first_iteration + lane;
}

static struct finding *find_finding(struct search *search, enum dependence_kind kind,
                                    struct pair pair, uint64_t address) {
    struct memo *memo = &search->memos[pair.sink];
    if (memo->findings[kind] && memo->partners[kind] == pair.source)
        return &search->findings->items[memo->findings[kind] - 1];
    uint64_t key = map_pair(pair.source, pair.sink) | (uint64_t)kind << 56;
    uint32_t id = map_get(&search->finding_ids, key);
    if (!id) {
        /* Each sink still gets one of each kind, so the verdict stands. */
        if (search->pairs.count >= PAIR_LIMIT && memo->findings[kind])
            return NULL;
        const struct traced_access *source = &search->trace->accesses.items[pair.source];
        const struct traced_access *sink = &search->trace->accesses.items[pair.sink];
        vector_push(search->findings,
                    (struct finding){kind,
                                     source->moves || sink->moves ? CARRIER_MEMORY : CARRIER_CELL,
                                     source->place, sink->place, UINT64_MAX, .address = address});
        vector_push(&search->pairs, pair);
        id = (uint32_t)search->findings->count;
        map_set(&search->finding_ids, key, id);
    }
    memo->partners[kind] = pair.source;
    memo->findings[kind] = id;
    return &search->findings->items[id - 1];
}

static void add_conflict(struct search *search, enum dependence_kind kind, struct touch source,
                         struct touch sink, uint64_t sink_address, uint64_t granule_address) {
    uint64_t shared = MAX(sink_address, granule_address);
    /* A load may cover only a part of the granule, and start after it. */
    int8_t source_offset = (int8_t)(uint8_t)(shared - source.address);
    if (source_offset < 0) {
        shared -= (uint64_t)(int64_t)source_offset;
        source_offset = 0;
    }
    struct finding *finding =
        find_finding(search, kind, (struct pair){source.access, sink.access}, sink_address);
    if (!finding)
        return;
    const struct traced_access *accesses = search->trace->accesses.items;
    /* Without the iterations within the passes, it is the least that it can be. */
    int64_t distance =
        finding->carrier == CARRIER_CELL || !accesses[source.access].is_placed ||
                !accesses[sink.access].is_placed
            ? (int64_t)(sink.pass - source.pass - 1) * search->trace->iterations_per_pass + 1
            : iteration_of(search->trace, sink, (uint32_t)(shared - sink_address)) -
                  iteration_of(search->trace, source, (uint32_t)source_offset);
    finding->least_distance = MIN(finding->least_distance, (uint64_t)MAX(distance, 1));
    finding->most_distance = MAX(finding->most_distance, (uint64_t)MAX(distance, 1));
}

static void read_granule(struct search *search, struct granule *granule, struct touch now,
                         uint64_t address, uint64_t granule_address) {
    if (granule->write.pass == now.pass) {
        search->memos[granule->write.access].is_read_back = true;
        return;
    }
    if (granule->write.pass)
        add_conflict(search, DEPENDENCE_RAW, granule->write, now, address, granule_address);
    if (granule->read.pass != now.pass)
        granule->older_read = granule->read;
    granule->read = now;
}

/* An update of what an earlier pass wrote is told once, as the RAW dependence of its read. */
static void write_granule(struct search *search, struct granule *granule, struct touch now,
                          uint64_t address, uint64_t granule_address) {
    bool is_update = granule->read.pass == now.pass;
    struct touch read = is_update ? granule->older_read : granule->read;
    if (read.pass)
        add_conflict(search, DEPENDENCE_WAR, read, now, address, granule_address);
    if (granule->write.pass && granule->write.pass != now.pass && !is_update)
        add_conflict(search, DEPENDENCE_WAW, granule->write, now, address, granule_address);
    *granule = (struct granule){now};
}

static void replay(struct search *search, const struct trace_event *event, uint32_t pass) {
    const struct data_flow *flow = &search->trace->accesses.items[event->access].code->flow;
    struct memo *memo = &search->memos[event->access];
    struct touch now = {pass, event->access & 0xffffff, event->address & 0xff};
    uint64_t end = event->address + size_of(search, event);
    for (uint64_t at = event->address; at < end;) {
        if (memo->line_number != at >> LINE_SHIFT) {
            memo->line_number = at >> LINE_SHIFT;
            memo->line = map_get(&search->line_ids, memo->line_number);
        }
        if (!memo->line) {
            at = (at | (LINE_BYTES - 1)) + 1;
            continue;
        }
        const struct line *line = &search->lines.items[memo->line];
        struct granule *granule =
            &search->granules[line->first_granule + (at % LINE_BYTES >> line->shift)];
        at = at >> line->shift << line->shift;
        if (flow->loads)
            read_granule(search, granule, now, event->address, at);
        if (flow->stores)
            write_granule(search, granule, now, event->address, at);
        at += UINT64_C(1) << line->shift;
    }
}

/* A temporary lies in the same place in each pass, which reads what it wrote there, or hands it to
 * a callee. */
static bool is_temporary(const struct search *search, uint32_t store) {
    const struct trace *trace = search->trace;
    const struct traced_access *access = &trace->accesses.items[store];
    bool is_local = access->first_address - trace->stack_pointer < FRAME_BYTES;
    return (search->memos[store].is_read_back && (!access->is_own || !access->moves) &&
            (!access->step || access->is_irregular)) ||
           (is_local && !access->step && !access->is_irregular && trace->blind_spots & BLIND_CALLS);
}

/* The compiler's own slots are private to a thread as they are. */
static void set_temporaries_apart(struct search *search) {
    const struct traced_access *accesses = search->trace->accesses.items;
    for (size_t i = 0; i < search->pairs.count; i++) {
        struct finding *finding = &search->findings->items[i];
        struct pair pair = search->pairs.items[i];
        if (finding->kind == DEPENDENCE_RAW)
            continue;
        if (accesses[pair.sink].code->is_slot)
            finding->is_withdrawn = true;
        else if (finding->kind == DEPENDENCE_WAW && is_temporary(search, pair.source))
            finding->kind = DEPENDENCE_PRIVATE;
    }
}

uint32_t conflicts_find(const struct trace *trace, finding_vector *findings) {
    struct search search = {
        trace, findings, .memos = memory_allocate(trace->accesses.count + 1, sizeof(struct memo))};
    findings->count = 0;
    make_shadow(&search);
    uint32_t pass = 0;
    for (size_t i = 0; i < search.event_count; i++) {
        if (trace->events.items[i].access == TRACE_NEXT_PASS)
            pass++;
        else
            replay(&search, &trace->events.items[i], pass);
    }
    set_temporaries_apart(&search);
    vector_deinit(&search.pairs);
    vector_deinit(&search.lines);
    map_deinit(&search.finding_ids);
    map_deinit(&search.line_ids);
    free(search.granules);
    free(search.memos);
    return pass;
}
