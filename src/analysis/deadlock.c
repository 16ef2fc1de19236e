#include "analysis/deadlock.h"

#include "analysis/waits.h"
#include "base/clock.h"
#include "base/map.h"
#include "profile/scan.h"

#define DESCRIBED_LOCK_LIMIT 4

static struct error *read_held(struct deadlocks *deadlocks, const struct profile *profile) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(
        profile, SERIES_HELD,
        SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_OBJECT));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            vector_push(&deadlocks->held,
                        (struct held_object){
                            scan.columns[SAMPLE_THREAD][i], scan.columns[SAMPLE_OBJECT][i],
                            profile_own_frame(profile, scan.columns[SAMPLE_STACK][i]).site});
    }
    return NULL;
}

/* `blocked` gives each thread's index plus 1. */
static struct error *read_blocked(struct deadlocks *deadlocks, const struct profile *profile,
                                  uint32_t *blocked) {

    CLEANUP(scan_end)
    struct scan scan = scan_begin_unfiltered(profile, SERIES_BLOCKED, SCAN_ALL_COLUMNS);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            if (blocked[row.thread])
                continue;
            uint64_t end_ns = profile->result->threads.items[row.thread].end_ns;
            vector_push(&deadlocks->threads,
                        (struct blocked_thread){row.thread, row.object,
                                                profile_own_frame(profile, row.stack).site,
                                                row.time_ns, end_ns - MIN(row.time_ns, end_ns)});
            blocked[row.thread] = (uint32_t)deadlocks->threads.count;
        }
    }
    return NULL;
}

static struct error *mark_selected(struct deadlocks *deadlocks, const struct profile *profile,
                                   const uint32_t *blocked) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(profile, SERIES_BLOCKED, SCAN_COLUMN(SAMPLE_THREAD));
    while (deadlocks->threads.count && !scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            deadlocks->threads.items[blocked[scan.columns[SAMPLE_THREAD][i]] - 1].selected = true;
    }
    return NULL;
}

enum visit {
    VISIT_NONE,
    VISIT_ON_PATH,
    VISIT_DONE
};

/* A search in depth from waiters to holders. A lock for readers has many of both, so all waiters
 * of an object share one place in the list of its holders. */
struct search {
    struct deadlocks *deadlocks;
    const uint32_t *blocked;
    uint32_t *untried;   /* by object: an index into `held` plus 1, or 0 */
    uint32_t *next_held; /* by that index: likewise, for the same object */
    uint8_t *visits;     /* by blocked thread */
    u32_vector path;
};

static void close_cycle(struct search *search, uint32_t first) {
    struct deadlocks *deadlocks = search->deadlocks;
    deadlocks->cycle_count++;
    bool closed = false;
    while (search->path.count) {
        uint32_t index = search->path.items[--search->path.count];
        struct blocked_thread *thread = &deadlocks->threads.items[index];
        search->visits[index] = VISIT_DONE;
        if (closed)
            continue;
        thread->cycle = (uint32_t)deadlocks->cycle_count;
        thread->place = (uint32_t)search->path.count;
        thread->holder = search->untried[thread->object];
        closed = index == first;
    }
}

static void enter(struct search *search, uint32_t index) {
    search->visits[index] = VISIT_ON_PATH;
    vector_push(&search->path, index);
}

static void step(struct search *search) {
    struct deadlocks *deadlocks = search->deadlocks;
    uint32_t index = *vector_last(&search->path);
    uint32_t *untried = &search->untried[deadlocks->threads.items[index].object];
    if (!*untried) {
        search->visits[index] = VISIT_DONE;
        search->path.count--;
        return;
    }
    uint32_t holder = search->blocked[deadlocks->held.items[*untried - 1].thread];
    if (!holder || search->visits[holder - 1] == VISIT_DONE)
        *untried = search->next_held[*untried - 1];
    else if (search->visits[holder - 1] == VISIT_ON_PATH)
        close_cycle(search, holder - 1);
    else
        enter(search, holder - 1);
}

static void find_cycles(struct deadlocks *deadlocks, const uint32_t *blocked) {
    const struct result *result = deadlocks->result;
    AUTO_FREE uint32_t *untried = memory_allocate(result->objects.count, sizeof *untried);
    AUTO_FREE uint32_t *next_held = memory_allocate(deadlocks->held.count, sizeof *next_held);
    AUTO_FREE uint8_t *visits = memory_allocate(deadlocks->threads.count, 1);
    for (uint32_t i = (uint32_t)deadlocks->held.count; i--;) {
        const struct held_object *held = &deadlocks->held.items[i];
        next_held[i] = untried[held->object];
        untried[held->object] = held->object ? i + 1 : 0;
        if (blocked[held->thread]) {
            deadlocks->threads.items[blocked[held->thread] - 1].first_held = i;
            deadlocks->threads.items[blocked[held->thread] - 1].held_count++;
        }
    }
    VECTOR_FOR_EACH (thread, &deadlocks->threads)
        thread->holder = untried[thread->object];
    struct search search = {deadlocks, blocked, untried, next_held, visits};
    for (uint32_t index = 0; index < deadlocks->threads.count; index++) {
        if (visits[index] == VISIT_NONE)
            enter(&search, index);
        while (search.path.count)
            step(&search);
    }
    vector_deinit(&search.path);
}

