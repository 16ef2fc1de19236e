#include "profile/rank_spread.h"

#include "base/ranges.h"
#include "profile/job_keys.h"

struct spread_sums {
    uint64_t least_ns, most_ns, total_ns;
    uint32_t most_rank, rank_count;
};

size_t rank_spread_count(const struct profile *profile, const struct key_list *keys) {
    const struct result *result = profile->result;
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->column == SAMPLE_THREAD)
            return 0;
    const char *sampled = result_fact(result, FACT_SAMPLED_RANKS);
    const bool *passes = profile->passes[SAMPLE_THREAD];
    CLEANUP(map_deinit) struct map seen = {0};
    size_t count = 0;
    for (uint32_t thread = 1; result->ranks.count > 2 && thread < result->threads.count; thread++) {
        uint64_t id = job_key_rank_id(profile, &(struct subject){.columns[SAMPLE_THREAD] = thread});
        if (id && (!passes || passes[thread]) &&
            (!*sampled || ranges_contain(sampled, (uint32_t)(id - 1))))
            count += map_intern(&seen, id, thread) == thread;
    }
    return count > 1 ? count : 0;
}

static void add_rank(struct spread_sums *sums, uint32_t rank, uint64_t time_ns) {
    sums->least_ns = sums->rank_count++ ? MIN(sums->least_ns, time_ns) : time_ns;
    sums->total_ns += time_ns;
    if (time_ns > sums->most_ns || (time_ns == sums->most_ns && rank < sums->most_rank)) {
        sums->most_ns = time_ns;
        sums->most_rank = rank;
    }
}

struct error *rank_spread_init(struct rank_spread *spread, struct profile *profile,
                               const struct key_list *keys, struct grouping *grouping) {
    *spread = (struct rank_spread){rank_spread_count(profile, keys)};
    if (!spread->rank_count)
        return NULL;
    struct key_list finer = *keys;
    finer.keys[finer.count++] = &key_table[KEY_RANK];
    CLEANUP(grouping_deinit) struct grouping by_rank = {0};
    TRY(grouping_init(&by_rank, profile, &finer, GROUPING_SELF));
    VECTOR_FOR_EACH (group, &by_rank.groups) {
        struct subject subject = grouping_subject(&by_rank, group);
        uint64_t rank_id = job_key_rank_id(profile, &subject);
        if (!rank_id || !group->self_ns)
            continue;
        uint64_t classes = map_pair(classifier_add(&grouping->samples, &subject),
                                    classifier_add(&grouping->frames, &subject));
        uint32_t place = map_intern(&spread->places, classes, (uint32_t)spread->sums.count + 1);
        vector_resize(&spread->sums, MAX(spread->sums.count, place));
        add_rank(&spread->sums.items[place - 1], (uint32_t)(rank_id - 1), group->self_ns);
    }
    return NULL;
}

void rank_spread_deinit(struct rank_spread *spread) {
    vector_deinit(&spread->sums);
    map_deinit(&spread->places);
}

struct spread rank_spread_of(const struct rank_spread *spread, const struct group *group) {
    uint32_t place = map_get(&spread->places, map_pair(group->sample_class, group->frame_class));
    if (!place)
        return (struct spread){0};
    const struct spread_sums *sums = &spread->sums.items[place - 1];
    return (struct spread){sums->rank_count < spread->rank_count ? 0 : sums->least_ns,
                           sums->total_ns / spread->rank_count, sums->most_ns, sums->most_rank};
}
