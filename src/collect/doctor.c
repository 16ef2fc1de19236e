#include "collect/doctor.h"

#include "base/clock.h"
#include "base/file.h"
#include "collect/analysis.h"
#include "collect/attach.h"
#include "collect/event_plan.h"
#include "collect/runtime_host.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define FINEST_INTERVAL_NS (10 * NS_PER_US)
#define FINE_INTERVAL_NS (100 * NS_PER_US)
enum {
    ROOMY_STACK_COPY = 32 << 10,
    RESERVED_DESCRIPTORS = 64, /* for the journal and the program's files */
    MANY_THREADS = 100,
};

/* What perf granted. Its rings are given back at once, since all trials share the locked memory. */
struct trial {
    const char *denial; /* with its remedy; NULL on success */
    uint32_t period_ns, stack_copy_size;
    size_t ring_size, descriptors;
    bool kernel;
};

struct examination {
    struct arena *arena;
    struct trial perf;
    bool has_timer;
};

/* Takes over the error. */
static const char *keep_message(struct arena *arena, struct error *error) {
    const char *message = error ? arena_copy_string(arena, error->message) : NULL;
    error_destroy(error);
    return message;
}

static struct trial try_perf(struct arena *arena, pid_t pid, uint64_t interval_ns) {
    CLEANUP(perf_events_deinit) struct perf_events events = {0};
    struct perf_request request = {.tid = (uint32_t)pid,
                                   .attaches = pid != getpid(),
                                   .interval_ns = interval_ns,
                                   .follow_children = true};
    const char *denial = keep_message(arena, perf_events_init(&events, &request));
    return (struct trial){denial,
                          events.period_ns,
                          events.stack_copy_size,
                          events.plan.ring_size,
                          events.channels.count,
                          events.plan.kernel};
}

static struct doctor_finding check_perf(struct examination *examination) {
    if (!examination->perf.denial)
        return (struct doctor_finding){.state = "allowed"};
    return (struct doctor_finding){
        .state = examination->perf.denial,
        .cost =
            "only the timer samples, so samples are fewer, work that is paced by a timer may be "
            "missed, and static programs cannot be profiled"};
}

static const char *try_cpu_timer(struct arena *arena) {
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                     &timer))
        return arena_format(arena, "no timer can be created (%s); raise `ulimit -i`",
                            strerror(errno));
    timer_delete(timer);
    return NULL;
}

static struct doctor_finding check_timer(struct examination *examination) {
    CLEANUP(runtime_host_deinit) struct runtime_host host = {0};
    struct runtime_request request = {.interval_ns = FINEST_INTERVAL_NS, .cpu_count = 1};
    const char *denial = keep_message(examination->arena, runtime_host_init(&host, &request));
    if (!denial)
        denial = try_cpu_timer(examination->arena);
    examination->has_timer = !denial;
    if (denial)
        return (struct doctor_finding){
            .state = denial,
            .cost = "kernel time and short threads may be [unattributed], and deep "
                    "stacks [incomplete]"};
    return (struct doctor_finding){
        .state = arena_format(examination->arena, "every %.3g ms at best, through %s",
                              clock_to_ms(host.interval_ns), host.preload.library)};
}

static struct doctor_finding check_kernel_frames(struct examination *examination) {
    if (examination->perf.kernel)
        return (struct doctor_finding){.state = "allowed"};
    return (struct doctor_finding){
        .state = arena_format(examination->arena, "denied (kernel.perf_event_paranoid is %ld)",
                              file_read_number("/proc/sys/kernel/perf_event_paranoid", 2)),
        .cost = "kernel time is one [kernel] frame under its caller, and [unattributed] where the "
                "timer does not run",
        .remedy = "an administrator can set kernel.perf_event_paranoid to 1"};
}

static struct doctor_finding check_locked_memory(struct examination *examination) {
    const struct trial *usual = &examination->perf;
    struct trial fine = try_perf(examination->arena, getpid(), FINE_INTERVAL_NS);
    struct doctor_finding finding = {
        .state = arena_format(
            examination->arena,
            "%zu KB for each CPU, so perf copies %" PRIu32 " KB of a stack at 1 ms "
            "and %" PRIu32 " KB at 0.1 ms",
            usual->ring_size / 1024, usual->stack_copy_size / 1024, fine.stack_copy_size / 1024)};
    if (usual->stack_copy_size < ROOMY_STACK_COPY) {
        finding.cost = "deeper stacks are left to the timer, and samples may be lost";
        finding.remedy = "raise `ulimit -l` to 4608 for each CPU, or end your other profilers";
    }
    return finding;
}

