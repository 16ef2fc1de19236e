#include "profile/loop_frames.h"

#include "profile/loop_table.h"

#include <string.h>

struct error *loop_frames_enable(struct profile *profile) {
    profile->has_loop_frames = selection_wants_loops(profile->selection, profile->result);
    return profile->has_loop_frames ? loop_table_load(profile) : NULL;
}

size_t loop_frames_count(const struct profile *profile) {
    return profile->result->functions.count +
           (profile->has_loop_frames ? profile->loops->source.loops.count : 0);
}

uint32_t loop_frames_loop(const struct profile *profile, uint32_t frame) {
    uint32_t count = (uint32_t)profile->result->functions.count;
    return frame < count ? 0 : frame - count;
}

const struct result_function *loop_frames_describe(const struct profile *profile, uint32_t frame) {
    uint32_t loop = loop_frames_loop(profile, frame);
    return loop ? &profile->loops->frames[loop] : &profile->result->functions.items[frame];
}

/* How many of the frames, from the outermost, are also those of the site. */
static size_t shared_depth(const struct result *result, uint32_t site, const u32_vector *frames) {
    size_t depth = 0;
    for (uint32_t host = site; host; host = result->sites.items[host].host)
        depth++;
    size_t shared = MIN(depth, frames->count);
    for (; site; site = result->sites.items[site].host, depth--)
        if (depth <= shared &&
            frames->items[frames->count - depth] != result->sites.items[site].function)
            shared = depth - 1;
    return shared;
}

/* A loop goes below the function in which it is written, and above what was inlined into its body.
 * An instruction that the compiler moved in from elsewhere keeps its own functions, so that their
 * times are the same with and without loops. */
void loop_frames_insert(const struct profile *profile, uint32_t location, u32_vector *frames) {
    const struct loop_table *table = profile->loops;
    size_t depth = frames->count;
    for (uint32_t loop = loop_table_at(table, location); loop;
         loop = loop_table_parent(table, loop)) {
        uint32_t site = table->source.loops.items[loop].written_site;
        size_t shared = shared_depth(profile->result, site, frames);
        depth = MIN(depth, MAX(shared, 1));
        size_t place = frames->count - depth;
        vector_push(frames, 0);
        memmove(frames->items + place + 1, frames->items + place, depth * sizeof *frames->items);
        frames->items[place] = (uint32_t)profile->result->functions.count + loop;
    }
}
