/* Two passes over the runs: one counts each group, and one puts its durations side by side, where
 * selection finds the percentiles in linear time. */
#include "profile/run_statistics.h"

#include "base/map.h"
#include "profile/scan.h"

struct work {
    const struct profile *profile;
    const struct key *key;
    /* A task's value is its id. Frame numbers may be few and high, so a frame's is its rank. */
    u32_vector frames;
    struct map frame_values;
    size_t limit;             /* of the values, and of the identities */
    uint32_t *group_of;       /* by value */
    bool *is_nested;          /* likewise: a task around it is in the same group */
    struct run_group *groups; /* by identity */
    uint64_t *durations;
    size_t *ends; /* by identity: how far its durations have been filled */
};

static void work_deinit(struct work *work) {
    vector_deinit(&work->frames);
    map_deinit(&work->frame_values);
    free(work->group_of);
    free(work->is_nested);
    free(work->groups);
    free(work->durations);
    free(work->ends);
}

static struct error *gather_frames(struct work *work, struct scan begun) {
    CLEANUP(scan_end) struct scan scan = begun;
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t frame = scan.columns[SAMPLE_FRAME][i], fresh = (uint32_t)work->frames.count;
            if (frame && map_intern(&work->frame_values, frame, fresh) == fresh)
                vector_push(&work->frames, frame);
        }
    }
    return NULL;
}

static int compare_frames(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static struct error *rank_frames(struct work *work) {
    vector_push(&work->frames, 0);
    TRY(gather_frames(work, scan_begin(work->profile, SCAN_COLUMN(SAMPLE_FRAME))));
    TRY(gather_frames(work, scan_begin_runs(work->profile, SCAN_COLUMN(SAMPLE_FRAME))));
    vector_sort(&work->frames, compare_frames);
    for (uint32_t value = 1; value < work->frames.count; value++)
        map_set(&work->frame_values, work->frames.items[value], value);
    return NULL;
}

static uint32_t value_at(const struct work *work, const struct scan *scan, size_t row) {
    uint32_t stored = scan->columns[work->key->column][row];
    return work->frames.count && stored ? map_get(&work->frame_values, stored) : stored;
}

static uint32_t parent_of(const struct work *work, uint32_t value) {
    return work->key->column == SAMPLE_TASK ? work->profile->result->tasks.items[value].parent : 0;
}

static void assign_groups(struct work *work) {
    for (uint32_t value = 1; value < work->limit; value++) {
        struct subject subject = {0};
        bool is_frame = work->frames.count;
        subject.columns[work->key->column] = is_frame ? work->frames.items[value] : value;
        uint32_t group = is_frame ? value : (uint32_t)work->key->identify(work->profile, &subject);
        work->group_of[value] = group;
        work->groups[group].subject = subject;
        for (uint32_t outer = parent_of(work, value); outer && !work->is_nested[value];
             outer = parent_of(work, outer))
            work->is_nested[value] = work->group_of[outer] == group;
    }
}

static struct error *weigh_samples(struct work *work, struct run_statistics *statistics) {
    AUTO_FREE uint64_t *within_ns = memory_allocate(work->limit, sizeof *within_ns);
    CLEANUP(scan_end) struct scan scan = scan_begin(work->profile, SCAN_COLUMN(work->key->column));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            within_ns[value_at(work, &scan, i)] += scan.columns[SAMPLE_WEIGHT][i];
    }
    statistics->cpu_ns = scan.total_ns;
    statistics->outside_ns = within_ns[0];
    for (uint32_t value = 1; value < work->limit; value++)
        work->groups[work->group_of[value]].self_ns += within_ns[value];
    /* A child's id is above its parent's. */
    for (uint32_t value = (uint32_t)work->limit - 1; value > 0; value--) {
        within_ns[parent_of(work, value)] += within_ns[value];
        if (!work->is_nested[value])
            work->groups[work->group_of[value]].total_ns += within_ns[value];
    }
    return NULL;
}

