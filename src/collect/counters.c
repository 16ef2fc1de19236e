#include "collect/counters.h"

#include <math.h>

void counters_deinit(struct counters *counters) {
    map_deinit(&counters->ids);
    vector_deinit(&counters->states);
    vector_deinit(&counters->values);
}

void counters_update(struct counters *counters, uint64_t key, const char *name, bool adds,
                     double value, bool recorded) {
    uint32_t id = map_intern(&counters->ids, key, (uint32_t)counters->states.count + 1);
    if (id > counters->states.count)
        vector_push(&counters->states, (struct journal_counter){.name = name});
    vector_resize(&counters->values, counters->states.count);
    struct journal_counter *state = &counters->states.items[id - 1];
    value += adds ? counters->values.items[id - 1] : 0;
    if (!isfinite(value))
        return;
    counters->values.items[id - 1] = value;
    if (recorded) {
        state->last = value;
        state->least = state->updates ? MIN(state->least, value) : value;
        state->most = state->updates ? MAX(state->most, value) : value;
        state->updates++;
    }
}

void counters_store(struct counters *counters, struct journal_writer *journal,
                    uint64_t elapsed_ns) {
    VECTOR_FOR_EACH (state, &counters->states) {
        state->time_ns = elapsed_ns;
        if (state->updates)
            journal_write_counter(journal, state);
        state->updates = 0;
    }
}