static int compare_held(const void *left, const void *right) {
    const struct held_object *first = left, *second = right;
    return COMPARE(map_pair(first->thread, first->object),
                   map_pair(second->thread, second->object));
}

static int compare_threads(const void *left, const void *right, void *context) {
    const struct result_object *objects =
        ((const struct deadlocks *)context)->result->objects.items;
    const struct blocked_thread *first = left, *second = right;
    int order = COMPARE(map_pair(first->cycle - 1, first->place),
                        map_pair(second->cycle - 1, second->place));
    if (!order)
        order = COMPARE(waits_tier(&objects[first->object]), waits_tier(&objects[second->object]));
    return order ? order : COMPARE(first->thread, second->thread);
}

struct error *deadlocks_init(struct deadlocks *deadlocks, const struct profile *profile) {
    *deadlocks = (struct deadlocks){profile->result};
    AUTO_FREE uint32_t *blocked = memory_allocate(profile->result->threads.count, sizeof *blocked);
    TRY(read_blocked(deadlocks, profile, blocked));
    if (!deadlocks->threads.count)
        return NULL;
    TRY(mark_selected(deadlocks, profile, blocked));
    TRY(read_held(deadlocks, profile));
    vector_sort(&deadlocks->held, compare_held);
    find_cycles(deadlocks, blocked);
    qsort_r(deadlocks->threads.items, deadlocks->threads.count, sizeof(struct blocked_thread),
            compare_threads, deadlocks);
    return NULL;
}

void deadlocks_deinit(struct deadlocks *deadlocks) {
    vector_deinit(&deadlocks->threads);
    vector_deinit(&deadlocks->held);
}

bool deadlocks_is_harmless(const struct deadlocks *deadlocks, const struct blocked_thread *thread) {
    return deadlocks->result->objects.items[thread->object].role == ROLE_IDLE &&
           !thread->held_count;
}

const char *deadlocks_list_held(struct arena *arena, const struct deadlocks *deadlocks,
                                const struct blocked_thread *thread) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (uint32_t i = 0; i < thread->held_count; i++) {
        uint32_t object = deadlocks->held.items[thread->first_held + i].object;
        buffer_format(&text, "%s%s", i ? ", " : "", deadlocks->result->objects.items[object].name);
    }
    return arena_copy_string(arena, buffer_text(&text));
}

/* Appends nothing without a site. */
static void append_place(struct buffer *text, struct arena *arena, const struct result *result,
                         const char *verb, uint32_t site) {
    const char *location = waits_location(arena, result, site);
    if (site)
        buffer_format(text, " (%sin %s%s%s)", verb, waits_function(result, site),
                      *location ? " at " : "", location);
}

const char *deadlocks_describe(struct arena *arena, const struct deadlocks *deadlocks,
                               const struct blocked_thread *thread) {
    const struct result *result = deadlocks->result;
    const struct result_thread *threads = result->threads.items;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "Thread %u (%s) ", threads[thread->thread].tid,
                  threads[thread->thread].name);
    for (uint32_t i = 0; i < MIN(thread->held_count, DESCRIBED_LOCK_LIMIT); i++) {
        const struct held_object *held = &deadlocks->held.items[thread->first_held + i];
        buffer_format(&text, "%s%s", i ? ", " : "holds ", result->objects.items[held->object].name);
        append_place(&text, arena, result, "taken ", held->site);
    }
    if (thread->held_count > DESCRIBED_LOCK_LIMIT)
        buffer_format(&text, " and %u more,", thread->held_count - DESCRIBED_LOCK_LIMIT);
    buffer_format(&text, "%shas waited %.3f s for %s", thread->held_count ? " and " : "",
                  (double)thread->wait_ns / NS_PER_S, result->objects.items[thread->object].name);
    append_place(&text, arena, result, "", thread->site);
    uint32_t holder = thread->holder ? deadlocks->held.items[thread->holder - 1].thread : 0;
    if (holder == thread->thread)
        buffer_append_text(&text, ", which it holds itself");
    else if (holder)
        buffer_format(&text, ", which thread %u holds", threads[holder].tid);
    return arena_format(arena, "%s.", buffer_text(&text));
}
