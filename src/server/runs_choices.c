#include "server/runs_choices.h"

#include "base/clock.h"
#include "collect/analysis.h"
#include "collect/attach.h"
#include "server/runs_output.h"
#include "track/proc_files.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    PROCESS_LIMIT = 500,
    COMMAND_LENGTH_LIMIT = 300
};

json_t *run_choices_list(run_knob_at *knob_at) {
    json_t *kinds = json_array(), *settings = json_array();
    for (const struct analysis *each = analyses; each < analyses + analysis_count; each++)
        json_array_append_new(
            kinds, json_pack("{ss ss}", "name", each->name, "description", each->question));
    struct run_knob knob;
    for (size_t i = 0; (knob = knob_at(i)).name; i++)
        json_array_append_new(settings, json_pack("{ss ss ss}", "name", knob.name, "value",
                                                  knob.value_name, "description", knob.summary));
    return json_pack("{so so}", "analyses", kinds, "knobs", settings);
}

struct candidate {
    uint32_t pid;
    uint64_t cpu_ns;
};

static int busiest_first(const void *first, const void *second) {
    const struct candidate *a = first, *b = second;
    return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(b->pid, a->pid);
}

static bool is_ours(uint32_t pid) {
    AUTO_FREE char *path = memory_format("/proc/%u", pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

json_t *run_choices_processes(void) {
    CLEANUP(vector_deinit) u32_vector pids = {0};
    CLEANUP(vector_deinit) VECTOR(struct candidate) candidates = {0};
    proc_list("/proc", &pids);
    VECTOR_FOR_EACH (pid, &pids) {
        struct proc_status status;
        if (*pid != (uint32_t)getpid() && is_ours(*pid) && proc_read_status(*pid, &status) &&
            status.state != 'Z')
            vector_push(&candidates, (struct candidate){*pid, status.user_ns + status.system_ns});
    }
    vector_sort(&candidates, busiest_first);
    json_t *list = json_array();
    size_t listed = MIN(candidates.count, PROCESS_LIMIT);
    for (size_t i = 0; i < listed; i++) {
        struct candidate each = candidates.items[i];
        AUTO_FREE char *command = attach_describe(each.pid);
        AUTO_FREE char *start = memory_format("%.*s", COMMAND_LENGTH_LIMIT, command);
        json_array_append_new(list, json_pack("{si so sf}", "pid", (int)each.pid, "command",
                                              run_output_text(start), "cpu_s",
                                              (double)each.cpu_ns / NS_PER_S));
    }
    return json_pack("{so si}", "processes", list, "more", (int)(candidates.count - listed));
}
