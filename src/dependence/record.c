#include "dependence/record.h"

#include "instrument/bursts.h"
#include "instrument/original.h"

void dependences_record(const struct instrument_exchange *exchange,
                        const struct source_loops *loops, struct result *result) {
    CLEANUP(burst_deinit) struct burst burst = {0};
    for (uint32_t position = 0; burst_next(exchange, &position, &burst);) {
        VECTOR_FOR_EACH (version, &loops->versions) {
            const struct source_loop *loop = &loops->loops.items[version->source_loop];
            if (version->machine_loop == burst.loop)
                vector_push(
                    &result->watched_loops,
                    (struct result_watched_loop){original_module(&loops->map, loop->function),
                                                 .address = loop->address, .bursts = 1});
        }
    }
}
