/* The end of what a run has printed. Offsets count bytes from the start of the run. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>

enum {
    RUN_OUTPUT_KEPT_BYTES = 256 * 1024
};

/* A zeroed one is empty. */
struct run_output {
    struct buffer kept;
    uint64_t dropped_bytes;
};

void run_output_deinit(struct run_output *output);
void run_output_append(struct run_output *output, struct span bytes);

/* Gives {text, from, next}, where `from` is past `offset` if older output was dropped. Unless the
 * output `is_complete`, a character that has only partly arrived is left for the next call. */
json_t *run_output_read(struct run_output *output, uint64_t offset, bool is_complete);

/* The last message of Sonde's own, or NULL. The caller frees it. */
char *run_output_last_notice(struct run_output *output);

/* Printable text that keeps its lines and tabs. */
json_t *run_output_text(const char *text);
