#include "instrument/exchange.h"

#include <string.h>

enum {
    PAGE_BYTES = 4096,
    THREAD_LIMIT = 4096,
    CRAMPED_THREAD_LIMIT = 256,
    CHUNK_LIMIT = 32768, /* 128 MB */
    LONG_BURST_CHUNKS = 2048,
    BRIEF_BURST_CHUNKS = 4,
};

static uint64_t reserve(struct loops_header *layout, size_t size) {
    uint64_t offset = layout->size;
    layout->size += (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    return offset;
}

#define BYTES_OF(vector) ((vector)->count * VECTOR_ITEM_SIZE(vector))

size_t exchange_init(struct instrument_exchange *exchange, const struct instrument_plan *plan,
                     bool is_cramped) {
    *exchange = (struct instrument_exchange){plan};
    struct loops_header *layout = &exchange->layout;
    layout->module_count = (uint32_t)plan->modules.count;
    layout->stretch_count = (uint32_t)plan->stretches.count;
    layout->watch_count = (uint32_t)plan->watches.count;
    layout->thread_limit = is_cramped ? CRAMPED_THREAD_LIMIT : THREAD_LIMIT;
    layout->chunk_limit = layout->watch_count > 1 ? CHUNK_LIMIT : 1;
    layout->burst_chunk_limit = plan->has_brief_bursts ? BRIEF_BURST_CHUNKS : LONG_BURST_CHUNKS;
    size_t words = loops_counter_word(layout->watch_count, layout->stretch_count);
    /* Whole cache lines, and one between, so that threads share none. */
    layout->thread_size =
        (sizeof(struct loops_thread) + words * sizeof(uint64_t)) / 128 * 128 + 256;
    reserve(layout, sizeof *layout);
    layout->modules = reserve(layout, BYTES_OF(&plan->modules));
    layout->expected = reserve(layout, BYTES_OF(&plan->expected));
    layout->references = reserve(layout, BYTES_OF(&plan->references));
    layout->patches = reserve(layout, BYTES_OF(&plan->patches));
    layout->stretches = reserve(layout, BYTES_OF(&plan->stretches));
    layout->watches = reserve(layout, BYTES_OF(&plan->watches));
    layout->bytes = reserve(layout, plan->bytes.size);
    layout->threads = reserve(layout, layout->thread_limit * layout->thread_size);
    layout->chunks = reserve(layout, layout->chunk_limit * sizeof(struct loops_chunk));
    return layout->size;
}

static void put(struct instrument_exchange *exchange, uint64_t offset, const void *bytes,
                size_t size) {
    if (size)
        memcpy((uint8_t *)exchange->segment + offset, bytes, size);
}

void exchange_fill(struct instrument_exchange *exchange, void *segment) {
    const struct instrument_plan *plan = exchange->plan;
    const struct loops_header *layout = &exchange->layout;
    exchange->segment = segment;
    put(exchange, 0, layout, sizeof *layout);
    put(exchange, layout->modules, plan->modules.items, BYTES_OF(&plan->modules));
    put(exchange, layout->expected, plan->expected.items, BYTES_OF(&plan->expected));
    put(exchange, layout->references, plan->references.items, BYTES_OF(&plan->references));
    put(exchange, layout->patches, plan->patches.items, BYTES_OF(&plan->patches));
    put(exchange, layout->stretches, plan->stretches.items, BYTES_OF(&plan->stretches));
    put(exchange, layout->watches, plan->watches.items, BYTES_OF(&plan->watches));
    put(exchange, layout->bytes, plan->bytes.bytes, plan->bytes.size);
}

const char *exchange_obstacle(const struct instrument_exchange *exchange, uint32_t module) {
    static const char *const reasons[LOOPS_FATE_COUNT] = {
        [LOOPS_NOT_LOADED] = "this run did not load the file that the survey saw",
        [LOOPS_HAS_THREADS] = "its process had threads before Sonde's runtime started",
        [LOOPS_USES_GS] = "its process uses the register gs, which holds the counters",
        [LOOPS_NO_ROOM] = "there was no free memory within 2 GB of it",
        [LOOPS_FORBIDDEN] = "this system forbids changing code in memory",
    };
    uint32_t fate =
        LOOPS_TABLE(&exchange->layout, exchange->segment, modules, struct loops_module)[module]
            .fate;
    return reasons[fate < LOOPS_FATE_COUNT ? fate : LOOPS_NOT_LOADED];
}

static uint32_t threads_taken(const struct instrument_exchange *exchange) {
    return ((const struct loops_header *)exchange->segment)->threads_taken;
}

bool exchange_is_crowded(const struct instrument_exchange *exchange) {
    return threads_taken(exchange) > exchange->layout.thread_limit;
}

/* Until this is done, `taken` holds how often the branch was not taken. */
static void derive(const struct instrument_subject *subject, struct stretch_count *counts) {
    /* What stays in the original has no counter there, and runs whenever what falls into it did. */
    uint64_t uncounted = 0;
    for (size_t i = 0; i < subject->stretches.count; i++) {
        const struct stretch *stretch = &subject->stretches.items[i];
        uint32_t last = stretch_last(stretch);
        enum instruction_flow flow = subject_code(subject, last)->decoded.flow;
        uncounted = subject->instructions.items[stretch->first].stays ? uncounted : 0;
        counts[i].runs += uncounted;
        if (flow == FLOW_CALL)
            uncounted = counts[i].runs;
        else if (flow != FLOW_NEXT)
            uncounted = 0;
        uint64_t falls = flow != FLOW_BRANCH                      ? counts[i].runs
                         : subject_counts_falls(subject, stretch) ? counts[i].taken
                                                                  : counts[i + 1].runs;
        counts[i].taken = counts[i].runs - MIN(falls, counts[i].runs);
    }
}

void exchange_read_counts(const struct instrument_exchange *exchange,
                          struct stretch_count *counts) {
    const struct loops_header *layout = &exchange->layout;
    for (uint32_t i = 0; i < layout->stretch_count; i++)
        counts[i] = (struct stretch_count){0};
    for (uint32_t thread = 0; thread < MIN(threads_taken(exchange), layout->thread_limit);
         thread++) {
        const uint64_t *words = loops_thread_at(layout, exchange->segment, thread)->words;
        for (uint32_t i = 0; i < layout->stretch_count; i++) {
            counts[i].runs += words[loops_counter_word(layout->watch_count, i)];
            counts[i].taken += words[loops_counter_word(layout->watch_count, i) + 1];
        }
    }
    VECTOR_FOR_EACH (subject, &exchange->plan->subjects)
        derive(subject, counts + subject->first_stretch);
}
