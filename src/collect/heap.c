/* A block that is allocated in a pause, or outside the selection, is in no figure. One that is
 * freed there is gone all the same. The program may have written anything into its events. */
#include "collect/heap.h"

#include "base/clock.h"
#include "collect/footprint.h"
#include "collect/heap_ledger.h"

#include <math.h>

#define NO_ACCOUNT UINT32_MAX
#define ADDRESS_LIMIT (UINT64_C(1) << 57)
/* The fuzzers lower this, as they do the limits of an import. */
#ifndef HEAP_SIZE_BITS
#define HEAP_SIZE_BITS 47
#endif
#define SIZE_LIMIT (UINT64_C(1) << HEAP_SIZE_BITS)
#define ROW_BYTES_LIMIT (UINT32_C(1) << 31)
#define SHORTEST_SLICE_NS NS_PER_MS
#define LONGEST_SLICE_NS (250 * NS_PER_MS)
enum {
    SLICES_IN_RUN = 200
};

/* The live bytes over a short time, of which the highest and the last are stored. */
struct slice {
    uint64_t end_ns; /* 0 if nothing has changed */
    uint64_t highest, highest_ns, last, last_ns;
};

struct heap_process {
    uint32_t id, thread;

    struct heap_ledger ledger;
    struct slice slice;
    uint32_t stream_count; /* that may still have events */
};

struct heap_thread {
    struct heap_process *process;
    heap_block_vector released; /* by its last FREE or UNMAP */
};

struct heap {
    struct collector *collector;
    VECTOR(struct heap_process *) processes; /* until they are settled */
    VECTOR(struct heap_process *) processes_by_id;
    VECTOR(struct heap_thread) threads; /* by id */
    heap_block_vector displaced;
    bool keeps_accounts;
};

static void free_process(struct heap_process *process) {
    heap_ledger_deinit(&process->ledger);
    free(process);
}

static void destroy(void *self) {
    struct heap *heap = self;
    VECTOR_FOR_EACH (process, &heap->processes)
        free_process(*process);
    VECTOR_FOR_EACH (thread, &heap->threads)
        vector_deinit(&thread->released);
    heap_blocks_deinit(&heap->collector->heap_blocks);
    vector_deinit(&heap->processes);
    vector_deinit(&heap->processes_by_id);
    vector_deinit(&heap->threads);
    vector_deinit(&heap->displaced);
    free(heap);
}

static struct heap_thread *thread_of(struct heap *heap, const struct annotated_thread *owner) {
    if (owner->id >= heap->threads.count)
        vector_resize(&heap->threads, (size_t)owner->id + 1);
    struct heap_thread *thread = &heap->threads.items[owner->id];
    if (thread->process)
        return thread;
    if (owner->process_id >= heap->processes_by_id.count)
        vector_resize(&heap->processes_by_id, (size_t)owner->process_id + 1);
    struct heap_process **process = &heap->processes_by_id.items[owner->process_id];
    if (!*process) {
        *process = memory_allocate(1, sizeof **process);
        **process = (struct heap_process){owner->process_id};
        vector_push(&heap->processes, *process);
    }
    thread->process = *process;
    thread->process->stream_count++;
    return thread;
}

static void end_slice(struct recorder *recorder, struct heap_process *process) {
    const struct slice *slice = &process->slice;
    if (slice->highest > slice->last)
        footprint_write(recorder, process->thread, FOOTPRINT_HEAP, slice->highest_ns,
                        slice->highest);
    if (slice->end_ns)
        footprint_write(recorder, process->thread, FOOTPRINT_HEAP, slice->last_ns, slice->last);
    process->slice = (struct slice){0};
}

static void follow_live_bytes(struct recorder *recorder, struct heap_process *process,
                              uint64_t time_ns) {
    struct slice *slice = &process->slice;
    if (time_ns >= slice->end_ns) {
        end_slice(recorder, process);
        uint64_t length_ns = recorder_elapsed_ns(recorder, time_ns) / SLICES_IN_RUN;
        slice->end_ns = time_ns + MIN(MAX(length_ns, SHORTEST_SLICE_NS), LONGEST_SLICE_NS);
    }
    slice->last = process->ledger.live_bytes;
    slice->last_ns = time_ns;
    if (slice->last > slice->highest) {
        slice->highest = slice->last;
        slice->highest_ns = time_ns;
    }
}

