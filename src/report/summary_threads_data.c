/* What the summary for programs says of threads. */
#include "report/summary_values.h"

static json_t *describe_wait(const struct result *result, uint32_t object_id, uint32_t site,
                             uint64_t wait_ns) {
    const struct result_object *awaited = &result->objects.items[object_id];
    json_t *object = json_object();
    json_object_set_new(object, "sync_object", string(awaited->name));
    json_object_set_new(object, "kind", string(awaited->kind));
    json_object_set_new(object, "role", string(waits_role_name(awaited)));
    json_object_set_new(object, "function", string(waits_function(result, site)));
    json_object_set_new(object, "wait_s", seconds(wait_ns));
    return object;
}

static json_t *describe_waits(const struct result *result, const struct waits *waits,
                              size_t limit) {
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(waits->groups.count, limit); i++) {
        const struct wait_group *group = &waits->groups.items[i];
        json_t *object = describe_wait(result, group->subject.columns[SAMPLE_OBJECT], group->site,
                                       group->wait_ns);
        json_object_set_new(object, "count", count(group->count));
        json_object_set_new(object, "holder", string(waits_function(result, group->holder_site)));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_blocked(const struct deadlocks *deadlocks) {
    const struct result *result = deadlocks->result;
    json_t *list = json_array();
    VECTOR_FOR_EACH (blocked, &deadlocks->threads) {
        if (!blocked->selected)
            continue;
        const struct result_thread *thread = &result->threads.items[blocked->thread];
        json_t *object = describe_wait(result, blocked->object, blocked->site, blocked->wait_ns);
        json_object_set_new(object, "thread", string(thread->name));
        json_object_set_new(object, "tid", count(thread->tid));
        json_object_set_new(object, "deadlock",
                            blocked->cycle ? count(blocked->cycle) : json_null());
        json_t *held = json_array();
        for (uint32_t i = 0; i < blocked->held_count; i++) {
            uint32_t lock = deadlocks->held.items[blocked->first_held + i].object;
            json_array_append_new(held, string(result->objects.items[lock].name));
        }
        json_object_set_new(object, "holds", held);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *describe_concurrency(const struct concurrency *concurrency) {
    static const char *const states[STATE_COUNT] = {"running_s", "spinning_s", "preempted_s",
                                                    "waiting_s"};
    json_t *object = json_object(), *histogram = json_array();
    json_object_set_new(object, "estimated", json_boolean(concurrency->estimated));
    json_object_set_new(object, "average", json_real(concurrency->average));
    json_object_set_new(object, "utilization", json_real(concurrency->utilization));
    json_object_set_new(object, "idle_s", seconds(concurrency->idle_ns));
    json_object_set_new(object, "serial_s", seconds(concurrency->serial_ns));
    json_object_set_new(object, "oversubscribed_s", seconds(concurrency->oversubscribed_ns));
    json_object_set_new(object, "most_threads", count(concurrency->most_threads));
    for (size_t state = 0; state < STATE_COUNT; state++)
        json_object_set_new(object, states[state], seconds(concurrency->state_ns[state]));
    VECTOR_FOR_EACH (time_ns, &concurrency->histogram_ns)
        json_array_append_new(histogram, seconds(*time_ns));
    json_object_set_new(object, "histogram_s", histogram);
    return object;
}

static json_t *describe_costs(const struct openmp_costs *costs, uint64_t gain_ns) {
    json_t *object = json_object();
    json_object_set_new(object, "instances", count(costs->instances));
    json_object_set_new(object, "elapsed_s", seconds(costs->elapsed_ns));
    json_object_set_new(object, "imbalance_s", seconds(costs->imbalance_ns));
    json_object_set_new(object, "lock_wait_s", seconds(costs->lock_wait_ns));
    json_object_set_new(object, "potential_gain_s", seconds(gain_ns));
    return object;
}

static json_t *describe_openmp(const struct openmp *openmp, size_t limit) {
    json_t *object = describe_costs(&openmp->total, openmp->gain_ns), *list = json_array();
    json_object_set_new(object, "serial_s", seconds(openmp->serial_ns));
    for (size_t i = 0; i < MIN(openmp->regions.count, limit); i++) {
        const struct openmp_region *region = &openmp->regions.items[i];
        json_t *entry = describe_costs(&region->costs, region->costs.gain_ns);
        json_object_set_new(entry, "region", string(region->name));
        json_object_set_new(entry, "function", string(region->function));
        json_array_append_new(list, entry);
    }
    json_object_set_new(object, "regions", list);
    return object;
}

void summary_describe_threads(json_t *object, const struct overview *overview, size_t limit) {
    const struct threading *threading = &overview->threading;
    const struct wait_group *sum = &threading->waits.sum;
    if (threading->has_waits) {
        json_object_set_new(object, "wait_s", seconds(sum->wait_ns));
        json_object_set_new(object, "wait_count", count(sum->count));
        json_object_set_new(object, "contention_s", seconds(sum->tier_ns[WAIT_TIER_CONTENTION]));
        json_object_set_new(object, "idle_wait_s", seconds(sum->tier_ns[WAIT_TIER_IDLE]));
        json_object_set_new(object, "spin_s", seconds(sum->spin_ns));
        json_object_set_new(object, "waits",
                            describe_waits(overview->result, &threading->waits, limit));
        json_object_set_new(object, "deadlocks", count(threading->deadlocks.cycle_count));
        json_object_set_new(object, "blocked", describe_blocked(&threading->deadlocks));
    }
    if (threading->concurrency.recorded)
        json_object_set_new(object, "concurrency", describe_concurrency(&threading->concurrency));
    if (threading->openmp.regions.count)
        json_object_set_new(object, "openmp", describe_openmp(&threading->openmp, limit));
}
