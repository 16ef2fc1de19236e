/* The memory that a program shares with its collector, through finalizing to a report. The input's
 * first byte picks the sources. FUZZ_MARK divides the rest into steps of the program: a byte for
 * the enum step, three for a number, and data.
 *
 * The clock is this file's, so that an input always does the same. Every record gets the id of a
 * process that cannot exist, so that the collector reads nothing of a real one. */
#include "base/clock.h"
#include "base/cursor.h"
#include "collect/collector.h"
#include "collect/observers.h"
#include "target.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum step {
    STEP_EVENT,    /* publishes a record, so many microseconds after the last drain */
    STEP_STACK,    /* likewise, in the pool of stacks */
    STEP_APPEND,   /* adds words to that block of a stream */
    STEP_SCRIBBLE, /* overwrites the streams' blocks from that offset */
    STEP_CHANNEL,  /* likewise, the channel from its `state` on */
    STEP_DRAIN,    /* after so many microseconds */
    STEP_FLUSH,
    STEP_COUNT,
};

#define IMPOSSIBLE_ID (UINT32_C(1) << 30) /* the kernel's ids end at 2^22 */
#define ORIGIN_NS NS_PER_S
#define GUARD_SIZE (1 << 20)
enum {
    STEP_LIMIT = 256
};

static uint64_t now_ns;

uint64_t __wrap_recorder_now_ns(const struct recorder *recorder);
uint64_t __wrap_recorder_now_ns(const struct recorder *recorder) {
    (void)recorder;
    return now_ns;
}

/* ASan does not watch mapped memory, so pages that fault lie on both sides. */
static void *map_guarded(size_t size) {
    uint8_t *room =
        mmap(NULL, size + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED || mprotect(room + GUARD_SIZE, size, PROT_READ | PROT_WRITE) != 0)
        fuzz_require(error_failure("cannot map the channel: %s", strerror(errno)));
    return room + GUARD_SIZE;
}

static void unmap_guarded(void *segment, size_t size) {
    munmap((uint8_t *)segment - GUARD_SIZE, size + 2 * GUARD_SIZE);
}

static void overwrite(void *room, size_t size, size_t offset, struct span data) {
    offset %= size;
    if (data.size)
        memcpy((uint8_t *)room + offset, data.bytes, MIN(data.size, size - offset));
}

static void publish(const struct pool *pool, uint64_t delay_us, struct span data) {
    size_t units = data.size / pool->unit_size + 1;
    struct wire_header *header = pool_take(pool, units);
    if (!header)
        return;
    overwrite(header, units * pool->unit_size, 0, data);
    if (!header->time_ns)
        header->time_ns = now_ns + delay_us * NS_PER_US;
    pool_publish(pool, header);
}

static void append(const struct pool *pool, uint64_t index, struct span data) {
    struct stream_block *block = pool_unit(pool, index % POOL_WORD_UNITS);
    uint32_t used = block->used % STREAM_BLOCK_WORDS;
    overwrite(block->words, sizeof block->words, 8 * (size_t)used, data);
    block->used = used + (uint32_t)(data.size + 7) / 8;
}

static void make_ids_impossible(const struct pool *pool) {
    for (size_t word = 0; word < pool->word_count; word++) {
        for (uint64_t used = pool->state->words[word].taken | pool->state->words[word].ready; used;
             used &= used - 1) {
            size_t index = word * POOL_WORD_UNITS + (size_t)__builtin_ctzll(used);
            struct wire_header *header = pool_unit(pool, index);
            header->pid |= IMPOSSIBLE_ID;
            header->tid |= IMPOSSIBLE_ID;
        }
    }
}

static void drain(struct collector *collector, uint64_t delay_us) {
    make_ids_impossible(&collector->samplers.host.events);
    make_ids_impossible(&collector->samplers.host.stacks);
    collector->merge.watermark_ns = now_ns += delay_us * NS_PER_US;
    runtime_source_gather(&collector->samplers.runtime, &collector->merge);
    merge_deliver(&collector->merge);
    OBSERVERS_CALL(&collector->annotations.observers, drained, now_ns);
    collector->elapsed_ns = now_ns - ORIGIN_NS;
}

static void flush(struct collector *collector, bool final) {
    struct recorder *recorder = &collector->recorder;
    counters_store(&collector->annotations.counters, recorder->journal, collector->elapsed_ns);
    OBSERVERS_CALL(&collector->annotations.observers, flush, now_ns, final);
    recorder_flush(
        recorder, &(struct journal_totals){collector->elapsed_ns,
                                           recorder_paused_ns(recorder, collector->elapsed_ns),
                                           .lost_samples = recorder->lost_samples, .final = final});
}

