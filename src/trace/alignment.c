/* Each host in turn gets the straight line that lies midway between what its messages to and from
 * the earlier hosts allow. Then the lines are bent wherever a precedence is still violated. */
#include "trace/alignment.h"

#include "base/clock.h"
#include "trace/precedence.h"

#include <inttypes.h>
#include <math.h>

#define KNOT_COUNT (PRECEDENCE_WINDOWS + 1)
#define DRIFT_LIMIT 0.01
#define SEARCH_STEPS 80
#define SWEEP_LIMIT 2000
#define CLEARANCE_NS 50.0 /* that bending leaves between a cause and its effect */
/* A slope has to gain this much room for each nanosecond that it adds over the run. */
#define SLOPE_COST 0.05
/* Ranks that seem to leave MPI_Init further apart than this have different times of day. */
#define INIT_SPREAD_NS (2 * (int64_t)NS_PER_S)

struct bound {
    double time_ns, shift_ns;
};
typedef VECTOR(struct bound) bound_vector;

/* What is added to a host's rough times. */
struct curve {
    double shifts_ns[KNOT_COUNT];
    bool is_placed, has_lower, has_upper; /* bounds from the hosts that are placed */
};

struct solver {
    struct precedences precedences;
    struct curve *curves;
    bound_vector lower, upper;
};

static void solver_deinit(struct solver *solver) {
    precedences_deinit(&solver->precedences);
    free(solver->curves);
    vector_deinit(&solver->lower);
    vector_deinit(&solver->upper);
}

/* Gives the knot before a time, and how far the time is on the way to the next. */
static size_t locate(const struct solver *solver, double time_ns, double *part) {
    double place = MIN(MAX(time_ns / solver->precedences.window_ns, 0), PRECEDENCE_WINDOWS);
    size_t knot = MIN((size_t)place, PRECEDENCE_WINDOWS - 1);
    *part = place - (double)knot;
    return knot;
}

static double shift_at(const struct solver *solver, uint32_t host, double time_ns) {
    double part = 0;
    const double *shifts_ns = &solver->curves[host].shifts_ns[locate(solver, time_ns, &part)];
    return shifts_ns[0] + part * (shifts_ns[1] - shifts_ns[0]);
}

static void push_at(struct solver *solver, uint32_t host, double time_ns, double by_ns) {
    double part = 0;
    double *shifts_ns = &solver->curves[host].shifts_ns[locate(solver, time_ns, &part)];
    double scale_ns = by_ns / (part * part + (1 - part) * (1 - part));
    shifts_ns[0] += (1 - part) * scale_ns;
    shifts_ns[1] += part * scale_ns;
}

/* Returns the worst violation. With `bends`, each is undone as it is met. */
static double sweep(struct solver *solver, bool bends) {
    double worst_ns = 0;
    VECTOR_FOR_EACH (link, &solver->precedences.links) {
        VECTOR_FOR_EACH (pair, &link->list) {
            double violation_ns = pair->earlier_ns - pair->later_ns +
                                  shift_at(solver, link->earlier_host, pair->earlier_ns) -
                                  shift_at(solver, link->later_host, pair->later_ns);
            worst_ns = MAX(worst_ns, violation_ns);
            if (!bends || violation_ns <= 0)
                continue;
            double half_ns = (violation_ns + CLEARANCE_NS) / 2;
            push_at(solver, link->earlier_host, pair->earlier_ns, -half_ns);
            push_at(solver, link->later_host, pair->later_ns, half_ns);
        }
    }
    return worst_ns;
}

/* So that time never runs backwards, whatever the trace claims. */
static void limit_drift(struct solver *solver) {
    double step_ns = 2 * DRIFT_LIMIT * solver->precedences.window_ns;
    for (size_t host = 0; host < solver->precedences.hosts.count; host++) {
        double *shifts_ns = solver->curves[host].shifts_ns;
        for (size_t i = 1; i < KNOT_COUNT; i++)
            shifts_ns[i] =
                MIN(MAX(shifts_ns[i], shifts_ns[i - 1] - step_ns), shifts_ns[i - 1] + step_ns);
    }
}

