#include "collect/event.h"

#include "base/arena.h"
#include "base/file.h"
#include "base/spelling.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Periods are primes, so that they keep step with no loop. */
enum {
    PERIOD_RARE = 11,
    PERIOD_FAULTS = 101,
    PERIOD_MISSES = 20011,
    PERIOD_USUAL = 200003,
    PERIOD_FREQUENT = 4000037,
};
enum {
    BEST_PRECISION = 2,
    NEAREST_LIMIT = 3,
    EXTENDED_TYPE_SHIFT = 32,
};

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, result)                                                                       \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct generic {
    const char *name, *alias;
    uint32_t type, config;
    uint64_t period;
    const char *description;
    bool needs_kernel;
} generics[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), PERIOD_FREQUENT, "Cycles of the core"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), PERIOD_FREQUENT, "Cycles at a constant rate"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), PERIOD_FREQUENT, "Completed instructions"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), PERIOD_FREQUENT,
     "Completed branches"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), PERIOD_USUAL, "Mispredicted branches"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), PERIOD_USUAL,
     "Requests to the last cache on Intel, and to L2 on AMD"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), PERIOD_MISSES, "Those of them that missed"},
    {"stalled-cycles-frontend", NULL, HARDWARE(STALLED_CYCLES_FRONTEND), PERIOD_FREQUENT,
     "Cycles that waited for instructions"},
    {"stalled-cycles-backend", NULL, HARDWARE(STALLED_CYCLES_BACKEND), PERIOD_FREQUENT,
     "Cycles that waited for data or units"},
    {"L1-dcache-loads", NULL, CACHE(L1D, ACCESS), PERIOD_FREQUENT, "Loads"},
    {"L1-dcache-load-misses", NULL, CACHE(L1D, MISS), PERIOD_USUAL,
     "Loads that missed the first cache"},
    {"L1-icache-load-misses", NULL, CACHE(L1I, MISS), PERIOD_USUAL,
     "Fetches of code that missed the first cache"},
    {"LLC-loads", NULL, CACHE(LL, ACCESS), PERIOD_USUAL, "Loads that reached the last cache"},
    {"LLC-load-misses", NULL, CACHE(LL, MISS), PERIOD_MISSES, "Loads that missed the last cache"},
    {"dTLB-load-misses", NULL, CACHE(DTLB, MISS), PERIOD_MISSES, "Loads that missed the TLB"},
    {"iTLB-load-misses", NULL, CACHE(ITLB, MISS), PERIOD_MISSES,
     "Fetches of code that missed the TLB"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), PERIOD_FAULTS, "Page faults of both kinds"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), PERIOD_FAULTS,
     "Page faults that were served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), PERIOD_RARE,
     "Page faults that waited for a disk"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), PERIOD_FAULTS, "A thread left its CPU",
     true},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), PERIOD_RARE,
     "A thread moved to another CPU", true},
    {"task-clock", "cpu-clock", SOFTWARE(TASK_CLOCK), PERIOD_FREQUENT, "Nanoseconds on a CPU"},
};

static const struct generic *find_generic(const char *name) {
    for (const struct generic *generic = generics; generic < generics + COUNT_OF(generics);
         generic++)
        if (!strcasecmp(name, generic->name) ||
            (generic->alias && !strcasecmp(name, generic->alias)))
            return generic;
    return NULL;
}

/* Gives a code to each kind of core that it is meant for. */
static void spread(struct event *event, const struct pmus *pmus, struct event_code code) {
    bool is_generic = code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE;
    event->codes[0] = code;
    for (size_t kind = 0; pmus->count > 1 && kind < pmus->count; kind++)
        event->is_per_kind |= is_generic || code.type == pmus->kinds[kind].type;
    for (size_t kind = 0; event->is_per_kind && kind < pmus->count; kind++) {
        event->codes[kind] = code;
        event->codes[kind].exists = is_generic || code.type == pmus->kinds[kind].type;
        if (is_generic)
            event->codes[kind].config[0] |= (uint64_t)pmus->kinds[kind].type << EXTENDED_TYPE_SHIFT;
    }
}

static bool find_published(struct event *event, const struct pmus *pmus, const char *name) {
    bool exists = false;
    for (size_t kind = 0; !strchr(name, '/') && kind < pmus->count; kind++) {
        event->codes[kind] = pmus_encode(pmus, pmus->kinds[kind].name, name);
        exists |= event->codes[kind].exists;
    }
    event->is_per_kind = exists && pmus->count > 1;
    return exists;
}

static bool is_raw(const char *name) {
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    return digits && digits <= 16 && !name[1 + digits];
}

bool event_find(struct event *event, const struct pmus *pmus, const char *name) {
    const struct generic *generic = find_generic(name);
    *event = (struct event){.period = PERIOD_USUAL, .user = true, .kernel = true};
    snprintf(event->name, sizeof event->name, "%s", generic ? generic->name : name);
    if (generic) {
        event->period = generic->period;
        event->needs_kernel = generic->needs_kernel;
        spread(event, pmus, (struct event_code){true, generic->type, {generic->config}});
    } else if (is_raw(name)) {
        spread(event, pmus,
               (struct event_code){true, PERF_TYPE_RAW, {strtoull(name + 1, NULL, 16)}});
    } else if (!find_published(event, pmus, name)) {
        struct event_code code = event_library_encode(name);
        if (!code.exists)
            return false;
        spread(event, pmus, code);
    }
    if (!generic && event_is_software(event))
        event->period = PERIOD_FAULTS;
    event->precision = event_is_software(event) ? 0 : BEST_PRECISION;
    return true;
}

