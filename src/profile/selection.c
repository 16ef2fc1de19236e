#include "profile/selection.h"

#include "base/clock.h"
#include "base/spelling.h"

#include <math.h>
#include <string.h>

#define LATEST_S 1e9

struct error *selection_parse_time(const char *typed, uint64_t *time_ns) {
    CLEANUP(arena_deinit) struct arena arena = {0};
    double time_s = 0;
    TRY(spelling_number_within(&arena, typed, 0, LATEST_S, &time_s));
    *time_ns = (uint64_t)llround(time_s * NS_PER_S);
    return NULL;
}

struct error *selection_parse_time_range(const char *typed, struct selection *selection) {
    const char *colon = strchr(typed, ':');
    if (!colon || strchr(colon + 1, ':'))
        return error_usage("'%s' is not a range; give FROM:TO in seconds, such as 1.5:4", typed);
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *from = spelling_plain(&arena, arena_copy(&arena, typed, (size_t)(colon - typed)));
    const char *to = spelling_plain(&arena, colon + 1);
    selection->from_ns = 0;
    selection->to_ns = 0;
    if (*from)
        TRY(selection_parse_time(from, &selection->from_ns));
    if (*to)
        TRY(selection_parse_time(to, &selection->to_ns));
    if (*to && selection->to_ns <= selection->from_ns)
        return error_usage("'%s' is empty; TO must be after FROM, and both count from the launch",
                           typed);
    return NULL;
}

bool selection_wants_loops(const struct selection *selection, const struct result *result) {
    if (selection->loop_mode == LOOP_MODE_AUTO)
        return result_is_survey(result);
    return selection->loop_mode == LOOP_MODE_LOOP_AND_FUNCTION;
}
