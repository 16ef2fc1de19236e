/* The snapshot's view of what the system does for a program: I/O, the kernel, and allocating. */
#include "analysis/io_totals.h"
#include "analysis/snapshot_parts.h"
#include "base/text.h"

#include <inttypes.h>

#define KERNEL_SHARE 0.25
#define ALLOCATOR_SHARE 0.15
/* Of the time in the kernel or the allocator, what a change is taken to remove. */
#define AVOIDABLE_SHARE 0.5

static void judge_overheads(struct snapshot_page *page, double storage_ns) {
    const struct snapshot_times *times = &page->times;
    double streams_ns = MAX(times->all.use_ns[USE_IO] - storage_ns, 0);
    double kernel = snapshot_ratio(times->all.use_ns[USE_KERNEL] + streams_ns, times->all.whole_ns);
    uint32_t site = times->sites[streams_ns > times->all.use_ns[USE_KERNEL] ? USE_IO : USE_KERNEL];
    uint64_t cpu_ns = times->cpu_ns[USE_KERNEL] + times->cpu_ns[USE_IO] + times->unseen_kernel_ns;
    bool is_unseen = 2 * times->unseen_kernel_ns > cpu_ns;
    const char *place =
        is_unseen
            ? ", which samples meet only in a dynamically linked program that starts under Sonde"
            : snapshot_place(page, site);

    if (kernel >= KERNEL_SHARE && snapshot_is_well_sampled(page, (double)cpu_ns))
        snapshot_add_finding(
            page, SNAPSHOT_METRIC_COUNT, AVOIDABLE_SHARE * kernel,
            (struct snapshot_finding){
                "kernel", "Much time goes to the kernel",
                SNAPSHOT_TEXT(page, "%.0f%% of the time is in system calls and page faults%s",
                              100 * kernel, place),
                .analysis = "hotspots"});
    double allocator = snapshot_share(&times->all, USE_ALLOCATOR);
    if (allocator >= ALLOCATOR_SHARE &&
        snapshot_is_well_sampled(page, (double)times->cpu_ns[USE_ALLOCATOR]))
        snapshot_add_finding(
            page, SNAPSHOT_METRIC_COUNT, AVOIDABLE_SHARE * allocator,
            (struct snapshot_finding){
                "allocation", "Allocating memory is costly",
                SNAPSHOT_TEXT(page, "%.0f%% of the time is in malloc, free and their kin%s",
                              100 * allocator, snapshot_place(page, times->sites[USE_ALLOCATOR])),
                .analysis = "memory-consumption"});
}

void snapshot_judge_io(struct snapshot_page *page) {
    const struct snapshot_times *times = &page->times;
    const struct io_sums *storage = &page->overview->io.storage;
    bool is_counted = page->overview->io.all.calls;
    double time_ns = is_counted ? (double)storage->time_ns : times->all.use_ns[USE_IO];
    /* OpenMP's workers wait while their leader does I/O. */
    bool by_leaders = 2 * times->leaders.use_ns[USE_IO] >= times->all.use_ns[USE_IO];
    double share =
        MIN(snapshot_ratio(time_ns, (by_leaders ? times->leaders : times->all).whole_ns), 1);
    const char *detail = "by the stacks, as no call was counted";
    if (is_counted)
        detail = SNAPSHOT_TEXT(page, "%s read and %s written, in %" PRIu64 " calls on files",
                               text_of_bytes(storage->read_bytes).text,
                               text_of_bytes(storage->written_bytes).text, storage->calls);
    snapshot_set(page, SNAPSHOT_IO_TIME, share, detail)->is_estimate = !is_counted;
    double unseen = snapshot_ratio((double)times->unseen_kernel_ns, times->all.whole_ns);
    if (snapshot_is_past(SNAPSHOT_IO_TIME, share))
        snapshot_add_finding(
            page, SNAPSHOT_IO_TIME, share,
            (struct snapshot_finding){
                "io", "File I/O is costly",
                SNAPSHOT_TEXT(page, "it takes %.0f%% of the time%s; %s", 100 * share,
                              snapshot_place(page, times->sites[USE_IO]), detail),
                .analysis = "io"});
    else if (!is_counted && (!times->all.count || snapshot_is_past(SNAPSHOT_IO_TIME, unseen)))
        snapshot_set_unavailable(page, SNAPSHOT_IO_TIME,
                                 "no call was counted, and no sample shows what the kernel did");
    judge_overheads(page, time_ns);
}
