#include "collect/launched_ranks.h"

#include "collect/launcher.h"
#include "track/proc_files.h"

#include <inttypes.h>
#include <unistd.h>

/* Where the collector has a rank itself, all its processes inherit that. */
void launched_ranks_init(struct launched_ranks *ranks) {
    CLEANUP(buffer_deinit) struct buffer environment = {0};
    struct launcher_place place;
    *ranks = (struct launched_ranks){0};
    ranks->is_off = proc_read((uint32_t)getpid(), "environ", &environment) &&
                    launcher_read_place(buffer_span(&environment), &place);
}

/* The environment is empty in the middle of an exec. */
static bool is_between_images(const struct process *process, const struct buffer *environment) {
    struct proc_status status;
    return !environment->size && proc_read_status(process->pid, &status) && status.state == 'R';
}

void launched_ranks_update(struct launched_ranks *ranks, struct tracker *tracker) {
    if (ranks->is_off || ranks->seen_count == tracker->process_count)
        return;
    uint32_t settled_count = tracker->process_count;
    CLEANUP(buffer_deinit) struct buffer environment = {0};
    struct process *process;
    TAILQ_FOREACH(process, &tracker->processes, link) {
        if (process->id <= ranks->seen_count || process->has_rank ||
            !proc_read(process->pid, "environ", &environment))
            continue;
        if (is_between_images(process, &environment))
            settled_count = MIN(settled_count, process->id - 1);
        struct launcher_place place;
        process->has_rank = launcher_read_place(buffer_span(&environment), &place);
        if (!process->has_rank)
            continue;
        AUTO_FREE char *key = memory_format(FACT_LAUNCHED_RANK "%" PRIu32, process->pid);
        journal_write_fact(tracker->recorder->journal, key, "%" PRIu32, place.rank);
        journal_write_fact(tracker->recorder->journal, FACT_JOB_SIZE, "%" PRIu32, place.size);
    }
    ranks->seen_count = settled_count;
}
