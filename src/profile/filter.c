#include "profile/filter.h"

#include "base/map.h"
#include "base/spelling.h"
#include "profile/lookup.h"
#include "profile/loop_keys.h"
#include "profile/scan.h"
#include "store/sample_block.h"

#include <string.h>

#define FILTER_LIMIT 10000

struct filter {
    const struct key *key;
    bool whole_stack;
    bool excludes;
    const char *value;
    enum lookup_match match; /* the best that any function gives, if the key is the function */
    bool matched;            /* something in the result has the value */
};
typedef VECTOR(struct filter) filter_vector;

enum verdict {
    VERDICT_KNOWN = 1 << 0,
    VERDICT_INCLUDED = 1 << 1,
    VERDICT_EXCLUDED = 1 << 2,
};

/* The filters of one key. */
struct judge {
    const struct profile *profile;
    const struct key *key;
    bool whole_stack;
    bool needs_inclusion;
    VECTOR(struct filter *) filters;
    struct map verdicts; /* by the key's identity, since comparing names is slow */
};

static struct error *parse_filter(const char *text, struct filter *filter) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return error_usage("--filter takes KEY=VALUE or KEY!=VALUE, as in --filter function=main, "
                           "not '%s'",
                           text);
    *filter = (struct filter){.excludes = equals[-1] == '!', .value = equals + 1};
    AUTO_FREE char *name = memory_copy_string(text);
    name[equals - text - filter->excludes] = '\0';
    bool of_loops = strcasecmp(name, FILTER_WITHIN_LOOP) == 0;
    filter->whole_stack = of_loops || strcasecmp(name, FILTER_WITHIN) == 0;
    filter->key = &key_table[of_loops ? KEY_LOOP : KEY_FUNCTION];
    return filter->whole_stack ? NULL : key_find(name, &filter->key);
}

static struct error *parse_filters(const struct selection *selection, filter_vector *filters) {
    if (selection->filters.count > FILTER_LIMIT)
        return error_usage("a query takes at most %d filters; export the table with --format csv, "
                           "and pick its rows there",
                           FILTER_LIMIT);
    VECTOR_FOR_EACH (text, &selection->filters) {
        struct filter filter = {0};
        TRY(parse_filter(*text, &filter));
        vector_push(filters, filter);
    }
    return NULL;
}

struct error *filter_check(const struct selection *selection) {
    CLEANUP(vector_deinit) filter_vector filters = {0};
    return parse_filters(selection, &filters);
}

bool filter_uses(const struct selection *selection, enum key_id key, bool whole_stack) {
    CLEANUP(vector_deinit) filter_vector filters = {0};
    error_destroy(parse_filters(selection, &filters));
    VECTOR_FOR_EACH (filter, &filters)
        if (filter->key == &key_table[key] && filter->whole_stack == whole_stack)
            return true;
    return false;
}

static unsigned judge_subject(struct judge *judge, const struct subject *subject) {
    uint64_t identity = judge->key->identify(judge->profile, subject);
    unsigned verdict = map_get(&judge->verdicts, identity);
    if (verdict)
        return verdict;
    verdict = VERDICT_KNOWN;
    VECTOR_FOR_EACH (filter, &judge->filters) {
        if (key_matches(judge->key, judge->profile, subject, (*filter)->value,
                        (*filter)->match == MATCH_EXACT)) {
            (*filter)->matched = true;
            verdict |= (*filter)->excludes ? VERDICT_EXCLUDED : VERDICT_INCLUDED;
        }
    }
    /* Each frame is judged once, and there may be a hundred million. */
    if (judge->key->column != SAMPLE_FRAME)
        map_set(&judge->verdicts, identity, verdict);
    return verdict;
}

/* To the function that a frame was inlined into, or the loop around its loop. */
static bool step_out(const struct judge *judge, struct subject *subject) {
    if (judge->key == &key_table[KEY_LOOP])
        return loop_key_step_out(judge->profile, subject);
    subject->site = judge->profile->result->sites.items[subject->site].host;
    return subject->site;
}

/* Hosts are judged even where only the running frame counts, to learn that their names exist. */
static unsigned judge_location(struct judge *judge, uint32_t location) {
    struct subject subject = {location, profile_leaf_site(judge->profile, location)};
    unsigned verdict = judge_subject(judge, &subject);
    while (step_out(judge, &subject)) {
        unsigned host_verdict = judge_subject(judge, &subject);
        if (judge->whole_stack)
            verdict |= host_verdict;
    }
    return verdict;
}

static void judge_stacks(struct judge *judge, uint8_t *verdicts) {
    const struct result *result = judge->profile->result;
    AUTO_FREE uint8_t *by_location = memory_allocate(result->locations.count, 1);
    for (uint32_t location = 1; location < result->locations.count; location++)
        by_location[location] = (uint8_t)judge_location(judge, location);
    for (size_t id = 1; id < result->stacks.count; id++) {
        const struct result_stack *stack = &result->stacks.items[id];
        verdicts[id] = by_location[stack->location];
        if (judge->whole_stack)
            verdicts[id] |= verdicts[stack->parent];
    }
}