static void gather_bounds(struct solver *solver, uint32_t host) {
    solver->lower.count = solver->upper.count = 0;
    VECTOR_FOR_EACH (link, &solver->precedences.links) {
        bool is_later = link->later_host == host;
        if (!is_later && link->earlier_host != host)
            continue;
        uint32_t other = is_later ? link->earlier_host : link->later_host;
        struct curve *curve = &solver->curves[other];
        *(is_later ? &curve->has_upper : &curve->has_lower) = true;
        solver->curves[host].has_lower |= is_later;
        solver->curves[host].has_upper |= !is_later;
        for (size_t i = 0; curve->is_placed && i < link->list.count; i++) {
            const struct precedence *pair = &link->list.items[i];
            double own_ns = is_later ? pair->later_ns : pair->earlier_ns;
            double other_ns = is_later ? pair->earlier_ns : pair->later_ns;
            vector_push(
                is_later ? &solver->lower : &solver->upper,
                (struct bound){own_ns, other_ns - own_ns + shift_at(solver, other, other_ns)});
        }
    }
}

/* The shifts at time 0 that the bounds allow for a slope. */
struct room {
    double least_ns, most_ns;
};

static struct room room_for(const struct solver *solver, double slope) {
    struct room room = {-INFINITY, INFINITY};
    VECTOR_FOR_EACH (bound, &solver->lower)
        room.least_ns = MAX(room.least_ns, bound->shift_ns - slope * bound->time_ns);
    VECTOR_FOR_EACH (bound, &solver->upper)
        room.most_ns = MIN(room.most_ns, bound->shift_ns - slope * bound->time_ns);
    return room;
}

static double merit_of(const struct solver *solver, double slope) {
    struct room room = room_for(solver, slope);
    return room.most_ns - room.least_ns -
           SLOPE_COST * fabs(slope) * solver->precedences.window_ns * PRECEDENCE_WINDOWS;
}

/* No drift is assumed where none is proven. The merit is concave, so thirds can be ruled out. */
static double find_slope(const struct solver *solver) {
    if (merit_of(solver, 0) >= 0)
        return 0;
    double low = -DRIFT_LIMIT, high = DRIFT_LIMIT;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (merit_of(solver, low + third) < merit_of(solver, high - third))
            low += third;
        else
            high -= third;
    }
    return low;
}

static void set_line(struct solver *solver, uint32_t host, double shift_ns, double slope) {
    for (size_t i = 0; i < KNOT_COUNT; i++)
        solver->curves[host].shifts_ns[i] =
            shift_ns + slope * (double)i * solver->precedences.window_ns;
}

/* A host stays where it is expected, if the bounds allow that. */
static void place(struct solver *solver, uint32_t host) {
    gather_bounds(solver, host);
    double slope = find_slope(solver), shift_ns = solver->curves[host].shifts_ns[0];
    struct room room = room_for(solver, slope);
    if (!solver->lower.count || !solver->upper.count)
        shift_ns = MIN(MAX(shift_ns, room.least_ns + CLEARANCE_NS), room.most_ns - CLEARANCE_NS);
    else if (slope != 0 || shift_ns < room.least_ns || shift_ns > room.most_ns)
        shift_ns = (room.least_ns + room.most_ns) / 2;
    set_line(solver, host, shift_ns, slope);
    solver->curves[host].is_placed = true;
}

static void solve(struct solver *solver) {
    uint32_t count = (uint32_t)solver->precedences.hosts.count;
    for (uint32_t placed = 0; placed < count; placed++) {
        uint32_t best = 0;
        int most_sides = -1;
        for (uint32_t host = 0; host < count; host++) {
            const struct curve *curve = &solver->curves[host];
            if (!curve->is_placed && curve->has_lower + curve->has_upper > most_sides) {
                most_sides = curve->has_lower + curve->has_upper;
                best = host;
            }
        }
        place(solver, best);
    }
    for (int round = 0; round < SWEEP_LIMIT && sweep(solver, true) > 0; round++)
        limit_drift(solver);
}

/* Starts from the times of day, or from MPI_Init where they are far off. Tells whether any is. */
static bool expect(struct solver *solver) {
    bool is_far_off = false;
    for (uint32_t id = 0; id < solver->precedences.hosts.count; id++) {
        const struct precedence_host *host = &solver->precedences.hosts.items[id];
        bool trusts_init = host->starts_with_init && llabs(host->rough_shift_ns) > INIT_SPREAD_NS;
        set_line(solver, id, trusts_init ? 0 : -(double)host->rough_shift_ns, 0);
        is_far_off |= trusts_init;
    }
    return is_far_off;
}