static struct doctor_finding check_descriptors(struct examination *examination) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t spare = limit.rlim_cur - MIN(limit.rlim_cur, RESERVED_DESCRIPTORS);
    uint64_t threads = spare / MAX(examination->perf.descriptors, 1);
    struct doctor_finding finding = {
        .state = arena_format(examination->arena,
                              "%" PRIu64 ", enough to attach to about %" PRIu64 " threads",
                              (uint64_t)limit.rlim_cur, threads)};
    if (threads < MANY_THREADS) {
        finding.cost = "a process with more threads cannot be attached to";
        finding.remedy = "raise `ulimit -Hn`, or start the program under Sonde";
    }
    return finding;
}

static struct doctor_finding check_rate(struct examination *examination) {
    struct trial finest = try_perf(examination->arena, getpid(), FINEST_INTERVAL_NS);
    struct doctor_finding finding = {.state =
                                         arena_format(examination->arena, "a sample every %.3g ms",
                                                      clock_to_ms(finest.period_ns))};
    if (finest.period_ns > 2 * FINEST_INTERVAL_NS) {
        finding.cost = "a shorter sampling-interval is lengthened to that";
        finding.remedy = "an administrator can set kernel.perf_event_max_sample_rate to 100000";
    }
    return finding;
}

static const char *try_attach(struct arena *arena) {
    int ends[2];
    if (pipe(ends) != 0)
        return "no pipe can be opened for a trial; raise `ulimit -n`";
    pid_t child = fork();
    if (child == 0) {
        char nothing;
        close(ends[1]);
        _exit(read(ends[0], &nothing, 1) != 0);
    }
    uint32_t pid = 0;
    const char *denial = child < 0 ? "no process can be started for a trial; raise `ulimit -u`"
                                   : keep_message(arena, attach_find((uint32_t)child, NULL, &pid));
    if (!denial)
        denial = try_perf(arena, child, NS_PER_MS).denial;
    close(ends[0]);
    close(ends[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return denial;
}

static struct doctor_finding check_attach(struct examination *examination) {
    const char *denial =
        examination->perf.denial ? "impossible without perf" : try_attach(examination->arena);
    if (!denial)
        return (struct doctor_finding){.state = "allowed, to your own processes"};
    return (struct doctor_finding){.state = denial,
                                   .cost = "--target-pid and --target-process do not work",
                                   .remedy = "start the program under Sonde, with --start-paused"};
}

static struct doctor_finding check_events(struct examination *examination) {
    CLEANUP(event_plan_deinit) struct event_plan plan;
    error_destroy(event_plan_init(&plan, NULL, SOURCE_CYCLES));
    struct cycle_clock cycles;
    AUTO_FREE char *reason = cycle_clock_init(&cycles, &plan.pmus, "cycles");
    if (reason)
        return (struct doctor_finding){
            .state = arena_copy_string(examination->arena, reason),
            .cost = "IPC, misses and stalls may be unknown, and sampling-mode=hw uses the clock",
            .remedy = "'sonde help events' lists the events that work"};
    return (struct doctor_finding){
        .state = arena_format(examination->arena, "cycles can be sampled%s, on %zu kind%s of core",
                              cycles.event.precision ? " precisely" : "", plan.pmus.count,
                              plan.pmus.count == 1 ? "" : "s")};
}

static const struct check {
    const char *topic;
    struct doctor_finding (*run)(struct examination *examination);
    bool needs_perf; /* without which it has no bearing */
} checks[] = {
    {"Perf", check_perf},
    {"Timer", check_timer},
    {"Kernel frames", check_kernel_frames, .needs_perf = true},
    {"Locked memory", check_locked_memory, .needs_perf = true},
    {"Descriptors", check_descriptors, .needs_perf = true},
    {"Highest rate", check_rate, .needs_perf = true},
    {"PMU", check_events, .needs_perf = true},
    {"Attach", check_attach},
};

void doctor_init(struct doctor *doctor) {
    *doctor = (struct doctor){0};
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct examination examination = {&doctor->arena,
                                      try_perf(&doctor->arena, getpid(), NS_PER_MS)};
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        if (check->needs_perf && examination.perf.denial)
            continue;
        struct doctor_finding finding = check->run(&examination);
        finding.topic = check->topic;
        vector_push(&doctor->findings, finding);
    }
    doctor->can_sample = examination.has_timer || !examination.perf.denial;
}

void doctor_deinit(struct doctor *doctor) {
    arena_deinit(&doctor->arena);
    vector_deinit(&doctor->findings);
}
