#include "report/definitions.h"

#include "analysis/threading.h"
#include "base/clock.h"

#include <string.h>

void report_begin(struct table *table, const struct profile *profile, uint64_t whole_ns) {
    table_begin(table, whole_ns);
    if (!whole_ns) {
        AUTO_FREE char *reason = profile_explain_emptiness(profile);
        table_warn(table, "%s", reason);
    } else if (selection_is_partial(profile->selection)) {
        table_note(table, "Percentages are of the %.3f s selected.", clock_to_s(whole_ns));
    }
    if (result_number(profile->result, FACT_LACKS_STACKS))
        table_note(table, "This result has no stacks, so a total leaves out the callees; 'sonde "
                          "report calls --gprof-style' estimates them.");
    report_warn_if_partial(table, profile);
}

void report_begin_measures(struct table *table, const struct profile *profile,
                           const uint64_t *wholes_ns) {
    struct measure_list measures = measure_list_of(profile->result);
    size_t count = 0;
    for (size_t i = 0; i < measures.count; i++) {
        enum measure_id id = measures.ids[i];
        bool shows_share = measure_table[id].unit == UNIT_TIME || id == profile->lead;
        if (id == MEASURE_CPU || (wholes_ns[id] && measure_table[id].whole == id && shows_share))
            measures.ids[count++] = id;
    }
    if (count == 1) {
        report_begin(table, profile, wholes_ns[MEASURE_CPU]);
        return;
    }
    CLEANUP(buffer_deinit) struct buffer wholes = {0};
    for (size_t i = 0; i < count; i++) {
        enum measure_id id = measures.ids[i];
        buffer_format(&wholes, "%s the %s %s",
                      !i              ? ""
                      : i + 1 < count ? ","
                                      : " and",
                      measure_format(id, wholes_ns[id]).text,
                      id < MEASURE_EVENT ? measure_table[id].phrase
                                         : measure_name(profile->result, id));
    }
    table_begin(table, wholes_ns[MEASURE_CPU]);
    table_note(table, "Percentages are of%s%s.", buffer_text(&wholes),
               selection_is_partial(profile->selection) ? " selected" : "");
    report_warn_if_partial(table, profile);
}

void report_warn_if_partial(struct table *table, const struct profile *profile) {
    if (!result_number(profile->result, FACT_ENDED_CLEANLY))
        table_note(table,
                   "Warning: this result covers only part of the run; its summary says why.");
}

void report_warn_of_none(struct table *table, const struct result *result, const char *things,
                         const char *analysis) {
    if (result_is_of(result, analysis))
        table_warn(table, "this result has no %s: the program made none, or is linked statically",
                   things);
    else
        table_warn(table, "this result has no %s; use '%ssonde collect %s -- PROGRAM'", things,
                   strcmp(analysis, "trace") == 0 ? "mpirun -np N " : "", analysis);
}

void report_warn_of_no_waits(struct table *table, const struct result *result, const char *reason) {
    if (threading_has_waits(result))
        table_warn(table, "%s", reason);
    else
        report_warn_of_none(table, result, "waits", "threading");
}

size_t report_limit(const struct report_request *request, size_t usual) {
    if (request->limit)
        return request->limit;
    return request->format == REPORT_TEXT ? usual : REPORT_ALL_ROWS;
}

void report_note_more_rows(struct table *table, size_t count) {
    if (count)
        table_note(table, "%zu more row%s; --limit N shows more.", count, report_plural(count));
}