/* Counts the runs, or once there is room for them, gathers their durations. */
static struct error *pass_over_runs(struct work *work) {
    enum sample_column column = work->key->column;
    unsigned wanted = SCAN_COLUMN(SAMPLE_TASK) | SCAN_COLUMN(column);
    if (work->durations)
        wanted |= SCAN_COLUMN(RUN_DURATION_LOW) | SCAN_COLUMN(RUN_DURATION_HIGH);
    CLEANUP(scan_end) struct scan scan = scan_begin_runs(work->profile, wanted);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            /* A run with no task is a frame's. */
            if ((column == SAMPLE_TASK) == !scan.columns[SAMPLE_TASK][i])
                continue;
            uint32_t value = value_at(work, &scan, i), group = work->group_of[value];
            if (!work->durations) {
                work->groups[group].count++;
                continue;
            }
            uint64_t duration_ns = (uint64_t)scan.columns[RUN_DURATION_HIGH][i] << 32 |
                                   scan.columns[RUN_DURATION_LOW][i];
            work->durations[work->ends[group]++] = duration_ns;
            work->groups[group].elapsed_ns += work->is_nested[value] ? 0 : duration_ns;
        }
    }
    return NULL;
}

/* Moves the value of this rank into its sorted place, with none greater before it and none less
 * after. The pivots are random, so no order of input is slow. */
static uint64_t select_rank(uint64_t *values, size_t count, size_t rank) {
    uint64_t random = count;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        random = random * UINT64_C(6364136223846793005) + 1;
        uint64_t pivot = values[low + (ptrdiff_t)((random >> 20) % (uint64_t)(high - low + 1))];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                uint64_t held = values[left];
                values[left++] = values[right];
                values[right--] = held;
            }
        }
        if ((ptrdiff_t)rank <= right)
            high = right;
        else
            low = (ptrdiff_t)rank >= left ? left : high;
    }
    return values[rank];
}

static void describe_durations(struct run_group *group, uint64_t *durations) {
    group->shortest_ns = UINT64_MAX;
    for (size_t i = 0; i < group->count; i++) {
        group->shortest_ns = MIN(group->shortest_ns, durations[i]);
        group->longest_ns = MAX(group->longest_ns, durations[i]);
    }
    size_t middle = (group->count - 1) / 2, high = (group->count * 99 + 99) / 100 - 1;
    group->median_ns = select_rank(durations, group->count, middle);
    group->percentile_99_ns = select_rank(durations + middle, group->count - middle, high - middle);
}

struct error *run_statistics_init(struct run_statistics *statistics, const struct profile *profile,
                                  const struct key *key) {
    *statistics = (struct run_statistics){0};
    CLEANUP(work_deinit) struct work work = {profile, key};
    if (key->column == SAMPLE_FRAME)
        TRY(rank_frames(&work));
    size_t limit = work.limit =
        work.frames.count ? work.frames.count : profile->result->tasks.count;
    work.group_of = memory_allocate(limit, sizeof *work.group_of);
    work.is_nested = memory_allocate(limit, sizeof *work.is_nested);
    work.groups = memory_allocate(limit, sizeof *work.groups);
    work.ends = memory_allocate(limit, sizeof *work.ends);
    assign_groups(&work);
    TRY(weigh_samples(&work, statistics));
    TRY(pass_over_runs(&work));
    size_t total = 0;
    for (size_t group = 0; group < limit; total += work.groups[group++].count)
        work.ends[group] = total;
    work.durations = memory_resize(NULL, total, sizeof *work.durations);
    TRY(pass_over_runs(&work));
    for (size_t id = 1; id < limit; id++) {
        struct run_group *group = &work.groups[id];
        if (group->count)
            describe_durations(group, work.durations + work.ends[id] - group->count);
        bool is_marker = key->column == SAMPLE_TASK && profile->result->tasks.items[id].marker;
        if (!is_marker && (group->count || group->self_ns))
            vector_push(&statistics->groups, *group);
    }
    return NULL;
}

void run_statistics_deinit(struct run_statistics *statistics) {
    vector_deinit(&statistics->groups);
}
