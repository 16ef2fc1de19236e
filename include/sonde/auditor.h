/* Profiles chosen events and algorithms of an event-loop framework, by the rules of Gaudi's
 * IntelProfilerAuditor. For C and C++; there is nothing to link, and nothing is allocated.
 *
 * The framework calls sonde_auditor_event as each event begins, and sonde_auditor_before and
 * sonde_auditor_after around each algorithm. All of these calls must come from one thread, as
 * pausing is for the whole program. */
#ifndef SONDE_AUDITOR_H
#define SONDE_AUDITOR_H

#include "../sonde.h"

#include <string.h>

/* An algorithm that is nested more deeply counts as part of its ancestor at this depth. */
#define SONDE_AUDITOR_DEPTH_LIMIT 64
/* One more than Sonde keeps of a name, so that its summary can tell of those that were cut. */
#define SONDE_AUDITOR_NAME_LIMIT 1025

/* The lists and strings must last as long as the auditor. */
struct sonde_auditor_options {
    /* The first event to profile, counted from 1. With 0, none is. */
    unsigned long start_event;
    /* The first event that is no longer profiled. If this is below start_event, there is none. */
    unsigned long stop_event;
    /* Exact names, up to a null pointer. These algorithms are profiled, and so are those within
     * them. A null or empty list stands for all. */
    const char *const *included;
    /* Likewise. Directly under a profiled algorithm, these get no task, so their time is its time.
     * What they hold is profiled only if `included` stands for it. Elsewhere this has no effect. */
    const char *const *excluded;
    /* A task's name is that of each ancestor and then its own, each with this in front. */
    const char *delimiter;
    /* With 0 there are no frames. Else one begins as an algorithm does in an event whose number is
     * a multiple of this, and ends as an algorithm does in the event before such a one. */
    unsigned long frame_rate;
};

struct sonde_auditor_level_ {
    size_t name_length;
    size_t task_depth; /* of the nearest profiled algorithm, this one included; 0 if none is */
};

/* Its members are private. */
struct sonde_auditor {
    struct sonde_auditor_options options;
    unsigned long event;
    int is_started, is_in_frame;
    size_t depth, excess_depth;
    struct sonde_auditor_level_ levels[SONDE_AUDITOR_DEPTH_LIMIT + 1]; /* the first is the loop */
    char name[SONDE_AUDITOR_NAME_LIMIT + 1]; /* each level's name is a prefix of this */
};

SONDE_INLINE_ int sonde_auditor_lists_(const char *const *names, const char *name) {
    for (; names && *names; names++)
        if (strcmp(*names, name) == 0)
            return 1;
    return 0;
}

SONDE_INLINE_ int sonde_auditor_profiles_(const struct sonde_auditor *auditor, const char *name) {
    const char *const *included = auditor->options.included;
    if (auditor->depth && auditor->levels[auditor->depth].task_depth == auditor->depth)
        return !sonde_auditor_lists_(auditor->options.excluded, name);
    return !included || !*included || sonde_auditor_lists_(included, name);
}

/* Returns the new length. */
SONDE_INLINE_ size_t sonde_auditor_append_(char *name, size_t length, const char *text) {
    while (text && *text && length < SONDE_AUDITOR_NAME_LIMIT)
        name[length++] = *text++;
    return length;
}

/* At most one task is open, so that a parent's times leave out those of its children. */
SONDE_INLINE_ void sonde_auditor_switch_(struct sonde_auditor *auditor, size_t from_depth,
                                         size_t to_depth) {
    if (from_depth == to_depth)
        return;
    if (from_depth)
        sonde_task_end();
    if (to_depth) {
        char *end = &auditor->name[auditor->levels[to_depth].name_length];
        const char following = *end;
        *end = 0;
        sonde_task_begin(auditor->name);
        *end = following;
    }
}

/* Every event and algorithm, a space as the delimiter, and no frames. */
SONDE_INLINE_ struct sonde_auditor_options sonde_auditor_defaults(void) {
    const struct sonde_auditor_options options = {1, 0, NULL, NULL, " ", 0};
    return options;
}

