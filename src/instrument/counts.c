#include "instrument/counts.h"

#include "instrument/original.h"

static void add_uncounted(const struct code_map *map, uint32_t function, const char *reason,
                          struct result *result) {
    uint64_t address =
        map->result->code.items[map->functions.items[function].code.items[0]].address;
    vector_push(&result->uncounted,
                (struct result_uncounted){original_module(map, function), address, reason});
}

static void add_stretches(const struct instrument_subject *subject, uint32_t module,
                          const struct stretch_count *counts, struct result *result) {
    for (size_t i = 0; i < subject->stretches.count; i++) {
        const struct stretch *stretch = &subject->stretches.items[i];
        const struct flow_instruction *last = subject_code(subject, stretch_last(stretch));
        uint64_t address = subject_code(subject, stretch->first)->address;
        vector_push(&result->stretches,
                    (struct result_stretch){
                        module, (uint32_t)(last->address + last->decoded.length - address), address,
                        counts[i].runs, counts[i].taken});
    }
}

void counts_record(const struct instrument_exchange *exchange, struct result *result) {
    const struct instrument_plan *plan = exchange->plan;
    AUTO_FREE struct stretch_count *counts =
        memory_allocate(plan->stretches.count + 1, sizeof *counts);
    exchange_read_counts(exchange, counts);
    result->stretches.count = result->uncounted.count = 1;
    VECTOR_FOR_EACH (refusal, &plan->refusals)
        add_uncounted(plan->map, refusal->function, refusal->reason, result);
    for (uint32_t module = 0; module < plan->modules.count; module++) {
        const struct plan_module *source = &plan->sources.items[module];
        const char *obstacle = exchange_obstacle(exchange, module);
        for (uint32_t i = 0; i < source->subjects.count; i++) {
            const struct instrument_subject *subject =
                &plan->subjects.items[source->subjects.first + i];
            if (obstacle)
                add_uncounted(plan->map, subject->index, obstacle, result);
            else
                add_stretches(subject, source->module, counts + subject->first_stretch, result);
        }
    }
    vector_sort(&result->stretches, result_stretch_compare);
}
