#include "trace/merge.h"

static void sift_down(struct trace_merge *merge, size_t index, struct merge_place place) {
    struct merge_place *heap = merge->heap.items;
    size_t count = merge->heap.count;
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && heap[child + 1].time_ns < heap[child].time_ns;
        if (place.time_ns <= heap[child].time_ns)
            break;
        heap[index] = heap[child];
    }
    heap[index] = place;
}

static bool advance(struct trace_merge *merge, struct merge_lane *lane) {
    if (++lane->next < lane->count) {
        __builtin_prefetch(&lane->ahead[lane->next] + 1);
        return true;
    }
    lane->next = lane->count = 0;
    while (lane->count < MERGE_AHEAD_COUNT &&
           trace_cursor_next(&lane->cursor, &lane->ahead[lane->count]))
        lane->count++;
    if (lane->count)
        return true;
    if (!merge->error)
        merge->error = trace_cursor_check(&lane->cursor);
    buffer_deinit(&lane->cursor.bytes);
    return false;
}

static struct merge_place place_of(const struct trace_merge *merge, uint32_t index) {
    const struct merge_lane *lane = &merge->lanes.items[index];
    return (struct merge_place){(int64_t)lane->ahead[lane->next].begin_ns + lane->shift_ns, index};
}

void trace_merge_init(struct trace_merge *merge, const struct result *result,
                      const int64_t *shifts_ns) {
    *merge = (struct trace_merge){0};
    for (uint32_t id = 1; id < result->threads.count; id++) {
        const struct result_thread *thread = &result->threads.items[id];
        const struct result_process *process = &result->processes.items[thread->process];
        if (!thread->last_trace_block || !process->rank)
            continue;
        vector_resize(&merge->lanes, merge->lanes.count + 1);
        struct merge_lane *lane = vector_last(&merge->lanes);
        lane->thread = id;
        lane->rank = result->ranks.items[process->rank].number;
        lane->shift_ns = shifts_ns ? shifts_ns[process->part] : 0;
        trace_cursor_init(&lane->cursor, result, id, 0);
        if (advance(merge, lane))
            vector_push(&merge->heap, place_of(merge, (uint32_t)merge->lanes.count - 1));
    }
    for (size_t index = merge->heap.count / 2; index--;)
        sift_down(merge, index, merge->heap.items[index]);
}

void trace_merge_deinit(struct trace_merge *merge) {
    VECTOR_FOR_EACH (lane, &merge->lanes)
        trace_cursor_deinit(&lane->cursor);
    vector_deinit(&merge->lanes);
    vector_deinit(&merge->heap);
    error_destroy(merge->error);
}

/* The first lane's turn is next, and then probably that of one of its two children in the heap. */
static void prefetch_next(const struct trace_merge *merge) {
    for (size_t i = 1; i < MIN(merge->heap.count, 3); i++)
        __builtin_prefetch(&merge->lanes.items[merge->heap.items[i].lane]);
    if (!merge->heap.count)
        return;
    const struct merge_lane *lane = &merge->lanes.items[merge->heap.items[0].lane];
    __builtin_prefetch(&lane->ahead[lane->next]);
    __builtin_prefetch(&lane->ahead[lane->next].continues);
    __builtin_prefetch(&lane->ahead[lane->next].continues + sizeof *lane->ahead);
}

bool trace_merge_next(struct trace_merge *merge, struct merged_event *merged) {
    if (!merge->heap.count || merge->error)
        return false;
    merged->lane = merge->heap.items[0].lane;
    struct merge_lane *lane = &merge->lanes.items[merged->lane];
    merged->event = lane->ahead[lane->next];
    merged->ends_lane = !advance(merge, lane);
    merged->ends_call = merged->ends_lane || !lane->ahead[lane->next].continues;
    if (merged->ends_lane)
        sift_down(merge, 0, merge->heap.items[--merge->heap.count]);
    else if (merged->ends_call)
        sift_down(merge, 0, place_of(merge, merged->lane));
    prefetch_next(merge);
    return true;
}

struct error *trace_merge_check(struct trace_merge *merge) {
    struct error *error = merge->error;
    merge->error = NULL;
    return error;
}
