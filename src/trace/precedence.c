#include "trace/precedence.h"

#include "base/clock.h"
#include "base/interner.h"
#include "store/trace_block.h"
#include "trace/match.h"

#include <string.h>

#define SHORTEST_WINDOW_NS (100 * NS_PER_MS)
#define UNSORTED_LIMIT 32

struct arrival {
    uint64_t last_begin_ns, first_end_ns;
    bool is_there;
};

static double lead_ns(const struct precedence *precedence) {
    return precedence->earlier_ns - precedence->later_ns;
}

static int compare_precedences(const void *left, const void *right) {
    return COMPARE(((const struct precedence *)left)->earlier_ns,
                   ((const struct precedence *)right)->earlier_ns);
}

/* Whether the middle one's lead is not above the line between the others'. */
static bool is_implied(const struct precedence *left, const struct precedence *middle,
                       const struct precedence *right) {
    return (lead_ns(middle) - lead_ns(left)) * (right->earlier_ns - left->earlier_ns) <=
           (lead_ns(right) - lead_ns(left)) * (middle->earlier_ns - left->earlier_ns);
}

/* Keeps the upper convex hull of the leads over time. */
static void keep_hull(struct precedence_link *link) {
    vector_sort(&link->list, compare_precedences);
    struct precedence *all = link->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < link->list.count; i++) {
        if (kept && all[kept - 1].earlier_ns == all[i].earlier_ns) {
            if (lead_ns(&all[i]) <= lead_ns(&all[kept - 1]))
                continue;
            kept--;
        }
        while (kept >= 2 && is_implied(&all[kept - 2], &all[kept - 1], &all[i]))
            kept--;
        all[kept++] = all[i];
    }
    link->list.count = link->hull_count = kept;
}

static double rough_time(const struct precedences *precedences, uint32_t host, uint64_t time_ns) {
    return (double)((int64_t)time_ns + precedences->hosts.items[host].rough_shift_ns -
                    precedences->origin_ns);
}

static void add(struct precedences *precedences, uint32_t earlier_host, uint64_t earlier_ns,
                uint32_t later_host, uint64_t later_ns) {
    if (earlier_host == later_host)
        return;
    struct precedence added = {rough_time(precedences, earlier_host, earlier_ns),
                               rough_time(precedences, later_host, later_ns)};
    double window = MIN(MAX(added.earlier_ns / precedences->window_ns, 0), PRECEDENCE_WINDOWS - 1);
    uint32_t fresh = (uint32_t)precedences->links.count + 1;
    uint64_t key = map_pair(earlier_host * PRECEDENCE_WINDOWS + (uint32_t)window, later_host);
    uint32_t id = map_intern(&precedences->link_ids, key, fresh);
    if (id == fresh)
        vector_push(&precedences->links, (struct precedence_link){earlier_host, later_host});
    struct precedence_link *link = &precedences->links.items[id - 1];
    vector_push(&link->list, added);
    if (link->list.count > 2 * link->hull_count + UNSORTED_LIMIT)
        keep_hull(link);
}

static uint32_t host_of(const struct precedences *precedences, uint32_t thread) {
    const struct result *result = precedences->result;
    return precedences
        ->part_hosts[result->processes.items[result->threads.items[thread].process].part];
}

static void add_calls(struct precedences *precedences, const struct trace_side *cause,
                      const struct trace_side *effect) {
    if (effect->finish.thread)
        add(precedences, host_of(precedences, cause->start.thread), cause->start.begin_ns,
            host_of(precedences, effect->finish.thread), effect->finish.end_ns);
}

static void take_message(void *context, const struct trace_message *message) {
    add_calls(context, message->send, message->receive);
}

/* Nobody leaves before all have come. Of all pairs of hosts, those with the lowest one tie the
 * clocks together, and those with the one that came last are the tightest. */
static void take_meeting(struct precedences *precedences, const struct trace_collective *meeting) {
    struct arrival *arrivals = precedences->arrivals.items;
    uint32_t lowest = UINT32_MAX, last = 0;
    double last_ns = -1;
    for (uint32_t i = 0; i < meeting->member_count; i++) {
        const struct trace_side *member = &meeting->members[i];
        if (!member->finish.thread)
            continue;
        uint32_t host = host_of(precedences, member->start.thread);
        if (!arrivals[host].is_there) {
            arrivals[host] = (struct arrival){0, UINT64_MAX, true};
            vector_push(&precedences->arrived, host);
        }
        arrivals[host].last_begin_ns = MAX(arrivals[host].last_begin_ns, member->start.begin_ns);
        arrivals[host].first_end_ns = MIN(arrivals[host].first_end_ns, member->finish.end_ns);
        lowest = MIN(lowest, host);
        double begin_ns = rough_time(precedences, host, member->start.begin_ns);
        last = begin_ns > last_ns || precedences->arrived.count == 1 ? host : last;
        last_ns = MAX(last_ns, begin_ns);
    }
    VECTOR_FOR_EACH (host, &precedences->arrived) {
        struct arrival *arrival = &arrivals[*host];
        add(precedences, *host, arrival->last_begin_ns, lowest, arrivals[lowest].first_end_ns);
        add(precedences, lowest, arrivals[lowest].last_begin_ns, *host, arrival->first_end_ns);
        add(precedences, last, arrivals[last].last_begin_ns, *host, arrival->first_end_ns);
        arrival->is_there = false;
    }
    precedences->arrived.count = 0;
}

