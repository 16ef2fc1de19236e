#include "analysis/mpi_totals.h"

#include "analysis/pauses.h"
#include "base/order.h"
#include "profile/classifier.h"
#include "profile/scan.h"

#include <string.h>

#define AMOUNT_COLUMNS                                                                             \
    (SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_COUNT) | SCAN_COLUMN(SAMPLE_VALUE) |          \
     SCAN_COLUMN(SAMPLE_VALUE_HIGH))
#define LARGEST_SIZE_CLASS 63

const char *const mpi_kind_names[MPI_KIND_COUNT] = {MPI_KIND_POINT_TO_POINT, MPI_KIND_COLLECTIVE,
                                                    MPI_KIND_ONE_SIDED, MPI_KIND_FILE,
                                                    MPI_KIND_SETUP};

bool mpi_totals_exist(const struct result *result) {
    return sample_block_has_series(result, SERIES_MPI_CALLS);
}

uint32_t mpi_thread_rank(const struct result *result, uint32_t thread) {
    uint32_t row = result->processes.items[result->threads.items[thread].process].rank;
    return row ? result->ranks.items[row].number : MPI_NO_RANK;
}

enum mpi_kind mpi_kind_of(const struct result_object *function) {
    enum mpi_kind kind = 0;
    while (kind < MPI_IS_SETUP && strcmp(function->kind, mpi_kind_names[kind]) != 0)
        kind++;
    return kind;
}

bool mpi_call_passes(const struct profile *profile, const struct trace_call *call) {
    const bool *threads = profile->passes[SAMPLE_THREAD], *objects = profile->passes[SAMPLE_OBJECT];
    const bool *stacks =
        profile->wait_passes ? profile->wait_passes : profile->passes[SAMPLE_STACK];
    return (!threads || threads[call->thread]) && (!stacks || stacks[call->stack]) &&
           (!objects || objects[call->function]);
}

bool mpi_call_is_selected(const struct profile *profile, const struct trace_call *call) {
    const struct selection *selection = profile->selection;
    return call->begin_ns >= selection->from_ns &&
           (!selection->to_ns || call->begin_ns < selection->to_ns) &&
           mpi_call_passes(profile, call);
}

static struct mpi_amount read_amount(const struct scan *scan, size_t index) {
    const uint32_t *const *columns = scan->columns;
    return (struct mpi_amount){
        columns[SAMPLE_COUNT][index], columns[SAMPLE_WEIGHT][index],
        map_pair(columns[SAMPLE_VALUE_HIGH][index], columns[SAMPLE_VALUE][index])};
}

/* The selected ranks that ran with the wrappers. */
struct roster {
    u32_vector numbers; /* in rising order */
    uint32_t *places;   /* by thread: an index into `numbers`, plus 1; or 0 */
};

static void roster_deinit(struct roster *roster) {
    vector_deinit(&roster->numbers);
    free(roster->places);
}

static struct roster roster_of(const struct profile *profile) {
    const struct result *result = profile->result;
    const bool *passes = profile->passes[SAMPLE_THREAD];
    struct roster roster = {.places = memory_allocate(result->threads.count, sizeof(uint32_t))};
    CLEANUP(map_deinit) struct map places = {0};
    for (uint32_t thread = 1; thread < result->threads.count; thread++) {
        uint32_t process = result->threads.items[thread].process;
        const struct result_rank *rank =
            &result->ranks.items[result->processes.items[process].rank];
        if (rank->process && (!passes || passes[thread]) &&
            map_intern(&places, rank->number, thread) == thread)
            vector_push(&roster.numbers, rank->number);
    }
    vector_sort(&roster.numbers, order_u32);
    for (uint32_t i = 0; i < roster.numbers.count; i++)
        map_set(&places, roster.numbers.items[i], i + 1);
    for (uint32_t thread = 1; thread < result->threads.count; thread++)
        roster.places[thread] = map_get(&places, mpi_thread_rank(result, thread));
    return roster;
}

static void spread_consider(struct mpi_spread *spread, bool is_first, uint32_t rank,
                            uint64_t time_ns) {
    if (is_first || time_ns < spread->least_ns) {
        spread->least_ns = time_ns;
        spread->least_rank = rank;
    }
    if (is_first || time_ns > spread->most_ns) {
        spread->most_ns = time_ns;
        spread->most_rank = rank;
    }
}

