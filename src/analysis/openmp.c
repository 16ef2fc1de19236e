#include "analysis/openmp.h"

#include "analysis/pauses.h"

#include "profile/scan.h"

#include <string.h>

/* Time in an outermost region, on the thread that opened it. */
struct stretch {
    uint32_t process, thread;
    uint64_t begin_ns, duration_ns;
};

struct tally {
    struct openmp_costs costs;
    double team_ns; /* the elapsed time, weighted by the size of the team */
};

struct census {
    const struct profile *profile;
    uint64_t from_ns, to_ns;
    struct tally *tallies; /* by the first object of each name */
    bool *has_regions;     /* by process */
    uint64_t outermost_ns;
    VECTOR(struct stretch) stretches;
};

typedef void row_reader(struct census *census, const struct sample *row);

static void census_deinit(struct census *census) {

    free(census->tallies);
    free(census->has_regions);
    vector_deinit(&census->stretches);
}

static bool has_regions(const struct result *result) {
    VECTOR_FOR_EACH (object, &result->objects)
        if (object->role == ROLE_REGION)
            return true;
    return false;
}

/* `ignored` is the set of the columns whose filters do not apply. */
static struct error *read_rows(struct census *census, enum series series, unsigned ignored,
                               row_reader *read) {
    CLEANUP(scan_end)
    struct scan scan = scan_begin_series(
        census->profile, series,
        SCAN_COLUMN(SAMPLE_TIME) | SCAN_COLUMN(SAMPLE_THREAD) | SCAN_COLUMN(SAMPLE_REGION) |
            SCAN_COLUMN(SAMPLE_OBJECT) | SCAN_COLUMN(SAMPLE_COUNT) | SCAN_COLUMN(SAMPLE_VALUE));
    scan.filtered &= ~ignored;
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct sample row = scan_row(&scan, i);
            row.region = census->profile->object_namesakes[row.region];
            if (row.region)
                read(census, &row);
        }
    }
    return NULL;
}

static uint32_t process_of(const struct census *census, const struct sample *row) {
    return census->profile->result->threads.items[row->thread].process;
}

static void read_instance(struct census *census, const struct sample *row) {
    census->has_regions[process_of(census, row)] = true;
    if (!row->value)
        return;
    struct tally *tally = &census->tallies[row->region];
    tally->costs.instances += row->count;
    tally->costs.elapsed_ns += row->weight_ns;
    tally->costs.threads = MAX(tally->costs.threads, row->value);
    tally->team_ns += (double)row->weight_ns * row->value;
    census->outermost_ns += row->object ? 0 : row->weight_ns;
}

static void read_stretch(struct census *census, const struct sample *row) {
    uint32_t process = process_of(census, row);
    if (row->value && !row->object && census->has_regions[process])
        vector_push(&census->stretches,
                    (struct stretch){process, row->thread, row->time_ns, row->weight_ns});
}

static void read_wait(struct census *census, const struct sample *row) {
    struct openmp_costs *costs = &census->tallies[row->region].costs;
    uint32_t role = census->profile->result->objects.items[row->object].role;
    costs->imbalance_ns += role == ROLE_BARRIER ? row->weight_ns : 0;
    costs->lock_wait_ns += role == ROLE_LOCK ? row->weight_ns : 0;
}

static void read_sample(struct census *census, const struct sample *row) {
    struct openmp_costs *costs = &census->tallies[row->region].costs;
    costs->cpu_ns += row->weight_ns;
    costs->spin_ns += row->object ? row->weight_ns : 0;
}

static int compare_stretches(const void *left, const void *right) {
    const struct stretch *a = left, *b = right;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    return (a->begin_ns > b->begin_ns) - (a->begin_ns < b->begin_ns);
}

/* The time in which a process had any region open, summed over the processes. */
static uint64_t measure_parallel_time(struct census *census) {
    /* Rows of merged instances overlap, though a thread's instances do not. */
    AUTO_FREE uint64_t *ends_ns =
        memory_allocate(census->profile->result->threads.count, sizeof *ends_ns);
    vector_sort(&census->stretches, compare_stretches);
    VECTOR_FOR_EACH (stretch, &census->stretches) {
        stretch->begin_ns = MAX(stretch->begin_ns, ends_ns[stretch->thread]);
        ends_ns[stretch->thread] = stretch->begin_ns + stretch->duration_ns;
    }
    vector_sort(&census->stretches, compare_stretches);
    uint64_t parallel_ns = 0, covered_ns = 0;
    uint32_t process = 0;
    VECTOR_FOR_EACH (stretch, &census->stretches) {
        uint64_t begin_ns = MAX(stretch->begin_ns, stretch->process == process ? covered_ns : 0);
        covered_ns = MAX(begin_ns, stretch->begin_ns + stretch->duration_ns);
        parallel_ns += covered_ns - begin_ns;
        process = stretch->process;
    }
    return parallel_ns;
}

