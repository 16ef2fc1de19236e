#include "collect/state_estimate.h"

enum {
    HABIT_READINGS = 16
};

static uint64_t owed(int64_t time_ns) {
    return time_ns > 0 ? (uint64_t)time_ns : 0;
}

static uint64_t scale(uint64_t time_ns, uint64_t part, uint64_t whole) {
    uint64_t scaled_ns =
        whole ? (uint64_t)((double)time_ns * (double)part / (double)whole + 0.5) : 0;
    return MIN(scaled_ns, time_ns);
}

/* Takes as much of what is owed as fits, in proportion. */
static struct state_split fit(uint64_t room_ns, uint64_t cpu_ns, uint64_t ready_ns) {
    uint64_t active_ns = MIN(cpu_ns + ready_ns, room_ns);
    uint64_t on_cpu_ns = scale(active_ns, cpu_ns, cpu_ns + ready_ns);
    return (struct state_split){on_cpu_ns, active_ns - on_cpu_ns, room_ns - active_ns};
}

static void pay(struct state_estimate *estimate, struct state_split split) {
    estimate->owed_cpu_ns -= (int64_t)split.on_cpu_ns;
    estimate->owed_ready_ns -= (int64_t)split.ready_ns;
}

/* What seems blocked in a thread that cannot have slept is only the lag of the totals. */
static void fill_lag(struct state_split *split, uint64_t unseen_cpu_ns) {
    uint64_t on_cpu_ns = MIN(split->blocked_ns, unseen_cpu_ns);
    *split = (struct state_split){split->on_cpu_ns + on_cpu_ns,
                                  split->ready_ns + split->blocked_ns - on_cpu_ns};
}

void state_estimate_read(struct state_estimate *estimate, struct state_stretch stretch,
                         const struct proc_schedule *reading, uint64_t tick_ns) {
    const struct proc_schedule *last = &estimate->last;
    uint64_t sleeps = reading->sleep_count - last->sleep_count;
    bool slept = sleeps || last->is_asleep || reading->is_asleep;
    bool sleeps_outside = reading->is_asleep && !stretch.ends_inside;
    estimate->outside_habit =
        estimate->slept_outside ? HABIT_READINGS : MAX(estimate->outside_habit, 1) - 1;
    bool has_habit = estimate->outside_habit && sleeps > 1;
    bool slept_outside =
        sleeps > stretch.wait_count || has_habit || estimate->slept_outside || sleeps_outside;
    estimate->owed_cpu_ns += (int64_t)(reading->cpu_ns - last->cpu_ns);
    estimate->owed_ready_ns += (int64_t)(reading->ready_ns - last->ready_ns);
    uint64_t lag_ns = reading->cpu_ns == last->cpu_ns && !slept ? 0 : tick_ns;

    /* A thread that slept within a wait was also in the queue there, once it was woken. */
    uint64_t cpu_ns = owed(estimate->owed_cpu_ns), ready_ns = owed(estimate->owed_ready_ns);
    if (has_habit)
        ready_ns -= MIN(ready_ns, stretch.inside_ns);
    if (slept && stretch.inside_ns)
        ready_ns = MIN(ready_ns, stretch.outside_ns - MIN(cpu_ns, stretch.outside_ns));
    estimate->outside = fit(stretch.outside_ns, cpu_ns, ready_ns);
    if (!slept_outside)
        fill_lag(&estimate->outside, owed(estimate->owed_cpu_ns + (int64_t)lag_ns -
                                          (int64_t)estimate->outside.on_cpu_ns));
    pay(estimate, estimate->outside);

    estimate->inside =
        fit(stretch.inside_ns, owed(estimate->owed_cpu_ns), owed(estimate->owed_ready_ns));
    if (!slept)
        fill_lag(&estimate->inside, owed(estimate->owed_cpu_ns + (int64_t)lag_ns -
                                         (int64_t)estimate->inside.on_cpu_ns));
    pay(estimate, estimate->inside);
    estimate->last = *reading;
    estimate->slept_outside = sleeps_outside;
}

static struct state_split stretch_split(struct state_split last, struct state_split usual,
                                        uint64_t time_ns) {
    if (!(last.on_cpu_ns | last.ready_ns | last.blocked_ns))
        last = usual;
    uint64_t active_ns = last.on_cpu_ns + last.ready_ns;
    struct state_split split;
    split.blocked_ns = scale(time_ns, last.blocked_ns, active_ns + last.blocked_ns);
    split.on_cpu_ns = scale(time_ns - split.blocked_ns, last.on_cpu_ns, active_ns);
    split.ready_ns = time_ns - split.blocked_ns - split.on_cpu_ns;
    return split;
}

void state_estimate_continue(struct state_estimate *estimate, struct state_stretch stretch) {
    static const struct state_split running = {.on_cpu_ns = 1}, blocked = {.blocked_ns = 1};
    estimate->outside = stretch_split(estimate->slept_outside ? blocked : estimate->outside,
                                      running, stretch.outside_ns);
    estimate->inside = stretch_split(estimate->last.is_asleep ? blocked : estimate->inside, blocked,
                                     stretch.inside_ns);
    pay(estimate, estimate->outside);
    pay(estimate, estimate->inside);
}
