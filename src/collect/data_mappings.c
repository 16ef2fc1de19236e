#include "collect/data_mappings.h"

#include "base/clock.h"
#include "track/proc_files.h"

/* How long what was read is trusted, where it has the address and where it has not. */
#define HIT_LIFE_NS (250 * NS_PER_MS)
#define MISS_LIFE_NS (20 * NS_PER_MS)

void data_mappings_deinit(struct data_mappings *mappings) {
    buffer_deinit(&mappings->text);
    vector_deinit(&mappings->mappings);
}

/* Of a process that has ended, the last reading stays. */
static void read_mappings(struct data_mappings *mappings, uint32_t tid) {
    struct buffer text = {0};
    if (!proc_read(tid, "maps", &text) || !text.size) {
        buffer_deinit(&text);
        return;
    }
    buffer_deinit(&mappings->text);
    mappings->text = text;
    mappings->mappings.count = 0;
    char *rest = buffer_text(&mappings->text);
    for (struct mapping_report report = {0}; proc_next_any_mapping(&rest, &report);)
        vector_push(&mappings->mappings,
                    (struct data_mapping){{report.begin_address, report.end_address}, report.path});
}

const struct data_mapping *data_mappings_find(struct data_mappings *mappings,
                                              const struct thread *thread, uint64_t address,
                                              uint64_t time_ns) {
    if (mappings->process != thread->process->id) {
        mappings->process = thread->process->id;
        mappings->mappings.count = mappings->read_ns = 0;
    }
    uint64_t life_ns = ADDRESS_FIND(&mappings->mappings, address) ? HIT_LIFE_NS : MISS_LIFE_NS;
    if (time_ns >= mappings->read_ns + life_ns) {
        mappings->read_ns = time_ns;
        read_mappings(mappings, thread->tid);
    }
    return ADDRESS_FIND(&mappings->mappings, address);
}
