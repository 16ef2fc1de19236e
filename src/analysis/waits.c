#include "analysis/waits.h"

#include "base/file.h"
#include "profile/classifier.h"
#include "profile/scan.h"

/* Finds for each group the site that has the most time. */
struct site_contest {
    struct map ids; /* by group and site: an index into `times_ns`, plus 1 */
    u64_vector times_ns;
    u64_vector best_ns; /* by group */
};

/* The groups that differ only in their holders. */
struct family {
    uint64_t wait_ns, spin_ns;
};

struct tally {
    struct waits *waits;
    const struct profile *profile;
    struct classifier groups, family_classes;
    VECTOR(struct family) families;
    u32_vector family_of; /* by group */
    struct site_contest sites, holder_sites;
};

static void site_contest_deinit(struct site_contest *contest) {
    map_deinit(&contest->ids);
    vector_deinit(&contest->times_ns);
    vector_deinit(&contest->best_ns);
}

static void tally_deinit(struct tally *tally) {
    classifier_deinit(&tally->groups);
    classifier_deinit(&tally->family_classes);
    vector_deinit(&tally->families);
    vector_deinit(&tally->family_of);
    site_contest_deinit(&tally->sites);
    site_contest_deinit(&tally->holder_sites);
}

/* Whether the site now leads. */
static bool contend(struct site_contest *contest, uint32_t group, uint32_t site, uint64_t time_ns) {
    uint32_t id =
        map_intern(&contest->ids, map_pair(group, site), (uint32_t)contest->times_ns.count + 1);
    vector_resize(&contest->times_ns, MAX(contest->times_ns.count, id));
    vector_resize(&contest->best_ns, MAX(contest->best_ns.count, group + 1));
    uint64_t sum_ns = contest->times_ns.items[id - 1] += time_ns;
    contest->best_ns.items[group] = MAX(contest->best_ns.items[group], sum_ns);
    return contest->best_ns.items[group] == sum_ns;
}

static uint32_t find_family(struct tally *tally, const struct subject *subject) {
    uint32_t class = classifier_add(&tally->family_classes, subject);
    vector_resize(&tally->families, MAX(tally->families.count, class));
    return class - 1;
}

static uint32_t find_group(struct tally *tally, const struct subject *subject) {
    enum wait_tier tier =
        waits_tier(&tally->profile->result->objects.items[subject->columns[SAMPLE_OBJECT]]);
    uint32_t index = classifier_add(&tally->groups, subject) - 1;
    if (index == tally->waits->groups.count) {
        vector_push(&tally->waits->groups,
                    (struct wait_group){*subject, .tier = tier, .site = subject->site});
        vector_push(&tally->family_of, find_family(tally, subject));
    }
    struct wait_group *group = &tally->waits->groups.items[index];
    group->tier = MIN(group->tier, tier);
    return index;
}

static void add_times(struct wait_group *group, const struct result *result,
                      const struct subject *wait) {
    const struct result_object *object = &result->objects.items[wait->columns[SAMPLE_OBJECT]];
    group->count += wait->columns[SAMPLE_COUNT];
    group->wait_ns += wait->columns[SAMPLE_WEIGHT];
    group->tier_ns[waits_tier(object)] += wait->columns[SAMPLE_WEIGHT];
}

static void add_wait(struct tally *tally, const struct subject *wait) {
    uint32_t index = find_group(tally, wait), time_ns = wait->columns[SAMPLE_WEIGHT];
    struct wait_group *group = &tally->waits->groups.items[index];
    add_times(group, tally->profile->result, wait);
    add_times(&tally->waits->sum, tally->profile->result, wait);
    tally->families.items[tally->family_of.items[index]].wait_ns += time_ns;
    if (contend(&tally->sites, index, wait->site, time_ns))
        group->site = wait->site;
    uint32_t holder_site = profile_own_frame(tally->profile, wait->columns[SAMPLE_HOLDER]).site;
    if (holder_site && contend(&tally->holder_sites, index, holder_site, time_ns))
        group->holder_site = holder_site;
}

static void add_spin(struct tally *tally, const struct subject *sample) {
    uint32_t index = find_family(tally, sample), time_ns = sample->columns[SAMPLE_WEIGHT];
    tally->waits->sum.spin_ns += time_ns;
    if (tally->families.items[index].wait_ns) {
        tally->families.items[index].spin_ns += time_ns;
    } else {
        uint32_t group = find_group(tally, sample);
        tally->waits->groups.items[group].spin_ns += time_ns;
    }
}