static void take_step(struct collector *collector, struct span part) {
    const struct runtime_host *host = &collector->samplers.host;
    struct cursor in = cursor_at(part, 0);
    enum step step = (enum step)(cursor_unsigned(&in, 1) % STEP_COUNT);
    uint64_t number = cursor_unsigned(&in, 3);
    struct span data = cursor_bytes(&in, cursor_left(&in));
    size_t state_offset = offsetof(struct channel, state);
    if (step == STEP_EVENT || step == STEP_STACK) {
        publish(step == STEP_EVENT ? &host->events : &host->stacks, number, data);
    } else if (step == STEP_APPEND) {
        append(&host->streams, number, data);
    } else if (step == STEP_SCRIBBLE) {
        overwrite(host->streams.units, POOL_WORD_UNITS * STREAM_BLOCK_SIZE, number, data);
    } else if (step == STEP_CHANNEL) {
        overwrite((uint8_t *)host->channel + state_offset, sizeof *host->channel - state_offset,
                  number, data);
    } else {
        drain(collector, number);
    }
    if (step == STEP_FLUSH) {
        samplers_tidy(&collector->samplers, now_ns);
        flush(collector, false);
    }
}

static void start(struct collector *collector) {
    fuzz_require(recorder_init(&collector->recorder, fuzz_scratch(), 0));
    collector->recorder.origin_ns = now_ns = ORIGIN_NS;
    journal_write_fact(collector->recorder.journal, FACT_ANALYSIS, "%s",
                       collector->options->analysis->name);
    tracker_init(&collector->tracker, &collector->recorder);
    annotations_init(&collector->annotations, &collector->tracker, &collector->options->selection);
    struct channel *channel = map_guarded(channel_size(1));
    channel->stack_word_count = 1;
    collector->samplers.host =
        (struct runtime_host){channel, channel_events(channel), channel_stacks(channel),
                              stream_pool(map_guarded(stream_pool_size(1)), 1)};
    runtime_source_init(&collector->samplers.runtime, &collector->samplers.host,
                        &collector->attribution, true);
    collector->attribution.tick_interval_ns = NS_PER_MS;
    observers_start(collector);
}

static void finish(struct collector *collector) {
    drain(collector, 1000);
    OBSERVERS_CALL(&collector->annotations.observers, conclude, now_ns);
    stream_source_sweep(&collector->samplers.runtime.streams, true);
    annotations_conclude(&collector->annotations);
    tracker_conclude(&collector->tracker);
    flush(collector, true);

    merge_deinit(&collector->merge);
    runtime_source_deinit(&collector->samplers.runtime);
    attribution_deinit(&collector->attribution);
    annotations_deinit(&collector->annotations);
    tracker_deinit(&collector->tracker);
    recorder_deinit(&collector->recorder);
    unmap_guarded(collector->samplers.host.channel, channel_size(1));
    unmap_guarded(collector->samplers.host.streams.state, stream_pool_size(1));
}

void fuzz_ring(struct span input) {
    /* The others read /proc or perf, and nothing that the program writes. */
    static const unsigned sources = SOURCE_WAITS | SOURCE_OPENMP | SOURCE_MPI | SOURCE_MPI_TRACE |
                                    SOURCE_CALLS | SOURCE_HEAP | SOURCE_ALLOCATIONS |
                                    SOURCE_ACCESSES | SOURCE_IO;
    if (!input.size)
        return;
    const struct analysis *analysis = &analyses[input.bytes[0] % analysis_count];
    struct collect_options options = {analysis, analysis->sources & sources,
                                      .interval_ns = NS_PER_MS, .follow_children = true};
    struct collector collector = {
        .options = &options,
        .target.pid = IMPOSSIBLE_ID,
        .attribution = {&collector.tracker, &collector.placement, &collector.annotations},
        .samplers = {&options, &collector.attribution},
        .recorded_share = 1};
    start(&collector);
    struct span rest = {input.bytes + 1, input.size - 1}, part;
    for (size_t i = 0; i < STEP_LIMIT && fuzz_take_part(&rest, FUZZ_MARK, &part); i++)
        take_step(&collector, part);
    finish(&collector);
    fuzz_report(fuzz_finalize(), input);
}
