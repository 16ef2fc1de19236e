/* Names for one process's generated code, from ITT's JIT interface and from /tmp/perf-PID.map. A
 * zeroed one has none. */
#pragma once

#include "track/module_table.h"

struct generated_code {
    /* Each announced function has a range of its own in one module, so that an address that is used
     * again gets its new name from that moment on. */
    struct address_space announced;
    struct map unnamed; /* the addresses of samples in other generated code, to their modules */
};

void generated_code_deinit(struct generated_code *code);

void generated_code_announce(struct generated_code *code, struct module_table *modules,
                             struct mapping range, const char *name);

/* Gives the frame to store for one that lies in generated code at `address`. */
frame_code generated_code_frame(struct generated_code *code, frame_code frame, uint64_t address);

/* Stores what the process's map file says of the sampled addresses. A file that is older than
 * `started_unix_ns` was left by an earlier process. */
void generated_code_read_map(struct generated_code *code, struct journal_writer *journal,
                             uint32_t pid, uint64_t started_unix_ns);
