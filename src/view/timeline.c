/* A page of threads in time: their CPU use and states in bins, and their spans. */
#include "analysis/timeline.h"

#include "analysis/mpi_totals.h"
#include "profile/lookup.h"
#include "store/sample_block.h"
#include "view/lanes.h"
#include "view/query.h"

#include <stdio.h>

#define USUAL_BINS 1000
#define BIN_LIMIT 2000
#define TRACK_LIMIT 64
#define SPAN_LIMIT 30000
#define MARK_LIMIT 200
#define LABEL_LIMIT 128

struct tracks {
    struct selection selection;
    struct profile profile;
    uint32_t first_thread;
    size_t count;
    uint32_t *rows;         /* by thread: its track plus 1, or 0 */
    struct timeline cpu;    /* a row for each track, and one for all other threads */
    struct timeline states; /* without bins if the result has none */
    struct lanes lanes;
    struct map label_places; /* by kind and subject: its index in `labels`, plus 1 */
    u64_vector labels;
};

static void tracks_deinit(struct tracks *tracks) {
    profile_deinit(&tracks->profile);
    free(tracks->rows);
    timeline_deinit(&tracks->cpu);
    timeline_deinit(&tracks->states);
    lanes_deinit(&tracks->lanes);
    map_deinit(&tracks->label_places);
    vector_deinit(&tracks->labels);
}

static uint64_t bin_length_ns(const struct timeline *timeline, size_t bin) {
    return timeline_bin_begin_ns(timeline, bin + 1) - timeline_bin_begin_ns(timeline, bin);
}

static void put_shares(struct buffer *json, const char *key, const struct timeline *timeline,
                       size_t row, enum thread_state state) {
    json_open(json, key, '"');
    uint8_t *out = buffer_reserve(json, timeline->bin_count);
    for (size_t bin = 0; bin < timeline->bin_count; bin++) {
        uint64_t time_ns = timeline_row(timeline, row)[bin].state_ns[state];
        double share = (double)time_ns / (double)bin_length_ns(timeline, bin);
        out[bin] = json_share_character(share);
    }
    json->size += timeline->bin_count;
    json_close(json, '"');
}

static void put_busy_cpus(struct buffer *json, const struct tracks *tracks) {
    json_open(json, "busy_cpus", '[');
    for (size_t bin = 0; bin < tracks->cpu.bin_count; bin++) {
        uint64_t busy_ns = 0;
        for (size_t row = 0; row <= tracks->count; row++)
            busy_ns += timeline_row(&tracks->cpu, row)[bin].state_ns[STATE_RUNNING];
        json_put_key(json, NULL);
        buffer_format(json, "%.3f", (double)busy_ns / (double)bin_length_ns(&tracks->cpu, bin));
    }
    json_close(json, ']');
}

static uint32_t label_of(struct tracks *tracks, enum lane_kind kind, uint32_t subject) {
    uint64_t label = map_pair(kind, subject);
    uint32_t place = map_intern(&tracks->label_places, label, (uint32_t)tracks->labels.count + 1);
    if (place > tracks->labels.count)
        vector_push(&tracks->labels, label);
    return place - 1;
}

static void put_labels(struct buffer *json, const struct tracks *tracks) {
    const struct result *result = tracks->profile.result;
    json_open(json, "labels", '[');
    VECTOR_FOR_EACH (label, &tracks->labels) {
        uint32_t kind = (uint32_t)(*label >> 32), subject = (uint32_t)*label;
        char frame[32];
        snprintf(frame, sizeof frame, "Frame %u", subject);
        const char *text = frame;
        if (kind == LANE_TASKS)
            text = result->tasks.items[subject].name;
        else if (kind != LANE_FRAMES)
            text = result->objects.items[subject].name;
        json_put_cut_text(json, NULL, text, LABEL_LIMIT);
    }
    json_close(json, ']');
}

static void put_spans(struct buffer *json, struct tracks *tracks, enum lane_kind kind,
                      const struct lane_span *first, const struct lane_span *end) {
    static const char *const keys[LANE_KIND_COUNT] = {"waits", "tasks", "frames", "regions"};
    json_open(json, keys[kind], '{');
    json_open(json, "begin_s", '[');
    for (const struct lane_span *span = first; span < end; span++)
        json_put_seconds(json, NULL, span->begin_ns);
    json_close(json, ']');
    json_open(json, "end_s", '[');
    for (const struct lane_span *span = first; span < end; span++)
        json_put_seconds(json, NULL, span->end_ns);
    json_close(json, ']');
    json_open(json, "label", '[');
    for (const struct lane_span *span = first; span < end; span++)
        json_put_integer(json, NULL, label_of(tracks, kind, span->subject));
    json_close(json, ']');
    json_open(json, "count", '[');
    for (const struct lane_span *span = first; span < end; span++)
        json_put_integer(json, NULL, (int64_t)MAX(span->count, 1));
    json_close(json, ']');
    json_open(json, "level", '[');
    for (const struct lane_span *span = first; span < end; span++)
        json_put_integer(json, NULL, span->lane % LANE_LEVEL_LIMIT);
    json_close(json, ']');
    json_close(json, '}');
}

