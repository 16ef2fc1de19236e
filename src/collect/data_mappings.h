/* All that /proc says is mapped in a process, for addresses that nothing else explains. It is read
 * some milliseconds after the sample. A zeroed one is empty. */
#pragma once

#include "base/buffer.h"
#include "binary/address_range.h"
#include "track/tracker.h"

struct data_mapping {
    struct address_range range;
    const char *path; /* empty for anonymous memory */
};

struct data_mappings {
    uint32_t process;
    uint64_t read_ns;
    struct buffer text;
    VECTOR(struct data_mapping) mappings;
};

void data_mappings_deinit(struct data_mappings *mappings);

/* NULL if nothing is mapped there. Valid until the next call, which may be for another process. */
const struct data_mapping *data_mappings_find(struct data_mappings *mappings,
                                              const struct thread *thread, uint64_t address,
                                              uint64_t time_ns);
