#include "collect/state_table.h"

static void write_state(void *context, uint64_t begin_ns, struct state_part part) {
    const struct state_thread *thread = context;
    struct collector *collector = thread->table->collector;
    tracker_store_thread(&collector->tracker, thread->thread);
    recorder_add_span(
        &collector->recorder, SERIES_STATES,
        (struct sample){begin_ns, .thread = thread->thread->id, .value = (uint32_t)part.key},
        part.duration_ns);
}

static void write_concurrency(void *recorder, uint64_t begin_ns, struct state_part part) {
    recorder_add_span(
        recorder, SERIES_CONCURRENCY,
        (struct sample){begin_ns, .value = (uint32_t)(part.key >> 32), .count = (uint32_t)part.key},
        part.duration_ns);
}

void state_table_init(struct state_table *table, struct collector *collector,
                      const struct state_method *method) {
    *table = (struct state_table){collector, method,
                                  .concurrency = {write_concurrency, &collector->recorder}};
    blocking_init(&table->blocking, collector);
}

static void free_thread(struct state_thread *thread) {
    state_slices_deinit(&thread->slices);
    free(thread);
}

void state_table_deinit(struct state_table *table) {
    VECTOR_FOR_EACH (thread, &table->threads.list)
        free_thread(*thread);
    roster_deinit(&table->threads);
    state_slices_deinit(&table->concurrency);
    blocking_deinit(&table->blocking);
}

void state_table_add(struct state_table *table, struct thread *thread) {
    struct state_thread *added = memory_allocate(1, sizeof *added);
    *added = (struct state_thread){thread, table, .since_ns = thread->begin_ns,
                                   .slices = {write_state, added}};
    roster_add(&table->threads, thread->id, added);
    table->method->begin_thread(added);
}

struct state_thread *state_table_find(const struct state_table *table, uint32_t id) {
    return roster_find(&table->threads, id);
}

static void flush_thread(struct state_thread *thread) {
    state_slices_flush(&thread->slices);
    wait_rows_flush(&thread->blocked.rows, &thread->table->collector->annotations);
}

void state_table_remove(struct state_thread *thread) {
    struct state_table *table = thread->table;
    flush_thread(thread);
    roster_remove(&table->threads, thread->thread->id);
    free_thread(thread);
}

void state_table_add_state(struct state_thread *thread, enum thread_state state, uint64_t begin_ns,
                           uint64_t end_ns) {
    const struct recorder *recorder = &thread->table->collector->recorder;
    if (!recorder->paused)
        state_slices_add(&thread->slices, state, MAX(begin_ns, recorder->origin_ns), end_ns);
}

void state_table_add_concurrency(struct state_table *table, uint32_t working, uint32_t ready,
                                 uint64_t end_ns) {
    const struct recorder *recorder = &table->collector->recorder;
    if (!recorder->paused)
        state_slices_add(&table->concurrency, map_pair(working, ready),
                         MAX(table->since_ns, recorder->origin_ns), end_ns);
    table->since_ns = MAX(table->since_ns, end_ns);
}

void state_table_flush(struct state_table *table) {
    VECTOR_FOR_EACH (thread, &table->threads.list)
        flush_thread(*thread);
    state_slices_flush(&table->concurrency);
}