static struct error *add_rows(struct tally *tally, enum measure_id measure,
                              void (*add)(struct tally *tally, const struct subject *subject)) {
    unsigned wanted = SCAN_COLUMN(SAMPLE_STACK) | SCAN_COLUMN(SAMPLE_OBJECT) |
                      SCAN_COLUMN(SAMPLE_HOLDER) | SCAN_COLUMN(SAMPLE_COUNT);
    for (size_t i = 0; i < tally->groups.keys.count; i++)
        wanted |= SCAN_COLUMN(tally->groups.keys.keys[i]->column);
    CLEANUP(scan_end)
    struct scan scan = scan_begin_measure(tally->profile, &measure_table[measure], wanted);
    while (!scan_is_done(&scan)) {
        TRY(scan_next(&scan));
        for (size_t i = 0; i < scan.count; i++) {
            struct subject subject = subject_at_own_frame(&scan, i);
            add(tally, &subject);
        }
    }
    return NULL;
}

/* Each group takes its share of what is left, so that nothing is lost to rounding. */
static void share_spin(struct tally *tally) {
    for (size_t i = 0; i < tally->family_of.count; i++) {
        struct wait_group *group = &tally->waits->groups.items[i];
        struct family *family = &tally->families.items[tally->family_of.items[i]];
        if (!group->wait_ns)
            continue;
        uint64_t share_ns =
            (uint64_t)((unsigned __int128)family->spin_ns * group->wait_ns / family->wait_ns);
        group->spin_ns += share_ns;
        family->spin_ns -= share_ns;
        family->wait_ns -= group->wait_ns;
    }
}

static int compare_times(const void *left, const void *right) {
    const struct wait_group *first = left, *second = right;
    int order = COMPARE(second->wait_ns - second->tier_ns[WAIT_TIER_IDLE],
                        first->wait_ns - first->tier_ns[WAIT_TIER_IDLE]);
    if (!order)
        order = COMPARE(second->wait_ns, first->wait_ns);
    return order ? order : COMPARE(second->spin_ns, first->spin_ns);
}

static int compare_tiers(const void *left, const void *right) {
    const struct wait_group *first = left, *second = right;
    return first->tier != second->tier ? COMPARE(first->tier, second->tier)
                                       : compare_times(left, right);
}

struct key_list waits_usual_keys(void) {
    return (struct key_list){
        {&key_table[KEY_SYNC_OBJECT], &key_table[KEY_FUNCTION], &key_table[KEY_HOLDER]}, 3};
}

struct error *waits_init(struct waits *waits, const struct profile *profile,
                         const struct key_list *keys) {
    *waits = (struct waits){0};
    CLEANUP(tally_deinit) struct tally tally = {waits, profile, {profile, *keys}, {profile}};
    struct key_list *family_keys = &tally.family_classes.keys;
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->column != SAMPLE_HOLDER)
            family_keys->keys[family_keys->count++] = keys->keys[i];
    TRY(add_rows(&tally, MEASURE_WAIT, add_wait));
    TRY(add_rows(&tally, MEASURE_SPIN, add_spin));
    share_spin(&tally);
    vector_sort(&waits->groups,
                key_list_has(keys, KEY_SYNC_OBJECT) ? compare_tiers : compare_times);
    return NULL;
}

void waits_deinit(struct waits *waits) {
    vector_deinit(&waits->groups);
}

enum wait_tier waits_tier(const struct result_object *object) {
    if (object->role == ROLE_LOCK)
        return WAIT_TIER_CONTENTION;
    return object->role == ROLE_IDLE ? WAIT_TIER_IDLE : WAIT_TIER_OTHER;
}

const char *waits_role_name(const struct result_object *object) {
    static const char *const names[] = {
        [ROLE_OTHER] = "other",   [ROLE_LOCK] = "contention", [ROLE_BARRIER] = "imbalance",
        [ROLE_SIGNAL] = "signal", [ROLE_IO] = "io",           [ROLE_SLEEP] = "sleep",
        [ROLE_IDLE] = "idle",
    };
    return names[object->role < COUNT_OF(names) ? object->role : ROLE_OTHER];
}

const char *waits_function(const struct result *result, uint32_t site) {
    return result->functions.items[result->sites.items[site].function].name;
}

const char *waits_location(struct arena *arena, const struct result *result, uint32_t site) {
    const struct result_site *place = &result->sites.items[site];
    if (!place->file || !place->line)
        return "";
    return arena_format(arena, "%s:%u", file_base_name(result->files.items[place->file].path),
                        place->line);
}
