/* A viewer needs the slices of a track to nest. A thread's states, waits, tasks, frames and regions
 * overlap freely, so each kind is a layer with tracks of its own. */
#pragma once

#include "base/map.h"
#include "export/trace_events.h"
#include "store/result.h"

/* From top to bottom. */
enum trace_layer {
    LAYER_STATES,
    LAYER_WAITS,
    LAYER_MPI,
    LAYER_REGIONS,
    LAYER_FRAMES,
    LAYER_TASKS,
    LAYER_COUNT,
};

struct slice {
    uint32_t thread;
    enum trace_layer layer;
    uint32_t depth; /* it lies within the track's open slices of less depth */
    uint64_t begin_ns, end_ns;
};

/* Set `result` and `events`, and zero the rest. */
struct trace_tracks {
    const struct result *result;
    struct trace_events *events;
    struct map ids; /* by thread, layer and lane: an index into `tracks`, plus 1 */
    uint32_t *pids; /* by process: as shown, which differs where two hosts have the same */
    VECTOR(struct track_state) tracks;
    uint32_t spare_tids;
};

void trace_tracks_deinit(struct trace_tracks *tracks);

/* Slices of a layer come in the order of their beginnings, which are stored to the microsecond, and
 * brief waits and states are stored as sums. This moves the slice as little as makes it fit, and
 * gives its track, which it names at its first use. */
struct trace_track trace_tracks_place(struct trace_tracks *tracks, struct slice *slice);

/* The track of a layer that has no lanes. */
struct trace_track trace_tracks_find(struct trace_tracks *tracks, uint32_t thread,
                                     enum trace_layer layer);

/* A new track for what belongs to no thread. */
struct trace_track trace_tracks_add_global(struct trace_tracks *tracks, const char *name);
