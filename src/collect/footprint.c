#include "collect/footprint.h"

#include "base/clock.h"
#include "track/proc_files.h"

#include <string.h>
#include <sys/resource.h>

/* Readings thin out as the run grows, which keeps the journal small. */
#define SHORTEST_PERIOD_NS (10 * NS_PER_MS)
#define LONGEST_PERIOD_NS (500 * NS_PER_MS)
enum {
    PERIODS_IN_RUN = 50,
    KIB = 1024,
};

struct written_size {
    uint64_t latest, largest;
};

struct written_process {
    uint32_t thread;
    struct written_size sizes[FOOTPRINT_KIND_COUNT];
};

struct footprint {
    struct collector *collector;
    VECTOR(struct written_process) processes; /* by id */
    struct buffer text;
    uint64_t next_ns;
    uint32_t first_pid, newest_process;
    bool saw_several;
};

static void destroy(void *self) {
    struct footprint *footprint = self;
    vector_deinit(&footprint->processes);
    buffer_deinit(&footprint->text);
    free(footprint);
}

void footprint_write(struct recorder *recorder, uint32_t thread, enum footprint_kind kind,
                     uint64_t time_ns, uint64_t bytes) {
    struct sample row = {recorder_elapsed_ns(recorder, time_ns),
                         .thread = thread,
                         .cpu = CPU_UNKNOWN,
                         .count = kind,
                         .value = (uint32_t)bytes,
                         .value_high = (uint32_t)(bytes >> 32)};
    journal_write_row(recorder->journal, SERIES_FOOTPRINT, &row);
}

static uint64_t read_size(const char *status, const char *label) {
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, 10) * KIB : 0;
}

static void store(struct footprint *footprint, struct written_process *process,
                  enum footprint_kind kind, uint64_t time_ns, struct written_size now) {
    struct recorder *recorder = &footprint->collector->recorder;
    struct written_size *written = &process->sizes[kind];
    if (now.largest > MAX(written->largest, now.latest)) {
        footprint_write(recorder, process->thread, kind, time_ns - NS_PER_US, now.largest);
        *written = (struct written_size){now.largest, now.largest};
    }
    if (now.latest && now.latest != written->latest) {
        footprint_write(recorder, process->thread, kind, time_ns, now.latest);
        *written = (struct written_size){now.latest, MAX(written->largest, now.latest)};
    }
}

static void read_process(struct footprint *footprint, const struct process *process,
                         uint64_t time_ns) {
    const struct thread *thread = LIST_FIRST(&process->threads);
    if (!thread || !thread->stored)
        return;
    if (process->id >= footprint->processes.count)
        vector_resize(&footprint->processes, (size_t)process->id + 1);
    struct written_process *written = &footprint->processes.items[process->id];
    written->thread = written->thread ? written->thread : thread->id;
    footprint->first_pid = footprint->first_pid ? footprint->first_pid : process->pid;
    footprint->saw_several |= process->pid != footprint->first_pid;
    footprint->newest_process = process->id;
    if (!proc_read_thread(process->pid, thread->tid, "status", &footprint->text))
        return;
    const char *status = buffer_text(&footprint->text);
    store(footprint, written, FOOTPRINT_RESIDENT, time_ns,
          (struct written_size){read_size(status, "\nVmRSS:"), read_size(status, "\nVmHWM:")});
    store(footprint, written, FOOTPRINT_VIRTUAL, time_ns,
          (struct written_size){read_size(status, "\nVmSize:"), read_size(status, "\nVmPeak:")});
}

static void drained(void *self, uint64_t time_ns) {
    struct footprint *footprint = self;
    const struct collector *collector = footprint->collector;
    if (time_ns < footprint->next_ns || collector->recorder.paused)
        return;
    uint64_t period_ns = recorder_elapsed_ns(&collector->recorder, time_ns) / PERIODS_IN_RUN;
    footprint->next_ns = time_ns + MIN(MAX(period_ns, SHORTEST_PERIOD_NS), LONGEST_PERIOD_NS);
    const struct process *process;
    TAILQ_FOREACH(process, &collector->tracker.processes, link) {
        read_process(footprint, process, time_ns);
    }
}

/* A launched program leaves its peak to its parent. That figure also covers its children, and the
 * copy of the collector that it was before its exec, so it counts only where it can be neither. */
static void conclude(void *self, uint64_t time_ns) {
    struct footprint *footprint = self;
    const struct collector *collector = footprint->collector;
    struct rusage own, children;
    if (footprint->newest_process && !footprint->saw_several && collector->options->command &&
        footprint->newest_process == collector->tracker.process_count &&
        !collector->recorder.paused && getrusage(RUSAGE_SELF, &own) == 0 &&
        getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss > own.ru_maxrss)
        store(footprint, &footprint->processes.items[footprint->newest_process], FOOTPRINT_RESIDENT,
              time_ns, (struct written_size){.largest = (uint64_t)children.ru_maxrss * KIB});
}

struct observing footprint_create(struct collector *collector) {
    static const struct observer observer = {
        .destroy = destroy, .drained = drained, .conclude = conclude};
    struct footprint *footprint = memory_allocate(1, sizeof *footprint);
    footprint->collector = collector;
    return (struct observing){&observer, footprint};
}