static void replace_map(const struct solver *solver, uint32_t host, struct clock_map *map) {
    const struct precedences *precedences = &solver->precedences;
    int64_t rough_ns =
        (int64_t)clock_map_apply(map, 0) + precedences->hosts.items[host].rough_shift_ns;
    double start_ns = (double)(rough_ns - precedences->origin_ns);
    map->knots.count = 0;
    vector_push(&map->knots,
                (struct clock_knot){0, rough_ns + (int64_t)shift_at(solver, host, start_ns)});
    for (size_t i = 0; i < KNOT_COUNT; i++) {
        double time_ns = (double)i * precedences->window_ns - start_ns;
        if (time_ns >= 1)
            vector_push(&map->knots,
                        (struct clock_knot){(uint64_t)time_ns,
                                            rough_ns + (int64_t)solver->curves[host].shifts_ns[i]});
    }
}

/* The job's time 0 is again the start of its first part. Parts that could not be read are absent
 * from the result, and the others are in the same order. */
static void replace_maps(const struct solver *solver, struct journal_parts *parts) {
    const struct result *result = solver->precedences.result;
    int64_t first_ns = INT64_MAX;
    size_t id = 1;
    VECTOR_FOR_EACH (part, &parts->list) {
        if (id >= result->parts.count || result->parts.items[id].number != part->number)
            continue;
        uint32_t host = solver->precedences.part_hosts[id++];
        if (!part->origin_unix_ns)
            continue;
        replace_map(solver, host, &part->clock);
        first_ns = MIN(first_ns, part->clock.knots.items[0].shift_ns);
    }
    VECTOR_FOR_EACH (part, &parts->list)
        VECTOR_FOR_EACH (knot, &part->clock.knots)
            knot->shift_ns -= first_ns;
}

static void measure(struct alignment *alignment, const struct solver *solver) {
    const struct precedences *precedences = &solver->precedences;
    struct room offsets = {INFINITY, -INFINITY}, drifts = offsets;
    for (size_t host = 0; host < precedences->hosts.count; host++) {
        const struct curve *curve = &solver->curves[host];
        double offset_ns =
            curve->shifts_ns[0] + (double)precedences->hosts.items[host].rough_shift_ns;
        double drift_ns = curve->shifts_ns[PRECEDENCE_WINDOWS] - curve->shifts_ns[0];
        offsets = (struct room){MIN(offsets.least_ns, offset_ns), MAX(offsets.most_ns, offset_ns)};
        drifts = (struct room){MIN(drifts.least_ns, drift_ns), MAX(drifts.most_ns, drift_ns)};
        alignment->loose_hosts += !curve->has_lower || !curve->has_upper;
    }
    alignment->offset_ns = (uint64_t)(offsets.most_ns - offsets.least_ns);
    alignment->drift_ppm =
        (drifts.most_ns - drifts.least_ns) / (precedences->window_ns * PRECEDENCE_WINDOWS) * 1e6;
}

struct error *alignment_find(struct alignment *alignment, const struct result *result,
                             struct journal_parts *parts) {
    *alignment = (struct alignment){0};
    if (!result_number(result, FACT_TRACE_EVENTS))
        return NULL;
    CLEANUP(solver_deinit) struct solver solver = {0};
    TRY(precedences_init(&solver.precedences, result));
    if (solver.precedences.hosts.count < 2)
        return NULL;
    solver.curves = memory_allocate(solver.precedences.hosts.count, sizeof *solver.curves);
    alignment->is_needed = expect(&solver) || sweep(&solver, false) > 0;
    if (!alignment->is_needed)
        return NULL;
    solve(&solver);
    alignment->contradiction_ns = (uint64_t)sweep(&solver, false);
    measure(alignment, &solver);
    replace_maps(&solver, parts);
    return NULL;
}

void alignment_record(const struct alignment *alignment, struct result *result) {
    result_set_fact(result, FACT_CLOCK_OFFSET_NS, "%" PRIu64, alignment->offset_ns);
    result_set_fact(result, FACT_CLOCK_DRIFT_PPM, "%.3f", alignment->drift_ppm);
    result_set_fact(result, FACT_CLOCK_ERROR_NS, "%" PRIu64, alignment->contradiction_ns);
    if (alignment->contradiction_ns)
        result_add_note(result,
                        "The hosts' clocks could not be aligned fully: messages still seem to "
                        "arrive up to %.3f ms before they were sent. Waits between hosts may be "
                        "off by as much.",
                        (double)alignment->contradiction_ns / NS_PER_MS);
    if (alignment->loose_hosts)
        result_add_note(result,
                        "The hosts' clocks differed by %.6f s, and %" PRIu32 " of the hosts did "
                        "not both send and receive, so their times are only estimates. A barrier "
                        "at the start and the end of the program makes them exact.",
                        (double)alignment->offset_ns / NS_PER_S, alignment->loose_hosts);
}
