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

static void write_title(const struct focus *focus, const struct profile *profile,
                        struct table *table) {
    const struct result_function *function = &profile->result->functions.items[focus->function];
    CLEANUP(buffer_deinit) struct buffer printable = {0};
    CLEANUP(buffer_deinit) struct buffer name = {0};
    text_append_printable(&printable, profile_full_name(function));
    shorten_append(&name, buffer_text(&printable), COLUMN_FUNCTION,
                   table->style.width ? table->style.width : SIZE_MAX,
                   terminal_glyphs(&table->style)->ellipsis);
    table_title(table, "%s", buffer_text(&name));
    double whole_ns = (double)profile->total_ns;
    table_title(table, "%s%s%.3f s (%.1f%%) of its own, %.3f s (%.1f%%) with its callees",
                profile->result->modules.items[function->module].name, function->module ? ": " : "",
                (double)focus->self_ns / 1e9, 100 * (double)focus->self_ns / whole_ns,
                (double)focus->total_ns / 1e9, 100 * (double)focus->total_ns / whole_ns);
}

/* Returns the number of candidates. */
static size_t choose(struct focus *focus, const struct profile *profile,
                     const struct grouping *grouping, const char *name, enum lookup_match wanted) {
    size_t candidates = 0;
    VECTOR_FOR_EACH (group, &grouping->groups) {
        uint32_t site = grouping_subject(grouping, group).site;
        uint32_t id = profile->result->sites.items[site].function;
        const struct result_function *function = &profile->result->functions.items[id];
        if (name ? lookup_match_function(function, name) != wanted : function->marker != 0)
            continue;
        candidates++;
        if (group->self_ns > focus->self_ns ||
            (group->self_ns == focus->self_ns && group->total_ns > focus->total_ns))
            *focus = (struct focus){id, group->self_ns, group->total_ns};
    }
    return candidates;
}

struct error *focus_find(struct focus *focus, struct profile *profile,
                         const struct report_request *request, struct table *table) {
    *focus = (struct focus){0};
    const char *name = NULL;
    TRY(focus_parse(request->source_object, &name));
    enum lookup_match match = name ? lookup_best_match(profile->result, name) : MATCH_EXACT;
    if (match == MATCH_NONE)
        return lookup_unknown_function(profile->result, name);
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    TRY(grouping_init(&grouping, profile, &(struct key_list){{&key_table[KEY_FUNCTION]}, 1},
                      GROUPING_SELF_AND_TOTAL));
    size_t candidates = choose(focus, profile, &grouping, name, match);
    if (focus->function)
        write_title(focus, profile, table);
    else if (name && profile->total_ns)
        table_warn(table, "the function '%s' has no time%s%s", name,
                   selection_is_partial(profile->selection) ? " in this selection" : "",
                   profile->selection->fold_inlined ? " with --inline-mode off" : "");
    else if (profile->total_ns)
        table_warn(table, "none of this time was sampled in a function");
    if (name && candidates > 1)
        table_warn(table,
                   "this is the hottest of %zu functions called '%s'; choose another by its name "
                   "with parameters, or with --filter module=NAME",
                   candidates, name);
    return NULL;
}
