/* The kernel's records in a perf.data, decompressed and in order of time.
 *
 * Perf copies each CPU's ring in turn, and marks the end of each such round. No record is older
 * than the newest of two rounds before, so only two rounds are ever held. */
#pragma once

#include "import/perf_layout.h"

/* The record lasts for the call. */
typedef struct error *perf_stream_receiver(void *context, const struct perf_record *record);

/* Perf's own records go to the header. */
MUST_USE struct error *perf_stream_read(struct perf_header *header, perf_stream_receiver *receive,
                                        void *context);