struct ranking {
    const char *typed;
    struct arena arena;
    struct nearest names[NEAREST_LIMIT];
};

static void rank_name(void *context, const char *name, const char *description) {
    (void)description;
    struct ranking *ranking = context;
    struct nearest entry = {ranking->typed};
    spelling_consider(&entry, name);
    if (entry.best)
        entry.best = arena_copy_string(&ranking->arena, name);
    for (size_t i = 0; entry.best && i < NEAREST_LIMIT; i++) {
        struct nearest held = ranking->names[i];
        if (!held.best || entry.distance < held.distance) {
            ranking->names[i] = entry;
            entry = held;
        }
    }
}

struct error *event_refuse_name(const char *name) {
    struct ranking ranking = {name};
    for (size_t i = 0; i < COUNT_OF(generics); i++)
        rank_name(&ranking, generics[i].name, NULL);
    event_library_list(rank_name, &ranking);
    CLEANUP(buffer_deinit) struct buffer list = {0};
    for (size_t i = 0; i < NEAREST_LIMIT && ranking.names[i].best; i++)
        buffer_format(&list, "%s'%s'", i ? " or " : "did you mean ", ranking.names[i].best);
    arena_deinit(&ranking.arena);
    return error_usage("unknown event '%s'; %s%s'sonde help events' lists what works here%s", name,
                       buffer_text(&list), list.size ? "? " : "",
                       event_library_exists() ? "" : ". The vendors' names need " EVENT_LIBRARY);
}

void event_list_generic(const struct pmus *pmus, event_visitor *visit, void *context) {
    for (size_t i = 0; i < COUNT_OF(generics); i++) {
        struct event event;
        event_find(&event, pmus, generics[i].name);
        event.period = 0;
        if (!event_try(&event, pmus))
            visit(context, generics[i].name, generics[i].description);
    }
}

bool event_is_software(const struct event *event) {
    return event->codes[0].type == PERF_TYPE_SOFTWARE;
}

void event_describe(const struct event *event, size_t kind, struct perf_event_attr *attributes) {
    const struct event_code *code = &event->codes[kind];
    attributes->size = sizeof *attributes;
    attributes->type = code->type;
    attributes->config = code->config[0];
    attributes->config1 = code->config[1];
    attributes->config2 = code->config[2];
    attributes->exclude_user = !event->user;
    attributes->exclude_kernel = attributes->exclude_hv = !event->kernel;
    attributes->precise_ip = attributes->sample_period ? event->precision : 0;
}

int event_open(struct perf_event_attr *attributes, uint32_t tid, int cpu, int leader) {
    return (int)syscall(SYS_perf_event_open, attributes, (pid_t)tid, cpu, leader,
                        PERF_FLAG_FD_CLOEXEC);
}

static int try_kind(const struct event *event, size_t kind) {
    struct perf_event_attr attributes = {.disabled = 1, .inherit = 1};
    CLEANUP(file_close) int leader = -1;
    if (event->auxiliary.exists && !kind) {
        struct event auxiliary = {
            .codes = {event->auxiliary}, .user = true, .kernel = event->kernel};
        event_describe(&auxiliary, 0, &attributes);
        leader = event_open(&attributes, 0, -1, -1);
    }
    attributes.sample_period = event->period;
    event_describe(event, kind, &attributes);
    CLEANUP(file_close) int descriptor = event_open(&attributes, 0, -1, leader);
    return descriptor < 0 ? errno : 0;
}

/* Gives up one thing that may have caused the failure. False if nothing is left. */
static bool ask_for_less(struct event *event, int failure) {
    bool is_denied = failure == EACCES || failure == EPERM;
    if (is_denied && event->kernel && event->user && !event->needs_kernel)
        event->kernel = false;
    else if (event->period && event->precision)
        event->precision--;
    else
        return false;
    return true;
}

int event_try(struct event *event, const struct pmus *pmus) {
    int outcome = ENOENT;
    for (size_t kind = 0; kind < event_kind_count(event, pmus); kind++) {
        if (!event->codes[kind].exists)
            continue;
        struct event trial = *event;
        int failure = try_kind(&trial, kind);
        while (failure && ask_for_less(&trial, failure))
            failure = try_kind(&trial, kind);
        if (failure)
            event->codes[kind].exists = false;
        else
            *event = trial;
        outcome = outcome ? failure : 0;
    }
    return outcome;
}

char *event_explain(const struct event *event, const struct pmus *pmus, int failure) {
    struct event plain = {.codes = {{true, PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_DUMMY}}},
                          .user = true};
    if (try_kind(&plain, 0))
        return memory_copy_string("perf is denied; 'sonde doctor' says why");
    if (!event_is_software(event) && !pmus->count)
        return memory_copy_string("this machine has no PMU, as is usual for a virtual one");
    if (failure == EACCES || failure == EPERM)
        return memory_copy_string(
            "it is counted in the kernel, which an administrator can allow by "
            "setting kernel.perf_event_paranoid to 1");
    return memory_format("this CPU or kernel does not offer %s (%s)", event->name,
                         strerror(failure));
}
