#include "analysis/data_advice.h"

#define COSTLY_SHARE 0.3
/* Smaller data stays in the caches near a core, and its time is that of using it. */
#define LARGE_OBJECT_BYTES (UINT64_C(4) << 20)

void data_advise(struct advice *advice, const struct overview *overview) {
    VECTOR_FOR_EACH (entry, &overview->data.objects) {
        const struct result_object *object = &overview->result->objects.items[entry->id];
        double share = overview_share(overview, entry->time_ns);
        if (overview->selected_ns < ADVICE_SHORTEST_JUDGED_NS || share < COSTLY_SHARE ||
            object->size < LARGE_OBJECT_BYTES)
            continue;
        advice_add(advice, "Large data is slow to reach, so shrink it or visit it in order",
                   arena_format(&advice->arena, "%.0f%% of the CPU time goes to %.0f MiB in '%s'",
                                100 * share, (double)object->size / (1 << 20),
                                advice_spoken_name(object->name, object->kind)),
                   advice_report_command(advice, overview, "data-objects"));
        return;
    }
}
