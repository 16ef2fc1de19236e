/* Where the time went, as far as finalizing must know to choose what to save and what to say. */
#pragma once

#include "store/result.h"

struct heat {
    uint64_t self_ns;
    uint64_t total_ns; /* with callees; recursion counts again, up to the time of the whole run */
};

struct heat_map {
    uint64_t run_ns;
    size_t location_count;
    struct heat *locations;
    struct heat *modules;
};

/* `stack_ns` has the weight of the samples of each stack. All locations must have been named. */
void heat_map_init(struct heat_map *map, const struct result *result, const u64_vector *stack_ns);
void heat_map_deinit(struct heat_map *map);

void heat_add(const struct heat_map *map, struct heat *sum, struct heat part);

struct heat_rank {
    uint32_t id;
    struct heat heat;
};
typedef VECTOR(struct heat_rank) heat_ranking;

/* Lists the items that have any heat, hottest first. Time in callees counts for little. */
void heat_rank(const struct heat *items, size_t count, heat_ranking *ranking);

static inline bool heat_reaches(const struct heat_map *map, uint64_t time_ns, unsigned percent) {
    return time_ns && time_ns >= map->run_ns / 100 * percent;
}