static void measure_processes(struct openmp *openmp, struct census *census) {
    const struct result *result = census->profile->result;
    AUTO_FREE struct life {
        uint64_t begin_ns, end_ns;
    } *lives = memory_allocate(result->processes.count, sizeof *lives);
    VECTOR_FOR_EACH (thread, &result->threads) {
        struct life *life = &lives[thread->process];
        life->begin_ns = life->end_ns ? MIN(life->begin_ns, thread->begin_ns) : thread->begin_ns;
        life->end_ns = MAX(life->end_ns, thread->end_ns);
    }
    uint64_t recorded_ns = 0;
    for (size_t process = 0; process < result->processes.count; process++) {
        if (!census->has_regions[process])
            continue;
        openmp->processes++;
        recorded_ns += pauses_recorded_ns(result, MAX(lives[process].begin_ns, census->from_ns),
                                          MIN(lives[process].end_ns, census->to_ns));
    }
    if (!openmp->processes)
        return;
    uint64_t parallel_ns = measure_parallel_time(census);
    openmp->recorded_ns = recorded_ns / openmp->processes;
    openmp->serial_ns = (recorded_ns - MIN(parallel_ns, recorded_ns)) / openmp->processes;
    openmp->gain_ns = openmp->total.gain_ns / openmp->processes;
}

static void add_region(struct openmp *openmp, const struct result *result, size_t id,
                       const struct tally *tally) {
    struct openmp_costs costs = tally->costs, *total = &openmp->total;
    if (!costs.threads && !costs.cpu_ns && !costs.imbalance_ns && !costs.lock_wait_ns)
        return;
    double lost_share =
        tally->team_ns > 0 ? (double)(costs.imbalance_ns + costs.lock_wait_ns) / tally->team_ns : 0;
    costs.gain_ns = (uint64_t)(MIN(lost_share, 1.0) * (double)costs.elapsed_ns);
    const struct result_object *object = &result->objects.items[id];
    uint32_t function = result->sites.items[object->site].function;
    vector_push(&openmp->regions, (struct openmp_region){
                                      object->name, result->functions.items[function].name, costs});
    total->instances += costs.instances;
    total->imbalance_ns += costs.imbalance_ns;
    total->lock_wait_ns += costs.lock_wait_ns;
    total->gain_ns += costs.gain_ns;
    total->cpu_ns += costs.cpu_ns;
    total->spin_ns += costs.spin_ns;
    total->threads = MAX(total->threads, costs.threads);
}

static int compare_regions(const void *left, const void *right) {
    const struct openmp_region *a = left, *b = right;
    if (a->costs.elapsed_ns != b->costs.elapsed_ns)
        return a->costs.elapsed_ns > b->costs.elapsed_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

struct error *openmp_init(struct openmp *openmp, const struct profile *profile) {
    *openmp = (struct openmp){0};
    const struct result *result = profile->result;
    const struct selection *selection = profile->selection;
    CLEANUP(census_deinit)
    struct census census = {profile, selection->from_ns,
                            selection->to_ns ? selection->to_ns : UINT64_MAX};
    if (!has_regions(result))
        return NULL;
    census.tallies = memory_allocate(result->objects.count, sizeof *census.tallies);
    census.has_regions = memory_allocate(result->processes.count, sizeof(bool));
    TRY(read_rows(&census, SERIES_REGIONS, 0, read_instance));
    /* A region that the filters leave out is not serial time. */
    TRY(read_rows(&census, SERIES_REGIONS, ~SCAN_COLUMN(SAMPLE_TIME), read_stretch));
    TRY(read_rows(&census, SERIES_WAITS, 0, read_wait));
    TRY(read_rows(&census, SERIES_SAMPLES, 0, read_sample));
    for (size_t id = 1; id < result->objects.count; id++)
        add_region(openmp, result, id, &census.tallies[id]);
    vector_sort(&openmp->regions, compare_regions);
    openmp->total.elapsed_ns = census.outermost_ns;
    measure_processes(openmp, &census);
    return NULL;
}

void openmp_deinit(struct openmp *openmp) {
    vector_deinit(&openmp->regions);
}
