#include "collect/merge.h"

void merge_deinit(struct merge *merge) {
    vector_deinit(&merge->entries);
}

void merge_add(struct merge *merge, struct merge_entry entry) {
    entry.order = merge->entries.count;
    vector_push(&merge->entries, entry);
}

static int compare_entries(const void *a, const void *b) {
    const struct merge_entry *first = a, *second = b;
    int by_time = COMPARE(first->time_ns, second->time_ns);
    return by_time ? by_time : COMPARE(first->order, second->order);
}

void merge_deliver(struct merge *merge) {
    vector_sort(&merge->entries, compare_entries);
    VECTOR_FOR_EACH (entry, &merge->entries) {
        if (merge->advance)
            merge->advance(merge->streams, entry->time_ns);
        entry->deliver(entry->ring, entry->position, entry->time_ns);
    }
    if (merge->advance)
        merge->advance(merge->streams, merge->watermark_ns);
    merge->entries.count = 0;
}
