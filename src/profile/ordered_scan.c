#include "profile/ordered_scan.h"

/* A binary heap, with the earliest row on top. */
typedef VECTOR(struct timed_row) row_heap;

/* A task's id is above its parent's. */
static bool precedes(const struct timed_row *first, const struct timed_row *second) {
    if (first->sample.time_ns != second->sample.time_ns)
        return first->sample.time_ns < second->sample.time_ns;
    if (first->duration_ns != second->duration_ns)
        return first->duration_ns > second->duration_ns;
    return first->sample.task < second->sample.task;
}

static void heap_push(row_heap *heap, struct timed_row row) {
    size_t place = heap->count;
    vector_push(heap, row);
    for (; place && precedes(&row, &heap->items[(place - 1) / 2]); place = (place - 1) / 2)
        heap->items[place] = heap->items[(place - 1) / 2];
    heap->items[place] = row;
}

static struct timed_row heap_pop(row_heap *heap) {
    struct timed_row *rows = heap->items, top = rows[0], last = rows[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; place = child, child = 2 * child + 1) {
        child += child + 1 < heap->count && precedes(&rows[child + 1], &rows[child]);
        if (!precedes(&rows[child], &last))
            break;
        rows[place] = rows[child];
    }
    rows[place] = last;
    return top;
}

static int compare_blocks(const void *left, const void *right, void *context) {
    const struct result_block *blocks = context;
    return COMPARE(blocks[*(const uint32_t *)left].begin_ns,
                   blocks[*(const uint32_t *)right].begin_ns);
}

struct error *ordered_scan_visit(struct scan *scan, timed_row_visitor *visit, void *context) {
    const block_vector *blocks = scan->blocks;
    bool of_runs = blocks == &scan->profile->result->run_blocks;
    AUTO_FREE uint32_t *order = memory_allocate(blocks->count, sizeof *order);
    size_t count = 0;
    for (uint32_t id = 1; id < blocks->count; id++)
        if (blocks->items[id].series == scan->series)
            order[count++] = id;
    qsort_r(order, count, sizeof *order, compare_blocks, blocks->items);
    CLEANUP(vector_deinit) row_heap heap = {0};
    for (size_t done = 1; done <= count; done++) {
        scan->next_block = order[done - 1];
        TRY(scan_next(scan));
        for (size_t i = 0; i < scan->count; i++) {
            struct sample sample = scan_row(scan, i);
            uint64_t high = of_runs ? sample_get(&sample, RUN_DURATION_HIGH) : 0;
            heap_push(&heap, (struct timed_row){sample, high << 32 | sample.weight_ns});
        }
        while (heap.count && (done == count ||
                              heap.items[0].sample.time_ns < blocks->items[order[done]].begin_ns)) {
            struct timed_row row = heap_pop(&heap);
            if (!visit(&row, context))
                return NULL;
        }
    }
    return NULL;
}