/* Pauses. To leave out what comes before this call too, collect with --start-paused. */
SONDE_INLINE_ void sonde_auditor_init(struct sonde_auditor *auditor,
                                      const struct sonde_auditor_options *options) {
    memset(auditor, 0, sizeof *auditor);
    auditor->options = *options;
    sonde_pause();
}

/* Resumes, if this algorithm is profiled. The name need not outlive the call. */
SONDE_INLINE_ void sonde_auditor_before(struct sonde_auditor *auditor, const char *name) {
    const unsigned long rate = auditor->options.frame_rate;
    const struct sonde_auditor_level_ parent = auditor->levels[auditor->depth];
    struct sonde_auditor_level_ level = parent;
    if (!auditor->is_started)
        return;
    if (auditor->depth == SONDE_AUDITOR_DEPTH_LIMIT) {
        auditor->excess_depth++;
        return;
    }
    name = name ? name : "[unnamed]";
    level.name_length =
        sonde_auditor_append_(auditor->name, level.name_length, auditor->options.delimiter);
    level.name_length = sonde_auditor_append_(auditor->name, level.name_length, name);
    if (sonde_auditor_profiles_(auditor, name)) {
        level.task_depth = auditor->depth + 1;
        sonde_resume();
    }
    auditor->levels[++auditor->depth] = level;
    if (rate && auditor->event % rate == 0 && !auditor->is_in_frame) {
        auditor->is_in_frame = 1;
        sonde_frame_begin();
    }
    sonde_auditor_switch_(auditor, parent.task_depth, level.task_depth);
}

SONDE_INLINE_ void sonde_auditor_end_frame_(struct sonde_auditor *auditor) {
    if (auditor->is_in_frame)
        sonde_frame_end();
    auditor->is_in_frame = 0;
}

/* Ends the innermost algorithm, if there is one. Pauses if that was at the top level. */
SONDE_INLINE_ void sonde_auditor_after(struct sonde_auditor *auditor) {
    const unsigned long rate = auditor->options.frame_rate;
    if (auditor->excess_depth) {
        auditor->excess_depth--;
        return;
    }
    if (!auditor->depth)
        return;
    auditor->depth--;
    sonde_auditor_switch_(auditor, auditor->levels[auditor->depth + 1].task_depth,
                          auditor->levels[auditor->depth].task_depth);
    if (rate && (auditor->event + 1) % rate == 0)
        sonde_auditor_end_frame_(auditor);
    if (!auditor->depth)
        sonde_pause();
}

SONDE_INLINE_ void sonde_auditor_leave_all_(struct sonde_auditor *auditor) {
    if (auditor->depth) {
        sonde_auditor_switch_(auditor, auditor->levels[auditor->depth].task_depth, 0);
        sonde_pause();
    }
    auditor->depth = auditor->excess_depth = 0;
}

/* After the last event: ends what is open. */
SONDE_INLINE_ void sonde_auditor_finish(struct sonde_auditor *auditor) {
    sonde_auditor_leave_all_(auditor);
    sonde_auditor_end_frame_(auditor);
    auditor->is_started = 0;
}

/* Begins the next event, and ends the algorithms that the last left open, as by an exception. */
SONDE_INLINE_ void sonde_auditor_event(struct sonde_auditor *auditor) {
    sonde_auditor_leave_all_(auditor);
    auditor->event++;
    if (auditor->event == auditor->options.start_event)
        auditor->is_started = 1;
    if (auditor->event == auditor->options.stop_event)
        sonde_auditor_finish(auditor);
}

#ifdef __cplusplus

namespace sonde {

/* An algorithm that runs as long as this object lasts. */
class audited_algorithm {
  public:
    audited_algorithm(sonde_auditor &auditor, const char *name) : auditor_(auditor) {
        sonde_auditor_before(&auditor_, name);
    }
    ~audited_algorithm() {
        sonde_auditor_after(&auditor_);
    }

  private:
    audited_algorithm(const audited_algorithm &);
    audited_algorithm &operator=(const audited_algorithm &);

    sonde_auditor &auditor_;
};

} // namespace sonde

#endif

#endif