static void release(struct heap *heap, struct heap_process *process, uint64_t address,
                    uint64_t size, heap_block_vector *released) {
    released->count = 0;
    heap_blocks_remove(&heap->collector->heap_blocks, process->id, address, size, released);
    VECTOR_FOR_EACH (block, released)
        if (block->account != NO_ACCOUNT)
            heap_ledger_release(&process->ledger, block);
}

/* What lies in its place has gone unseen. */
static void hold(struct heap *heap, struct heap_process *process, struct heap_block block,
                 uint64_t time_ns) {
    release(heap, process, block.address, block.size, &heap->displaced);
    heap_blocks_add(&heap->collector->heap_blocks, process->id, block);
    if (block.account != NO_ACCOUNT)
        heap_ledger_hold(&process->ledger, &block, time_ns);
}

static void allocate(struct heap *heap, struct heap_process *process, struct heap_block block,
                     uint64_t time_ns) {
    struct collector *collector = heap->collector;
    struct sample place = {.thread = block.thread, .stack = block.stack};
    block.account = NO_ACCOUNT;
    if (heap->keeps_accounts && !collector->recorder.paused &&
        annotations_label(&collector->annotations, process->id, &place)) {
        block.account = heap_ledger_open(&process->ledger, &place);
        heap_ledger_count(&process->ledger, &block, time_ns);
        process->thread = process->thread ? process->thread : block.thread;
    }
    hold(heap, process, block, time_ns);
}

/* Of an event without a size, the block is its first byte. */
static struct heap_block block_of(const struct annotation *event, uint32_t thread) {
    uint64_t size = stream_operand_count(event->kind) == 2 ? event->operands[1] : 1;
    bool is_sample = event->kind == STREAM_HEAP_SAMPLE;
    return (struct heap_block){event->operands[0],
                               is_sample ? (uint32_t)size : size,
                               is_sample ? size >> 32 : size,
                               event->stack,
                               thread,
                               .is_mapping = event->kind >= STREAM_HEAP_MAP};
}

static void take_event(void *self, const struct annotated_thread *owner,
                       const struct annotation *event) {
    struct heap *heap = self;
    struct recorder *recorder = &heap->collector->recorder;
    if (event->kind == STREAM_HEAP_HIDDEN)
        recorder_note(recorder,
                      "The executable has its own malloc, or a script put one first in LD_PRELOAD, "
                      "so only what that takes from the C library or maps is seen. Link the "
                      "allocator as a shared library, or set LD_PRELOAD before Sonde starts.");
    if (event->kind < STREAM_HEAP_BLOCK || event->kind > STREAM_HEAP_UNDO)
        return;
    struct heap_block block = block_of(event, owner->id);
    if (!block.size || block.size > SIZE_LIMIT || block.address > ADDRESS_LIMIT)
        return;
    struct heap_thread *thread = thread_of(heap, owner);
    struct heap_process *process = thread->process;
    if (event->kind == STREAM_HEAP_FREE || event->kind == STREAM_HEAP_UNMAP) {
        release(heap, process, block.address, block.size, &thread->released);
    } else if (event->kind == STREAM_HEAP_UNDO) {
        VECTOR_FOR_EACH (kept, &thread->released)
            hold(heap, process, *kept, event->time_ns);
        thread->released.count = 0;
    } else if (event->kind != STREAM_HEAP_REMAP || thread->released.count) {
        allocate(heap, process, block, event->time_ns);
    }
    if (process->thread && !recorder->paused)
        follow_live_bytes(recorder, process, event->time_ns);
}