static void put_thread(struct buffer *json, const struct tracks *tracks, size_t track) {
    static const char *const states[STATE_COUNT] = {"running", "spinning", "preempted", "waiting"};
    const struct result *result = tracks->profile.result;
    uint32_t id = tracks->first_thread + (uint32_t)track;
    const struct result_thread *thread = &result->threads.items[id];
    json_put_key(json, "filter");
    buffer_format(json, "\"thread=%c%u\"", LOOKUP_ID_SIGN, id);
    json_put_cut_text(json, "name", thread->name, LABEL_LIMIT);
    json_put_integer(json, "tid", thread->tid);
    if (mpi_thread_rank(result, id) != MPI_NO_RANK)
        json_put_integer(json, "rank", mpi_thread_rank(result, id));
    json_put_flag(json, "after_exec", thread->continues);
    json_put_cut_text(json, "process", result->processes.items[thread->process].name, LABEL_LIMIT);
    json_put_seconds(json, "begin_s", thread->begin_ns);
    json_put_seconds(json, "end_s",
                     thread->end_ns ? thread->end_ns : result_number(result, FACT_ELAPSED_NS));
    put_shares(json, "cpu", &tracks->cpu, track, STATE_RUNNING);
    if (!tracks->states.bins)
        return;
    json_open(json, "states", '{');
    for (enum thread_state state = 0; state < STATE_COUNT; state++)
        put_shares(json, states[state], &tracks->states, track, state);
    json_close(json, '}');
}

