#include "analysis/io_advice.h"

#include "base/text.h"

#include <inttypes.h>

#define NOTABLE_SHARE 0.1
enum {
    SMALL_CALL_BYTES = 1024,
    MANY_CALLS = 1000,
};

static const struct io_group *slowest_storage(const struct io_totals *io) {
    VECTOR_FOR_EACH (group, &io->groups)
        if (group->storage_ns)
            return group;
    return NULL;
}

void io_advise(struct advice *advice, const struct overview *overview) {
    const struct io_group *group = slowest_storage(&overview->io);
    uint64_t whole_ns = MAX(overview_recorded_ns(overview), overview->cpu_ns);
    if (!group || whole_ns < ADVICE_SHORTEST_JUDGED_NS ||
        (double)overview->io.storage.time_ns < NOTABLE_SHARE * (double)whole_ns)
        return;
    const struct io_sums *sums = &group->sums;
    uint64_t bytes_per_call = (sums->read_bytes + sums->written_bytes) / MAX(sums->calls, 1);
    bool is_small = sums->calls >= MANY_CALLS && bytes_per_call < SMALL_CALL_BYTES;
    const char *function = waits_function(overview->result, group->subject.site);
    advice_add(advice,
               is_small ? "Files are used in many small calls; buffer them, and flush less often"
                        : "Reading and writing files takes much of the time",
               arena_format(&advice->arena,
                            "%.3f s on storage, of which %.3f s on %s in %s: %" PRIu64
                            " calls of %s on average",
                            (double)overview->io.storage.time_ns / NS_PER_S,
                            (double)sums->time_ns / NS_PER_S,
                            io_totals_file(overview->result, group)->name,
                            advice_spoken_name(function, "one function"), sums->calls,
                            text_of_bytes(bytes_per_call).text),
               advice_report_command(advice, overview, "io"));
}
