#include "export/trace_tracks.h"

#include "base/clock.h"

#define FIRST_SPARE_TID 10000000 /* above any that the kernel gives */
#define FIRST_SPARE_PID 5000000  /* likewise */
#define LANE_LIMIT 1024

struct open_slice {
    uint32_t depth;
    uint64_t end_ns;
};

struct track_state {
    struct trace_track track;
    uint64_t free_ns; /* no later slice begins before this */
    VECTOR(struct open_slice) open;
};

static const struct {
    const char *suffix;
    bool keeps_duration; /* rather than its end, when it must begin later */
    bool has_lanes;      /* its slices may overlap */
} layers[LAYER_COUNT] = {
    [LAYER_STATES] = {" states", true},
    [LAYER_WAITS] = {" waits", true},
    [LAYER_MPI] = {" MPI"},
    [LAYER_REGIONS] = {" regions", true},
    [LAYER_FRAMES] = {" frames", false, true},
    [LAYER_TASKS] = {""},
};

void trace_tracks_deinit(struct trace_tracks *tracks) {
    VECTOR_FOR_EACH (state, &tracks->tracks)
        vector_deinit(&state->open);
    vector_deinit(&tracks->tracks);
    map_deinit(&tracks->ids);
    free(tracks->pids);
}

static void write_name(struct trace_events *events, const char *kind, struct trace_track track,
                       const char *name) {
    trace_event_open(events, "M", "__metadata", kind, track);
    trace_event_text(events, "name", *name ? name : "[unnamed]");
    trace_event_close(events);
}

static void name_process(struct trace_tracks *tracks, uint32_t id) {
    const struct result *result = tracks->result;
    const struct result_process *process = &result->processes.items[id];
    struct trace_track track = {tracks->pids[id]};
    if (!process->rank) {
        write_name(tracks->events, "process_name", track, process->name);
        return;
    }
    uint32_t rank = result->ranks.items[process->rank].number;
    AUTO_FREE char *name = memory_format("Rank %u: %s on %s", rank, process->name,
                                         result->parts.items[process->part].host);
    write_name(tracks->events, "process_name", track, name);
    trace_event_open(tracks->events, "M", "__metadata", "process_sort_index", track);
    trace_event_number(tracks->events, "sort_index", rank);
    trace_event_close(tracks->events);
}

/* A process that called exec has several rows, and goes by the last. Parts may have the same pids,
 * as they may come from different hosts or containers. */
static uint32_t shown_pid(struct trace_tracks *tracks, uint32_t process) {
    const struct result *result = tracks->result;
    if (tracks->pids)
        return tracks->pids[process];
    tracks->pids = memory_allocate(result->processes.count, sizeof *tracks->pids);
    CLEANUP(map_deinit) struct map last_rows = {0};
    CLEANUP(map_deinit) struct map owners = {0};
    for (uint32_t id = (uint32_t)result->processes.count - 1; id; id--) {
        const struct result_process *row = &result->processes.items[id];
        uint32_t last = map_intern(&last_rows, map_pair(row->part, row->pid), id);
        if (last != id) {
            tracks->pids[id] = tracks->pids[last];
        } else if (row->pid) {
            tracks->pids[id] =
                map_intern(&owners, row->pid, id) == id ? row->pid : FIRST_SPARE_PID + id;
            name_process(tracks, id);
        }
    }
    return tracks->pids[process];
}

static void name_track(struct trace_tracks *tracks, struct trace_track track, const char *name,
                       uint64_t sort_index) {

    write_name(tracks->events, "thread_name", track, name);
    trace_event_open(tracks->events, "M", "__metadata", "thread_sort_index", track);
    trace_event_number(tracks->events, "sort_index", sort_index);
    trace_event_close(tracks->events);
}

static struct track_state *find_track(struct trace_tracks *tracks, const struct slice *slice,
                                      uint32_t lane) {
    const struct result_thread *thread = &tracks->result->threads.items[slice->thread];
    uint32_t id =
        map_intern(&tracks->ids, map_pair(slice->thread, lane * LAYER_COUNT + slice->layer),
                   (uint32_t)tracks->tracks.count + 1);
    if (id > tracks->tracks.count) {
        struct trace_track track = {
            shown_pid(tracks, thread->process),
            slice->layer == LAYER_TASKS ? thread->tid : FIRST_SPARE_TID + tracks->spare_tids++};
        AUTO_FREE char *name =
            slice->layer == LAYER_TASKS
                ? memory_copy_string(thread->name)
                : memory_format("%s %u%s", thread->name, thread->tid, layers[slice->layer].suffix);
        name_track(tracks, track, name, (uint64_t)slice->thread * LAYER_COUNT + slice->layer);
        vector_push(&tracks->tracks, (struct track_state){track});
    }
    return &tracks->tracks.items[id - 1];
}

struct trace_track trace_tracks_find(struct trace_tracks *tracks, uint32_t thread,
                                     enum trace_layer layer) {
    return find_track(tracks, &(struct slice){thread, layer}, 0)->track;
}

static bool is_taken(const struct track_state *state, const struct slice *slice) {
    return state->open.count && state->open.items[0].end_ns > slice->begin_ns + NS_PER_US;
}

struct trace_track trace_tracks_place(struct trace_tracks *tracks, struct slice *slice) {
    struct track_state *state = find_track(tracks, slice, 0);
    for (uint32_t lane = 1;
         layers[slice->layer].has_lanes && lane < LANE_LIMIT && is_taken(state, slice); lane++)
        state = find_track(tracks, slice, lane);
    uint64_t begin_ns = MAX(slice->begin_ns, state->free_ns);
    for (; state->open.count; state->open.count--) {
        const struct open_slice *last = vector_last(&state->open);
        if (last->depth < slice->depth && last->end_ns > begin_ns)
            break;
        begin_ns = MAX(begin_ns, last->end_ns);
    }
    if (layers[slice->layer].keeps_duration)
        slice->end_ns += begin_ns - slice->begin_ns;
    slice->begin_ns = state->free_ns = begin_ns;
    slice->end_ns = MAX(slice->end_ns, begin_ns);
    if (state->open.count)
        slice->end_ns = MIN(slice->end_ns, vector_last(&state->open)->end_ns);
    vector_push(&state->open, (struct open_slice){slice->depth, slice->end_ns});
    return state->track;
}

struct trace_track trace_tracks_add_global(struct trace_tracks *tracks, const char *name) {
    struct trace_track track = {shown_pid(tracks, tracks->result->processes.count > 1),
                                FIRST_SPARE_TID + tracks->spare_tids++};
    name_track(tracks, track, name, 0);
    return track;
}
