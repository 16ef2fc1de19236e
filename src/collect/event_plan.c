#include "collect/event_plan.h"

#include "base/buffer.h"
#include "collect/analysis.h"
#include "collect/event_tables.h"
#include "store/format.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_PERIOD UINT64_C(1000000000000)
/* Below this, the interrupts would be most of what the program does. */
#define SHORTEST_HARDWARE_PERIOD 100

/* Those that every machine has come first, so that all hosts of a job number them alike. */
static const struct {
    const char *name;
    bool is_sampled;
} usual_events[] = {
    {"page-faults", true},  {"cycles", true},
    {"instructions", true}, {"branch-misses", true},
    {"cache-misses", true}, {"dTLB-load-misses", true},
    {"branches"},           {"L1-dcache-load-misses"},
    {"major-faults"},
};

void event_plan_deinit(struct event_plan *plan) {
    vector_deinit(&plan->events);
    free(plan->why_no_hardware);
}

static struct error *parse_period(const char *digits, uint64_t *period) {
    *period = strtoull(digits, NULL, 10);
    if (!*digits || digits[strspn(digits, "0123456789")] || *period > LONGEST_PERIOD)
        return error_usage("'sa=%s' is no number of events between samples; give digits up to "
                           "10^12, or 0 to count only",
                           digits);
    return NULL;
}

static struct error *check_spelling(const char *text) {
    bool is_plain = *text && strlen(text) < EVENT_NAME_SIZE - sizeof ":u";
    for (const char *letter = text; is_plain && *letter; letter++)
        is_plain = isalnum((unsigned char)*letter) || strchr("_-.:=", *letter);
    return is_plain ? NULL
                    : error_usage("'%.60s' is not the name of an event; write "
                                  "event-config=EVENT[:sa=N],... without spaces",
                                  text);
}

struct error *event_plan_parse(const struct pmus *pmus, const char *text, struct event *event) {
    TRY(check_spelling(text));
    AUTO_FREE char *copy = memory_copy_string(text);
    CLEANUP(buffer_deinit) struct buffer name = {0};
    uint64_t period = UINT64_MAX;
    bool user = false, kernel = false;
    char *rest = copy;
    buffer_append_text(&name, strsep(&rest, ":"));
    while (rest) {
        const char *part = strsep(&rest, ":");
        if (strncmp(part, "sa=", strlen("sa=")) == 0)
            TRY(parse_period(part + strlen("sa="), &period));
        else if (strcmp(part, "u") == 0 || strcmp(part, "k") == 0)
            *(*part == 'u' ? &user : &kernel) = true;
        else
            buffer_format(&name, ":%s", part);
    }
    if (!event_find(event, pmus, buffer_text(&name)))
        return event_refuse_name(buffer_text(&name));
    if (user != kernel) {
        event->user = user;
        event->kernel = kernel;
        memcpy(event->name + strlen(event->name), user ? ":u" : ":k", sizeof ":u");
    }
    if (period && period < SHORTEST_HARDWARE_PERIOD && !event_is_software(event))
        return error_usage("'%s' would interrupt the program without end; give sa=%d or more", text,
                           SHORTEST_HARDWARE_PERIOD);
    event->period = period == UINT64_MAX ? event->period : period;
    return NULL;
}

static bool has_event(const struct event_plan *plan, const char *name) {
    VECTOR_FOR_EACH (event, &plan->events)
        if (strcmp(event->name, name) == 0)
            return true;
    return false;
}

static size_t count_sampled(const struct event_plan *plan) {
    size_t count = 0;
    VECTOR_FOR_EACH (event, &plan->events)
        count += event->period != 0;
    return count;
}

bool event_plan_samples(const struct event_plan *plan) {
    return count_sampled(plan);
}

static void append_name(void *context, const char *name, const char *description) {
    (void)description;
    struct buffer *list = context;
    buffer_format(list, "%s%s", list->size ? ", " : "", name);
}