static void measure_lives(struct mpi_ranks *ranks, const struct profile *profile,
                          const struct roster *roster) {
    const struct result *result = profile->result;
    const struct selection *selection = profile->selection;
    AUTO_FREE uint64_t *begins_ns = memory_allocate(ranks->ranks.count, sizeof(uint64_t));
    AUTO_FREE uint64_t *ends_ns = memory_allocate(ranks->ranks.count, sizeof(uint64_t));
    for (uint32_t id = 1; id < result->threads.count; id++) {
        const struct result_thread *thread = &result->threads.items[id];
        if (!roster->places[id] || !thread->tid)
            continue;
        uint32_t place = roster->places[id] - 1;
        struct mpi_rank *rank = &ranks->ranks.items[place];
        begins_ns[place] =
            ends_ns[place] ? MIN(begins_ns[place], thread->begin_ns) : thread->begin_ns;
        ends_ns[place] = MAX(ends_ns[place], thread->end_ns);
        rank->host = result->parts.items[result->processes.items[thread->process].part].host;
    }
    for (size_t i = 0; i < ranks->ranks.count; i++) {
        uint64_t from_ns = MAX(begins_ns[i], selection->from_ns);
        uint64_t to_ns = selection->to_ns ? MIN(ends_ns[i], selection->to_ns) : ends_ns[i];
        if (from_ns < to_ns)
            ranks->ranks.items[i].elapsed_ns = pauses_recorded_ns(result, from_ns, to_ns);
    }
}

static void sum_ranks(struct mpi_ranks *ranks) {
    struct mpi_rank *sum = &ranks->sum;
    VECTOR_FOR_EACH (rank, &ranks->ranks) {
        rank->outside_ns = rank->elapsed_ns - MIN(rank->calls.time_ns, rank->elapsed_ns);
        sum->elapsed_ns += rank->elapsed_ns;
        sum->outside_ns += rank->outside_ns;
        mpi_amount_add(&sum->calls, rank->calls);
        for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
            sum->kind_ns[kind] += rank->kind_ns[kind];
        bool is_first = rank == ranks->ranks.items;
        spread_consider(&ranks->inside, is_first, rank->number, rank->calls.time_ns);
        spread_consider(&ranks->outside, is_first, rank->number, rank->outside_ns);
    }
    ranks->inside.mean_ns = sum->calls.time_ns / MAX(ranks->ranks.count, 1);
    ranks->outside.mean_ns = sum->outside_ns / MAX(ranks->ranks.count, 1);
}

struct error *mpi_ranks_init(struct mpi_ranks *ranks, const struct profile *profile) {
    const struct result *result = profile->result;
    *ranks = (struct mpi_ranks){0};
    CLEANUP(roster_deinit) struct roster roster = roster_of(profile);
    VECTOR_FOR_EACH (number, &roster.numbers)
        vector_push(&ranks->ranks, (struct mpi_rank){*number, ""});
    measure_lives(ranks, profile, &roster);
    AUTO_FREE uint8_t *kinds = memory_allocate(result->objects.count, 1);
    for (size_t id = 0; id < result->objects.count; id++)
        kinds[id] = (uint8_t)mpi_kind_of(&result->objects.items[id]);
    CLEANUP(scan_end)
    struct scan scan =
        scan_begin_series(profile, SERIES_MPI_CALLS, AMOUNT_COLUMNS | SCAN_COLUMN(SAMPLE_OBJECT));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t place = roster.places[scan.columns[SAMPLE_THREAD][i]];
            if (!place)
                continue;
            struct mpi_rank *rank = &ranks->ranks.items[place - 1];
            struct mpi_amount amount = read_amount(&scan, i);
            mpi_amount_add(&rank->calls, amount);
            rank->kind_ns[kinds[scan.columns[SAMPLE_OBJECT][i]]] += amount.time_ns;
        }
    }
    sum_ranks(ranks);
    return NULL;
}

void mpi_ranks_deinit(struct mpi_ranks *ranks) {
    vector_deinit(&ranks->ranks);
}

/* One rank's part of a row. */
struct share {
    uint32_t row, place;
    uint64_t time_ns;
};

struct tally {
    struct mpi_functions *functions;
    const struct profile *profile;
    struct roster roster;
    struct classifier classes;
    struct map sized, rows, share_ids;
    VECTOR(struct share) shares;
};

static void tally_deinit(struct tally *tally) {
    roster_deinit(&tally->roster);
    classifier_deinit(&tally->classes);
    map_deinit(&tally->sized);
    map_deinit(&tally->rows);
    map_deinit(&tally->share_ids);
    vector_deinit(&tally->shares);
}

static uint32_t index_of(struct map *map, uint32_t high, uint32_t low) {
    return map_number(map, map_pair(high, low)) - 1;
}

static uint32_t find_row(struct tally *tally, const struct subject *subject) {
    uint32_t object = tally->profile->object_namesakes[subject->columns[SAMPLE_OBJECT]];
    unsigned size_class = MIN(subject->columns[SAMPLE_PEER], LARGEST_SIZE_CLASS);
    uint32_t row = index_of(&tally->rows, index_of(&tally->sized, object, size_class),
                            classifier_add(&tally->classes, subject));
    const struct result_object *function = &tally->profile->result->objects.items[object];
    if (row == tally->functions->functions.count)
        vector_push(
            &tally->functions->functions,
            (struct mpi_function){function->name, mpi_kind_of(function), *subject, size_class});
    return row;
}