static void narrow_passes(bool **passes, const struct judge *judge, const uint8_t *verdicts,
                          size_t limit) {
    if (!*passes)
        *passes = memset(memory_allocate(limit, sizeof(bool)), true, limit);
    for (size_t value = 0; value < limit; value++)
        (*passes)[value] &= !(verdicts[value] & VERDICT_EXCLUDED) &&
                            (!judge->needs_inclusion || verdicts[value] & VERDICT_INCLUDED);
}

static void add_own_frames(struct judge *judge, uint8_t *verdicts) {
    for (uint32_t stack = 1; stack < judge->profile->result->stacks.count; stack++) {
        struct own_frame frame = profile_own_frame(judge->profile, stack);
        verdicts[stack] |=
            (uint8_t)judge_subject(judge, &(struct subject){frame.location, frame.site});
    }
}

static void narrow(struct profile *profile, struct judge *judge) {
    enum sample_column column = judge->key->column;
    size_t limit = sample_column_limit(profile->result, column);
    AUTO_FREE uint8_t *verdicts = memory_allocate(limit, 1);
    if (column == SAMPLE_STACK) {
        judge_stacks(judge, verdicts);
    } else {
        struct subject subject = {0};
        for (uint32_t value = 0; value < limit; value++) {
            subject.columns[column] = value;
            verdicts[value] = (uint8_t)judge_subject(judge, &subject);
        }
    }
    narrow_passes(&profile->passes[column], judge, verdicts, limit);
    if (column == SAMPLE_STACK && (profile->result->objects.count > 1 ||
                                   sample_block_has_series(profile->result, SERIES_ALLOCATED))) {
        add_own_frames(judge, verdicts);
        narrow_passes(&profile->wait_passes, judge, verdicts, limit);
    }
}

static void apply_key(struct profile *profile, const filter_vector *filters, const struct key *key,
                      bool whole_stack) {
    struct judge judge = {.profile = profile, .key = key, .whole_stack = whole_stack};
    VECTOR_FOR_EACH (filter, filters) {
        if (filter->key == key && filter->whole_stack == whole_stack) {
            vector_push(&judge.filters, filter);
            judge.needs_inclusion |= !filter->excludes;
        }
    }
    if (judge.filters.count)
        narrow(profile, &judge);
    vector_deinit(&judge.filters);
    map_deinit(&judge.verdicts);
}

static const char *nearest_value(const struct profile *profile, const struct filter *filter) {
    const struct key_field *field = &filter->key->fields[0];
    if (!(field->column.flags & COLUMN_NAMES) || column_is_number(&field->column))
        return NULL;
    enum sample_column column = filter->key->column;
    size_t limit = column == SAMPLE_STACK ? profile->result->locations.count
                                          : sample_column_limit(profile->result, column);
    struct nearest nearest = {.typed = filter->value};
    CLEANUP(map_deinit) struct map seen = {0};
    const char *extension = NULL;
    for (uint32_t value = 1; value < limit; value++) {
        struct subject subject = {0};
        if (column == SAMPLE_STACK)
            subject = (struct subject){value, profile_leaf_site(profile, value)};
        else
            subject.columns[column] = value;
        if (map_intern(&seen, filter->key->identify(profile, &subject), value) != value)
            continue;
        const char *name = field->read(profile, &subject).text;
        spelling_consider(&nearest, name);
        if (strncmp(name, filter->value, strlen(filter->value)) == 0)
            extension = name;
    }
    return extension ? extension : nearest.best;
}

static struct error *explain_unmatched(const struct profile *profile, const struct filter *filter) {
    if (filter->key == &key_table[KEY_FUNCTION]) {
        if (filter->match != MATCH_NONE) {
            if (profile->selection->fold_inlined)
                notice("'%s' has no time with --inline-mode off", filter->value);
            return NULL;
        }
        if (!filter->excludes)
            return lookup_unknown_function(profile->result, filter->value);
    }
    const char *meant = nearest_value(profile, filter);
    if (meant)
        notice("no %s '%s' was sampled; did you mean '%s'?", filter->key->name, filter->value,
               meant);
    else
        notice("no %s '%s' was sampled; 'sonde report hotspots --group-by %s' lists those that "
               "were",
               filter->key->name, filter->value, filter->key->name);
    return NULL;
}

struct error *filter_apply(struct profile *profile) {
    CLEANUP(vector_deinit) filter_vector filters = {0};
    TRY(parse_filters(profile->selection, &filters));
    VECTOR_FOR_EACH (filter, &filters)
        if (filter->key == &key_table[KEY_FUNCTION])
            filter->match = lookup_best_match(profile->result, filter->value);
    VECTOR_FOR_EACH (filter, &filters)
        TRY(key_list_prepare(&(struct key_list){{filter->key}, 1}, profile));
    for (size_t id = 0; id < KEY_COUNT; id++)
        apply_key(profile, &filters, &key_table[id], false);
    apply_key(profile, &filters, &key_table[KEY_FUNCTION], true);
    apply_key(profile, &filters, &key_table[KEY_LOOP], true);
    VECTOR_FOR_EACH (filter, &filters)
        if (!filter->matched)
            TRY(explain_unmatched(profile, filter));
    return NULL;
}
