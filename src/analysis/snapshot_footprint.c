/* The snapshot's view of the memory that each process and each host held. */
#include "analysis/footprint.h"
#include "analysis/snapshot_parts.h"
#include "base/text.h"

#include <string.h>

struct peak {
    uint64_t bytes[FOOTPRINT_KIND_COUNT];
    uint64_t begin_ns, end_ns;
};

/* A process's peak comes to its host, or leaves it. */
struct change {
    const char *host;
    uint64_t time_ns;
    int64_t bytes;
};

static int compare_changes(const void *left, const void *right) {
    const struct change *first = left;
    const struct change *second = right;
    int order = strcmp(first->host, second->host);
    order = order ? order : COMPARE(first->time_ns, second->time_ns);
    return order ? order : COMPARE(second->bytes, first->bytes);
}

static struct error *read_peaks(const struct profile *profile, struct peak *peaks) {
    CLEANUP(vector_deinit) footprint_vector readings = {0};
    TRY(footprint_read(profile, &readings));
    VECTOR_FOR_EACH (reading, &readings) {
        const struct result_thread *thread = &profile->result->threads.items[reading->thread];
        struct peak *peak = &peaks[reading->process];
        peak->bytes[reading->kind] = MAX(peak->bytes[reading->kind], reading->bytes);
        peak->begin_ns = peak->end_ns ? peak->begin_ns : reading->time_ns;
        peak->end_ns = MAX(peak->end_ns, MAX(reading->time_ns + 1, thread->end_ns));
    }
    return NULL;
}

static void judge_hosts(struct snapshot_page *page, const struct peak *peaks) {
    const struct result *result = page->overview->result;
    CLEANUP(vector_deinit) VECTOR(struct change) changes = {0};
    for (size_t id = 1; id < result->processes.count; id++) {
        const char *host = result->parts.items[result->processes.items[id].part].host;
        int64_t bytes = (int64_t)peaks[id].bytes[FOOTPRINT_RESIDENT];
        vector_push(&changes, (struct change){host, peaks[id].begin_ns, bytes});
        vector_push(&changes, (struct change){host, peaks[id].end_ns, -bytes});
    }
    vector_sort(&changes, compare_changes);
    double bytes = 0, most = 0;
    const char *host = "";
    VECTOR_FOR_EACH (change, &changes) {
        bytes += (double)change->bytes;
        host = bytes > most ? change->host : host;
        most = MAX(most, bytes);
    }
    snapshot_set(page, SNAPSHOT_HOST_FOOTPRINT, most,
                 SNAPSHOT_TEXT(page, "on %s: the peaks of processes that ran together", host));
}

struct error *snapshot_judge_footprint(struct snapshot_page *page, const struct profile *profile) {
    const struct result *result = profile->result;
    AUTO_FREE struct peak *peaks = memory_allocate(result->processes.count, sizeof *peaks);
    TRY(read_peaks(profile, peaks));
    size_t largest = 0, count = 0;
    double sum = 0;
    for (size_t id = 1; id < result->processes.count; id++) {
        uint64_t bytes = peaks[id].bytes[FOOTPRINT_RESIDENT];
        count += bytes > 0;
        sum += (double)bytes;
        largest = bytes > peaks[largest].bytes[FOOTPRINT_RESIDENT] ? id : largest;
    }
    if (!count) {
        snapshot_set_unavailable(page, SNAPSHOT_PROCESS_FOOTPRINT,
                                 "no process lived long enough to be measured");
        return NULL;
    }
    const struct result_process *process = &result->processes.items[largest];
    const char *detail = "resident at its peak";
    if (count > 1)
        detail =
            SNAPSHOT_TEXT(page, "resident, in %s; the mean is %s",
                          process->rank ? SNAPSHOT_TEXT(page, "rank %u",
                                                        result->ranks.items[process->rank].number)
                                        : process->name,
                          text_of_bytes((uint64_t)(sum / (double)count)).text);
    if (page->is_detailed)
        detail = SNAPSHOT_TEXT(page, "%s; %s virtual", detail,
                               text_of_bytes(peaks[largest].bytes[FOOTPRINT_VIRTUAL]).text);
    snapshot_set(page, SNAPSHOT_PROCESS_FOOTPRINT, (double)peaks[largest].bytes[FOOTPRINT_RESIDENT],
                 detail);
    if (count > 1)
        judge_hosts(page, peaks);
    return NULL;
}
