/* What a trace proves about its hosts' clocks: that a moment on one came before one on another. */
#pragma once

#include "base/map.h"
#include "store/result.h"

/* The run is cut into so many windows, in each of which a clock is taken to drift evenly. */
#define PRECEDENCE_WINDOWS 16

/* Its times have their hosts' rough shifts, and count from the beginning of the first window. */
struct precedence {
    double earlier_ns, later_ns;
};

/* Of one pair of hosts in one window. Only those are kept that some even drift makes the tightest.
 */
struct precedence_link {
    uint32_t earlier_host, later_host;
    VECTOR(struct precedence) list;
    size_t hull_count; /* the first ones, which rise in time */
};

struct precedence_host {
    int64_t rough_shift_ns; /* which makes its first call end when the others' do */
    bool has_trace;
    bool starts_with_init; /* which ranks leave at about the same time */
};

struct precedences {
    const struct result *result;
    VECTOR(struct precedence_host) hosts;
    uint32_t *part_hosts;
    int64_t origin_ns;
    double window_ns;
    VECTOR(struct precedence_link) links;
    struct map link_ids;             /* indexes plus one */
    VECTOR(struct arrival) arrivals; /* by host, within one collective */
    u32_vector arrived;
};

/* With one host it does not read the trace. Release them even if this fails. */
MUST_USE struct error *precedences_init(struct precedences *precedences,
                                        const struct result *result);
void precedences_deinit(struct precedences *precedences);