static struct error *refuse(const struct pmus *pmus, struct event *unsampled, int failure) {
    AUTO_FREE char *reason = event_explain(unsampled, pmus, failure);
    if (!event_try(unsampled, pmus))
        return error_failure("the event '%s' cannot be sampled here; count it with %s:sa=0",
                             unsampled->name, unsampled->name);
    CLEANUP(buffer_deinit) struct buffer working = {0};
    event_list_generic(pmus, append_name, &working);
    return error_failure("the event '%s' is not available: %s%s%s", unsampled->name, reason,
                         working.size ? ". These work here: " : "", buffer_text(&working));
}

static struct error *add_config(struct event_plan *plan, const char *config) {
    AUTO_FREE char *copy = memory_copy_string(config);
    for (char *rest = copy; rest;) {
        struct event event = {0};
        TRY(event_plan_parse(&plan->pmus, strsep(&rest, ","), &event));
        if (has_event(plan, event.name))
            return error_usage("the event '%s' is given twice; keep one", event.name);
        struct event unsampled = event;
        unsampled.period = 0;
        int failure = event_try(&event, &plan->pmus);
        if (failure)
            return refuse(&plan->pmus, &unsampled, failure);
        vector_push(&plan->events, event);
        if (count_sampled(plan) > SAMPLED_EVENT_LIMIT || plan->events.count > EVENT_CONFIG_LIMIT)
            return error_usage("a run takes %d events, and samples %d of them; leave some out, or "
                               "only count them with :sa=0",
                               EVENT_CONFIG_LIMIT, SAMPLED_EVENT_LIMIT);
    }
    return NULL;
}

/* An event that cannot be sampled may still be counted. */
static void add_usual(struct event_plan *plan, const char *name, bool is_sampled) {
    struct event counted;
    if (has_event(plan, name) || !event_find(&counted, &plan->pmus, name))
        return;
    struct event sampled = counted;
    counted.period = 0;
    if (is_sampled && count_sampled(plan) < SAMPLED_EVENT_LIMIT &&
        !event_try(&sampled, &plan->pmus)) {
        vector_push(&plan->events, sampled);
        return;
    }
    int failure = event_try(&counted, &plan->pmus);
    if (!failure)
        vector_push(&plan->events, counted);
    else if (strcmp(name, "cycles") == 0)
        plan->why_no_hardware = event_explain(&counted, &plan->pmus, failure);
}

/* A follower cannot be tried alone, and counts in the modes of its leader. */
static void add_from_tables(struct event_plan *plan) {
    CLEANUP(vector_deinit) event_vector events = {0};
    event_tables_list_pipeline(&plan->pmus, &events);
    struct event leader = {0};
    VECTOR_FOR_EACH (event, &events) {
        if (event->follows) {
            event->kernel = leader.kernel;
            event->codes[0].exists &= leader.codes[0].exists;
        } else {
            event_try(event, &plan->pmus);
            leader = *event;
        }
        if (!has_event(plan, event->name))
            vector_push(&plan->events, *event);
    }
}

struct error *event_plan_init(struct event_plan *plan, const char *config, unsigned sources) {
    *plan = (struct event_plan){0};
    if (!config && !(sources & (SOURCE_COUNTS | SOURCE_CYCLES | SOURCE_ADDRESSES)))
        return NULL;
    pmus_init(&plan->pmus, PMU_DIRECTORY);
    if (config)
        TRY(add_config(plan, config));
    for (size_t i = 0; sources & SOURCE_COUNTS && i < COUNT_OF(usual_events); i++)
        add_usual(plan, usual_events[i].name,
                  usual_events[i].is_sampled && sources & SOURCE_EVENT_SAMPLES);
    if (sources & SOURCE_COUNTS && !plan->why_no_hardware)
        add_from_tables(plan);
    struct event loads;
    if (sources & SOURCE_ADDRESSES && event_tables_find_addresses(&plan->pmus, &loads) &&
        !event_try(&loads, &plan->pmus))
        vector_push(&plan->events, loads);
    return NULL;
}
