#include "report/focus.h"

#include "base/text.h"
#include "profile/grouping.h"
#include "profile/lookup.h"
#include "report/definitions.h"
#include "report/shorten.h"
#include "report/terminal.h"

#include <string.h>

struct error *focus_parse(const char *source_object, const char **name) {
    static const char prefix[] = "function=";
    *name = source_object;
    if (!source_object)
        return NULL;
    bool prefixed = strncasecmp(source_object, prefix, strlen(prefix)) == 0;
    if (prefixed)
        *name += strlen(prefix);
    if (!**name || (!prefixed && strchr(*name, '=')))
        return error_usage("--source-object takes function=NAME, not '%s'", source_object);
    return NULL;
}

static void write_title(const struct focus *focus, const struct profile *profile, uint64_t whole_ns,
                        struct table *table) {
    const struct result_function *function = &profile->result->functions.items[focus->function];
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    CLEANUP(buffer_deinit) struct buffer name = {0};
    text_append_printable(&printable, profile_full_name(function));
    shorten_append(&name, buffer_text(&printable), COLUMN_FUNCTION,
                   table->style.width ? table->style.width : SIZE_MAX,
                   terminal_glyphs(&table->style)->ellipsis);
    table_title(table, "%s", buffer_text(&name));
    double whole = (double)MAX(whole_ns, 1);
    table_title(
        table, "%s%s%s (%.1f%%) of its own, %s (%.1f%%) with its callees",
        profile->result->modules.items[function->module].name, function->module ? ": " : "",
        measure_format(profile->lead, focus->self_ns).text, 100 * (double)focus->self_ns / whole,
        measure_format(profile->lead, focus->total_ns).text, 100 * (double)focus->total_ns / whole);
}

/* Much quicker than the totals of all functions. */
static uint64_t total_of(const struct profile *profile, uint32_t function) {
    const struct result *result = profile->result;
    AUTO_FREE bool *inside = memory_allocate(result->locations.count, sizeof(bool));
    for (uint32_t location = 1; location < result->locations.count; location++)
        for (uint32_t site = profile_leaf_site(profile, location); site;
             site = result->sites.items[site].host)
            inside[location] |= result->sites.items[site].function == function;
    AUTO_FREE bool *below = memory_allocate(result->stacks.count, sizeof(bool));
    uint64_t total_ns = 0;
    for (size_t id = 1; id < result->stacks.count; id++) {
        below[id] =
            below[result->stacks.items[id].parent] || inside[result->stacks.items[id].location];
        total_ns += below[id] ? profile->stack_ns[id] : 0;
    }
    return total_ns;
}

/* Returns the number of candidates that have time. */
static size_t take_hottest(struct focus *focus, const struct grouping *grouping,
                           const bool *candidates) {
    const struct result *result = grouping->frames.profile->result;
    size_t count = 0;
    VECTOR_FOR_EACH (group, &grouping->groups) {
        uint32_t id = result->sites.items[grouping_subject(grouping, group).site].function;
        if (!candidates[id])
            continue;
        count++;
        if (group->self_ns > focus->self_ns ||
            (group->self_ns == focus->self_ns && group->total_ns > focus->total_ns))
            *focus = (struct focus){id, group->self_ns, group->total_ns};
    }
    return count;
}

static struct error *choose(struct focus *focus, struct profile *profile, const char *name,
                            size_t *rivals) {
    const struct result *result = profile->result;
    enum lookup_match best = name ? lookup_best_match(result, name) : MATCH_EXACT;
    if (best == MATCH_NONE)
        return lookup_unknown_function(result, name);
    AUTO_FREE bool *candidates = memory_allocate(result->functions.count, sizeof(bool));
    size_t named = 0;
    uint32_t exact = name ? lookup_id(name) : 0;
    for (uint32_t id = 1; id < result->functions.count; id++) {
        const struct result_function *function = &result->functions.items[id];
        if (exact)
            candidates[id] = id == exact;
        else
            candidates[id] =
                name ? lookup_match_function(function, name) == best : !function->marker;
        if (name && candidates[id]) {
            focus->function = id;
            named++;
        }
    }
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    TRY(grouping_init(&grouping, profile, &(struct key_list){{&key_table[KEY_FUNCTION]}, 1},
                      named > 1 ? GROUPING_SELF_AND_TOTAL : GROUPING_SELF));
    *rivals = take_hottest(focus, &grouping, candidates);
    focus->total_ns = focus->function ? total_of(profile, focus->function) : 0;
    if (!focus->total_ns)
        focus->function = 0;
    return NULL;
}

struct error *focus_find(struct focus *focus, struct profile *profile,
                         const struct report_request *request, struct table *table) {
    *focus = (struct focus){0};
    const char *name = NULL;
    TRY(focus_parse(request->source_object, &name));
    size_t candidates = 0;
    profile_set_measure(profile, profile->lead);
    TRY(choose(focus, profile, name, &candidates));
    uint64_t whole_ns = profile->total_ns;
    struct measure_list measures = measure_list_of(profile->result);
    for (size_t i = 0; i < measures.count && name && !focus->function; i++) {
        if (measures.ids[i] == profile->lead)
            continue;
        profile_set_measure(profile, measures.ids[i]);
        TRY(choose(focus, profile, name, &candidates));
        focus->self_ns = focus->total_ns = 0;
    }
    profile_set_measure(profile, MEASURE_CPU);
    TRY(profile_weigh(profile));
    table->focus = focus->function;
    if (name && lookup_id(name))
        name = profile->result->functions.items[lookup_id(name)].name;
    if (focus->function)
        write_title(focus, profile, whole_ns, table);
    else if (name && profile->total_ns)
        table_warn(table, "the function '%s' has no time%s%s", name,
                   selection_is_partial(profile->selection) ? " in this selection" : "",
                   profile->selection->fold_inlined ? " with --inline-mode off" : "");
    else if (!name && !whole_ns && profile->lead != MEASURE_CPU)
        table_warn(table, "no function has any of the measure '%s'",
                   measure_name(profile->result, profile->lead));
    else if (profile->total_ns)
        table_warn(table, "none of this time was sampled in a function");
    if (name && candidates > 1)
        table_warn(table,
                   "this is the hottest of %zu functions called '%s'; choose another by its name "
                   "with parameters, or with --filter module=NAME",
                   candidates, name);
    return NULL;
}