static void write_amount(const struct heap *heap, enum series series, struct sample row,
                         uint64_t time_ns, struct heap_amount amount) {
    if (!amount.bytes)
        return;
    struct recorder *recorder = &heap->collector->recorder;
    row.time_ns = recorder_elapsed_ns(recorder, time_ns);
    row.stack = stack_table_write(&heap->collector->annotations.stacks, row.stack, row.thread,
                                  recorder->journal);
    row.count = (uint32_t)fmin(fmax(round(amount.blocks), 0), UINT32_MAX);
    row.value = (uint32_t)fmin(ceil(sqrt(fabs(amount.variance))), UINT32_MAX);
    for (; amount.bytes; row.count = row.value = 0) {
        row.weight_ns = (uint32_t)MIN(amount.bytes, ROW_BYTES_LIMIT);
        amount.bytes -= row.weight_ns;
        journal_write_row(recorder->journal, series, &row);
    }
}

/* Its last stream has ended, and no other will follow. */
static bool is_over(const struct heap *heap, const struct heap_process *process) {
    if (process->stream_count)
        return false;
    const struct process *live;
    TAILQ_FOREACH(live, &heap->collector->tracker.processes, link) {
        if (live->id == process->id)
            return false;
    }
    return true;
}

static void settle(struct heap *heap, struct heap_process *process, uint64_t time_ns) {
    const struct heap_ledger *ledger = &process->ledger;
    VECTOR_FOR_EACH (account, &ledger->accounts) {
        write_amount(heap, SERIES_AT_PEAK, account->place, ledger->peak_ns,
                     heap_ledger_at_peak(ledger, account));
        write_amount(heap, SERIES_AT_EXIT, account->place, time_ns, account->live);
    }
    heap_blocks_forget(&heap->collector->heap_blocks, process->id);
    heap->processes_by_id.items[process->id] = NULL;
    free_process(process);
}

static void flush(void *self, uint64_t time_ns, bool final) {
    struct heap *heap = self;
    size_t kept = 0;
    VECTOR_FOR_EACH (each, &heap->processes) {
        struct heap_process *process = *each;
        end_slice(&heap->collector->recorder, process);
        VECTOR_FOR_EACH (account, &process->ledger.accounts) {
            write_amount(heap, SERIES_ALLOCATED, account->place, account->since_ns,
                         account->unwritten);
            account->unwritten = (struct heap_amount){0};
        }
        if (final || is_over(heap, process))
            settle(heap, process, time_ns);
        else
            heap->processes.items[kept++] = process;
    }
    heap->processes.count = kept;
}

static void stream_end(void *self, const struct annotated_thread *owner) {
    struct heap *heap = self;
    if (owner->id >= heap->threads.count || !heap->threads.items[owner->id].process)
        return;
    struct heap_thread *thread = &heap->threads.items[owner->id];
    thread->process->stream_count--;
    thread->process = NULL;
    vector_deinit(&thread->released);
}

static void conclude(void *self, uint64_t time_ns) {
    (void)time_ns;
    const struct heap *heap = self;
    struct collector *collector = heap->collector;
    if (collector->annotations.faults[FAULT_LOST])
        recorder_note(&collector->recorder,
                      "Some events were lost, so allocations may be missing, and blocks that were "
                      "freed may seem to be live.");
    if (!heap->threads.count)
        recorder_note(&collector->recorder,
                      "No allocation was seen. They are recorded only in a dynamically linked "
                      "program that starts under Sonde.");
}

struct observing heap_create(struct collector *collector) {
    static const struct observer observer = {.destroy = destroy,
                                             .event = take_event,
                                             .stream_end = stream_end,
                                             .conclude = conclude,
                                             .flush = flush};
    const struct collect_options *options = collector->options;
    struct heap *heap = memory_allocate(1, sizeof *heap);
    heap->collector = collector;
    heap->keeps_accounts = options->sources & SOURCE_ALLOCATIONS;
    uint32_t usual_size = heap->keeps_accounts ? HEAP_USUAL_EXACT_SIZE : HEAP_USUAL_OBJECT_SIZE;
    if (collector->samplers.host.channel)
        collector->samplers.host.channel->heap = (struct heap_settings){
            options->exact_block_size ? options->exact_block_size : usual_size,
            heap->keeps_accounts};
    return (struct observing){&observer, heap};
}