static void add_calls(struct tally *tally, const struct scan *scan, size_t index) {
    struct subject subject = subject_at_own_frame(scan, index);
    uint32_t row = find_row(tally, &subject);
    struct mpi_amount amount = read_amount(scan, index);
    mpi_amount_add(&tally->functions->functions.items[row].calls, amount);
    mpi_amount_add(&tally->functions->sum, amount);
    uint32_t place = tally->roster.places[subject.columns[SAMPLE_THREAD]];
    if (!place)
        return;
    uint32_t share = index_of(&tally->share_ids, row, place);
    if (share == tally->shares.count)
        vector_push(&tally->shares, (struct share){row, place});
    tally->shares.items[share].time_ns += amount.time_ns;
}

static void spread_rows(struct tally *tally) {
    const u32_vector *numbers = &tally->roster.numbers;
    struct mpi_function *rows = tally->functions->functions.items;
    VECTOR_FOR_EACH (share, &tally->shares) {
        struct mpi_function *row = &rows[share->row];
        spread_consider(&row->spread, !row->rank_count++, numbers->items[share->place - 1],
                        share->time_ns);
        row->spread.mean_ns += share->time_ns;
    }
    for (uint32_t row = 0; row < tally->functions->functions.count; row++) {
        rows[row].spread.mean_ns /= MAX(numbers->count, 1);
        uint32_t absent = 1;
        while (map_get(&tally->share_ids, map_pair(row, absent)))
            absent++;
        if (absent <= numbers->count)
            spread_consider(&rows[row].spread, false, numbers->items[absent - 1], 0);
    }
}

static int compare_functions(const void *left, const void *right) {
    const struct mpi_function *first = left, *second = right;
    int order = COMPARE(second->calls.time_ns, first->calls.time_ns);
    return order ? order : strcmp(first->name, second->name);
}

static struct error *tally_series(struct mpi_functions *functions, const struct profile *profile,
                                  const struct key_list *keys, enum series series) {
    *functions = (struct mpi_functions){0};
    CLEANUP(tally_deinit)
    struct tally tally = {functions, profile, roster_of(profile), {profile, *keys}};
    unsigned wanted = AMOUNT_COLUMNS | SCAN_COLUMN(SAMPLE_OBJECT) |
                      (series == SERIES_MPI_SIZES ? SCAN_COLUMN(SAMPLE_PEER) : 0);
    for (size_t i = 0; i < keys->count; i++)
        wanted |= SCAN_COLUMN(keys->keys[i]->column);
    CLEANUP(scan_end) struct scan scan = scan_begin_series(profile, series, wanted);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++)
            add_calls(&tally, &scan, i);
    }
    spread_rows(&tally);
    vector_sort(&functions->functions, compare_functions);
    return NULL;
}

struct error *mpi_functions_init(struct mpi_functions *functions, const struct profile *profile,
                                 const struct key_list *keys) {
    return tally_series(functions, profile, keys, SERIES_MPI_CALLS);
}

struct error *mpi_functions_init_sizes(struct mpi_functions *functions,
                                       const struct profile *profile, const struct key_list *keys) {
    return tally_series(functions, profile, keys, SERIES_MPI_SIZES);
}

void mpi_functions_deinit(struct mpi_functions *functions) {
    vector_deinit(&functions->functions);
}

static int compare_pairs(const void *left, const void *right) {
    const struct mpi_pair *first = left, *second = right;
    return COMPARE(map_pair(first->sender, first->receiver),
                   map_pair(second->sender, second->receiver));
}

static void add_messages(struct mpi_pairs *pairs, struct map *ids, struct mpi_pair more) {
    uint32_t index = index_of(ids, more.sender, more.receiver);
    if (index == pairs->pairs.count)
        vector_push(&pairs->pairs, (struct mpi_pair){more.sender, more.receiver});
    mpi_amount_add(&pairs->pairs.items[index].messages, more.messages);
    mpi_amount_add(&pairs->sum, more.messages);
    pairs->rank_limit = MAX(pairs->rank_limit, MAX(more.sender, more.receiver) + 1);
}

struct error *mpi_pairs_init(struct mpi_pairs *pairs, const struct profile *profile) {
    const struct result *result = profile->result;
    *pairs = (struct mpi_pairs){.rank_limit = (uint32_t)result_number(result, FACT_JOB_SIZE)};
    CLEANUP(map_deinit) struct map ids = {0};
    CLEANUP(scan_end)
    struct scan scan =
        scan_begin_series(profile, SERIES_MPI_MESSAGES, AMOUNT_COLUMNS | SCAN_COLUMN(SAMPLE_PEER));
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            uint32_t sender = mpi_thread_rank(result, scan.columns[SAMPLE_THREAD][i]);
            uint32_t peer = scan.columns[SAMPLE_PEER][i];
            if (sender != MPI_NO_RANK && peer)
                add_messages(pairs, &ids,
                             (struct mpi_pair){sender, peer - 1, read_amount(&scan, i)});
        }
    }
    vector_sort(&pairs->pairs, compare_pairs);
    return NULL;
}

void mpi_pairs_deinit(struct mpi_pairs *pairs) {
    vector_deinit(&pairs->pairs);
}