/* In the other collectives, some members may have nothing to do with each other. */
static bool moves_data_evenly(const char *name) {
    static const char *const names[] = {"MPI_Allreduce", "MPI_Allgather", "MPI_Alltoall",
                                        "MPI_Bcast",     "MPI_Scatter",   "MPI_Reduce",
                                        "MPI_Gather"};
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void take_collective(void *context, const struct trace_collective *collective) {
    struct precedences *precedences = context;
    const struct trace_side *members = collective->members, *root = NULL;
    const char *name = precedences->result->objects.items[members->start.function].name;
    if (collective->between_groups ||
        (collective->kind != TRACE_BARRIER && !(collective->bytes && moves_data_evenly(name))))
        return;
    if (collective->kind == TRACE_BARRIER || collective->kind == TRACE_ALL_TO_ALL) {
        take_meeting(precedences, collective);
        return;
    }
    for (uint32_t i = 0; i < collective->member_count; i++)
        root = members[i].start.rank == collective->root ? &members[i] : root;
    bool spreads = collective->kind == TRACE_ONE_TO_ALL;
    for (uint32_t i = 0; root && i < collective->member_count; i++)
        add_calls(precedences, spreads ? root : &members[i], spreads ? &members[i] : root);
}

static void number_hosts(struct precedences *precedences) {
    const struct result *result = precedences->result;
    CLEANUP(interner_deinit) struct interner names = {0};
    precedences->part_hosts = memory_allocate(result->parts.count, sizeof(uint32_t));
    for (size_t part = 1; part < result->parts.count; part++) {
        const char *name = result->parts.items[part].host;
        precedences->part_hosts[part] = interner_add(&names, name ? name : "") - 1;
    }
    vector_resize(&precedences->hosts, names.strings.count);
    vector_resize(&precedences->arrivals, names.strings.count);
}

/* Without these, a walk would hold all events of the host whose clock is behind. */
static struct error *find_rough_shifts(struct precedences *precedences) {
    const struct result *result = precedences->result;
    uint64_t reference_ns = 0;
    bool has_reference = false, reference_is_init = false;
    for (uint32_t thread = 1; thread < result->threads.count; thread++) {
        struct precedence_host *host = &precedences->hosts.items[host_of(precedences, thread)];
        if (host->has_trace || !result->threads.items[thread].last_trace_block)
            continue;
        CLEANUP(trace_cursor_deinit) struct trace_cursor cursor;
        trace_cursor_init(&cursor, result, thread, 0);
        struct trace_event first;
        host->has_trace = trace_cursor_next(&cursor, &first);
        TRY(trace_cursor_check(&cursor));
        if (!host->has_trace)
            continue;
        const char *name = result->objects.items[first.function].name;
        bool is_init = name && (!strcmp(name, "MPI_Init") || !strcmp(name, "MPI_Init_thread"));
        reference_ns = has_reference ? reference_ns : first.end_ns;
        reference_is_init = has_reference ? reference_is_init : is_init;
        has_reference = true;
        host->starts_with_init = is_init && reference_is_init;
        host->rough_shift_ns = (int64_t)reference_ns - (int64_t)first.end_ns;
    }
    return NULL;
}

struct error *precedences_init(struct precedences *precedences, const struct result *result) {
    *precedences = (struct precedences){result, .origin_ns = INT64_MAX};
    number_hosts(precedences);
    if (precedences->hosts.count < 2)
        return NULL;
    TRY(find_rough_shifts(precedences));
    AUTO_FREE int64_t *shifts_ns = memory_allocate(result->parts.count, sizeof *shifts_ns);
    int64_t last_ns = INT64_MIN;
    for (size_t id = 1; id < result->parts.count; id++) {
        const struct result_part *part = &result->parts.items[id];
        const struct precedence_host *host = &precedences->hosts.items[precedences->part_hosts[id]];
        shifts_ns[id] = host->rough_shift_ns;
        if (!host->has_trace)
            continue;
        precedences->origin_ns =
            MIN(precedences->origin_ns, (int64_t)part->begin_ns + shifts_ns[id]);
        last_ns = MAX(last_ns, (int64_t)part->end_ns + shifts_ns[id]);
    }
    precedences->window_ns =
        MAX(((double)last_ns - (double)precedences->origin_ns) / PRECEDENCE_WINDOWS,
            (double)SHORTEST_WINDOW_NS);
    TRY(trace_match(result, &(struct trace_match_options){.rough_shifts_ns = shifts_ns},
                    &(struct trace_visitor){precedences, .message = take_message,
                                            .collective = take_collective},
                    NULL));
    VECTOR_FOR_EACH (link, &precedences->links)
        keep_hull(link);
    return NULL;
}

void precedences_deinit(struct precedences *precedences) {
    VECTOR_FOR_EACH (link, &precedences->links)
        vector_deinit(&link->list);
    vector_deinit(&precedences->links);
    map_deinit(&precedences->link_ids);
    vector_deinit(&precedences->hosts);
    vector_deinit(&precedences->arrivals);
    vector_deinit(&precedences->arrived);
    free(precedences->part_hosts);
}