static void put_tracks(struct buffer *json, struct tracks *tracks) {
    map_deinit(&tracks->label_places);
    tracks->labels.count = 0;
    const struct lane_span *spans = tracks->lanes.spans.items;
    json_open(json, "tracks", '[');
    for (size_t track = 0, next = 0; track < tracks->count; track++) {
        json_open(json, NULL, '{');
        put_thread(json, tracks, track);
        for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT; kind++) {
            size_t first = next;
            while (next < tracks->lanes.spans.count &&
                   spans[next].lane < lane_number(track, kind, LANE_LEVEL_LIMIT))
                next++;
            if (next > first)
                put_spans(json, tracks, kind, spans + first, spans + next);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
    put_labels(json, tracks);
}

static void put_what_fits(struct buffer *json, struct tracks *tracks) {
    struct lanes *lanes = &tracks->lanes;
    for (size_t start = json->size;; lanes_coarsen(lanes)) {
        bool coarsest = lanes->grain_ns > lanes->range.end_ns - lanes->range.begin_ns;
        if (lanes->spans.count > SPAN_LIMIT && !coarsest)
            continue;
        json->size = start;
        put_tracks(json, tracks);
        if (json->size < VIEW_SIZE_LIMIT || coarsest)
            return;
    }
}

/* Of marks that are too close to tell apart, the first is kept. */
static void put_marks(struct buffer *json, const struct result *result, struct time_span range) {
    uint64_t grain_ns = (range.end_ns - range.begin_ns) / MARK_LIMIT + 1;
    bool taken[MARK_LIMIT] = {0};
    json_open(json, "marks", '[');
    for (size_t id = 1; id < result->marks.count; id++) {
        const struct result_mark *mark = &result->marks.items[id];
        if (mark->kind == MARK_PAUSE || mark->kind == MARK_RESUME ||
            mark->time_ns < range.begin_ns || mark->time_ns > range.end_ns)
            continue;
        bool *place = &taken[(mark->time_ns - range.begin_ns) / grain_ns];
        if (*place && result->marks.count > MARK_LIMIT)
            continue;
        *place = true;
        json_open(json, NULL, '{');
        json_put_seconds(json, "time_s", mark->time_ns);
        json_put_cut_text(json, "label", mark->label, LABEL_LIMIT);
        json_close(json, '}');
    }
    json_close(json, ']');
}

typedef VECTOR(struct time_span) pause_vector;

/* Pauses that begin in the same bin become one. */
static void add_pause(pause_vector *pauses, const struct timeline *bins, struct time_span pause) {
    pause = (struct time_span){MAX(pause.begin_ns, bins->from_ns), MIN(pause.end_ns, bins->to_ns)};
    if (pause.begin_ns >= pause.end_ns)
        return;
    if (pauses->count && pause.begin_ns < vector_last(pauses)->begin_ns + bins->bin_ns)
        vector_last(pauses)->end_ns = MAX(vector_last(pauses)->end_ns, pause.end_ns);
    else
        vector_push(pauses, pause);
}

static void put_pauses(struct buffer *json, const struct result *result,
                       const struct timeline *bins) {
    CLEANUP(vector_deinit) pause_vector pauses = {0};
    uint64_t since_ns = UINT64_MAX;
    VECTOR_FOR_EACH (mark, &result->marks) {
        if (mark->kind == MARK_PAUSE) {
            since_ns = MIN(since_ns, mark->time_ns);
        } else if (mark->kind == MARK_RESUME) {
            add_pause(&pauses, bins, (struct time_span){since_ns, mark->time_ns});
            since_ns = UINT64_MAX;
        }
    }
    add_pause(&pauses, bins, (struct time_span){since_ns, UINT64_MAX});
    json_open(json, "pauses", '[');
    VECTOR_FOR_EACH (pause, &pauses) {
        json_open(json, NULL, '{');
        json_put_seconds(json, "begin_s", pause->begin_ns);
        json_put_seconds(json, "end_s", pause->end_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* The threads that hold a job's unattributed time come last, and have no tracks. */
static size_t count_tracks(const struct result *result) {
    size_t count = result->threads.count - 1;
    while (count && !result->threads.items[count].tid)
        count--;
    return count;
}

static struct error *read_parameters(struct tracks *tracks, const struct query *query,
                                     size_t *bins) {
    struct selection *selection = &tracks->selection;
    *selection = query->selection;
    selection->from_ns = selection->to_ns = 0;
    TRY(query_seconds(query, "from", &selection->from_ns));
    TRY(query_seconds(query, "to", &selection->to_ns));
    if (selection->to_ns && selection->to_ns <= selection->from_ns)
        return error_usage("the range is empty; `to` must be after `from`");
    TRY(query_count(query, "bins", 1, BIN_LIMIT, bins));
    size_t threads = count_tracks(query->result), offset = 0, limit = TRACK_LIMIT;
    TRY(query_count(query, "offset", 0, UINT32_MAX, &offset));
    TRY(query_count(query, "limit", 0, TRACK_LIMIT, &limit));
    offset = MIN(offset, threads);
    tracks->first_thread = (uint32_t)offset + 1;
    tracks->count = MIN(limit, threads - offset);
    return NULL;
}

static struct error *fill(struct tracks *tracks, const struct result *result, size_t bins) {
    struct profile *profile = &tracks->profile;
    TRY(profile_init(profile, result, &tracks->selection));
    free(profile->passes[SAMPLE_THREAD]);
    profile->passes[SAMPLE_THREAD] = NULL;
    tracks->rows = memory_allocate(result->threads.count, sizeof(uint32_t));
    AUTO_FREE uint32_t *cpu_rows = memory_allocate(result->threads.count, sizeof(uint32_t));
    for (uint32_t track = 0; track < tracks->count; track++)
        tracks->rows[tracks->first_thread + track] = track + 1;
    for (size_t id = 0; id < result->threads.count; id++)
        cpu_rows[id] = tracks->rows[id] ? tracks->rows[id] : (uint32_t)tracks->count + 1;
    TRY(timeline_init_rows(&tracks->cpu, profile, SERIES_SAMPLES,
                           (struct timeline_rows){cpu_rows, tracks->count + 1}, bins));
    if (sample_block_has_series(result, SERIES_STATES))
        TRY(timeline_init_rows(&tracks->states, profile, SERIES_STATES,
                               (struct timeline_rows){tracks->rows, tracks->count}, bins));
    tracks->lanes =
        (struct lanes){{tracks->cpu.from_ns, tracks->cpu.to_ns}, tracks->cpu.bin_ns, tracks->rows};
    return lanes_gather(&tracks->lanes, result);
}

static size_t count_threads(const struct result *result) {
    size_t count = 0;
    for (size_t id = 1; id < result->threads.count; id++)
        count += !result->threads.items[id].continues;
    return count;
}

struct error *timeline_view(struct query *query, struct buffer *json) {
    const struct result *result = query->result;
    CLEANUP(tracks_deinit) struct tracks tracks = {0};
    size_t bins = USUAL_BINS;
    TRY(read_parameters(&tracks, query, &bins));
    TRY(fill(&tracks, result, bins));
    json_open(json, NULL, '{');
    json_put_seconds(json, "from_s", tracks.cpu.from_ns);
    json_put_seconds(json, "to_s", tracks.cpu.to_ns);
    json_put_integer(json, "track_count", (int64_t)count_tracks(result));
    json_put_integer(json, "thread_count", (int64_t)count_threads(result));
    if (tracks.lanes.has_deeper_spans)
        json_put_integer(json, "cut_at_level", LANE_LEVEL_LIMIT);
    json_put_integer(json, "cpus", (int64_t)result_number(result, FACT_CPU_COUNT));
    put_busy_cpus(json, &tracks);
    put_marks(json, result, tracks.lanes.range);
    put_pauses(json, result, &tracks.cpu);
    put_what_fits(json, &tracks);
    json_close(json, '}');
    return NULL;
}
