/* The snapshot's page, for people and for programs. */
#include "report/summary.h"
#include "report/summary_values.h"

#include <string.h>

#define TITLE_WIDTH 19
#define VALUE_WIDTH 10
#define SHOWN_USE_SHARE 0.005

static double saved_share(const struct snapshot_page *page,
                          const struct snapshot_finding *finding) {
    return snapshot_ratio(finding->saving_ns, (double)overview_recorded_ns(page->overview));
}

static void add_command(struct sheet *sheet, const char *command) {
    sheet_add_command(sheet, command);
    buffer_append_text(&sheet->text, "\n");
}

static void add_findings(struct sheet *sheet, const struct summary *summary) {
    const struct snapshot_page *page = summary->snapshot;
    const struct glyphs *glyphs = terminal_glyphs(sheet->style);
    size_t urgent_count = summary->advice.items.count - page->findings.count;
    sheet_add_heading(sheet, "Findings");
    for (size_t i = 0; i < summary->advice.items.count; i++) {
        const struct advice_item *item = &summary->advice.items.items[i];
        CLEANUP(buffer_deinit) struct buffer text = {0};
        buffer_format(&text, "%s: %s.", item->finding, item->evidence);
        if (i >= urgent_count) {
            const struct snapshot_finding *finding = &page->findings.items[i - urgent_count];
            buffer_format(&text, " Could save about %.*f s (%.0f%%).",
                          finding->saving_ns < 10.0 * NS_PER_S ? 2 : 0,
                          finding->saving_ns / NS_PER_S, 100 * saved_share(page, finding));
        }
        AUTO_FREE char *number = memory_format("%zu", i + 1);
        sheet_add_item(sheet, INK_YELLOW, number, buffer_text(&text));
        add_command(sheet, item->next);
    }
    if (!page->is_judged) {
        sheet_add_item(
            sheet, INK_YELLOW, glyphs->bad,
            summary->overview.paused_ns
                ? "Without its pauses, the run is too short to judge; record a second or more."
                : "The run is too short to judge; give it an input that takes a second or more.");
    } else if (!summary->advice.items.count) {
        sheet_add_item(sheet, INK_GREEN, glyphs->good,
                       "Nothing stands out. To gain more, see where the CPU time goes:");
        AUTO_FREE char *command =
            memory_format("sonde report hotspots %s", summary->overview.result_option);
        add_command(sheet, command);
    }
    VECTOR_FOR_EACH (note, &page->notes)
        sheet_add_item(sheet, INK_PLAIN, glyphs->bullet, *note);
}

static char *format_value(const struct snapshot_metric *metric, enum snapshot_unit unit) {
    if (!metric->is_available)
        return memory_copy_string("");
    if (unit == SNAPSHOT_IN_BYTES)
        return memory_copy_string(text_of_bytes((uint64_t)metric->value).text);
    if (unit == SNAPSHOT_AS_FRACTION)
        return memory_format("%.1f%%", 100 * metric->value);
    return memory_format(unit == SNAPSHOT_IN_SECONDS ? "%.3f s" : "%.2f", metric->value);
}

static void add_metric(struct sheet *sheet, const struct snapshot_metric *metric,
                       const struct snapshot_metric_kind *kind) {
    AUTO_FREE char *value = format_value(metric, kind->unit);
    AUTO_FREE char *head =
        memory_format("%s %-*s%*s  ", metric->is_alarm ? terminal_glyphs(sheet->style)->bad : " ",
                      TITLE_WIDTH, kind->title, VALUE_WIDTH, value);
    const char *lead = metric->is_estimate ? "estimate: " : "";
    AUTO_FREE char *detail =
        memory_format("%s%s", metric->is_available ? lead : "not available: ", metric->detail);
    terminal_append(&sheet->text, sheet->style, metric->is_alarm ? INK_YELLOW : INK_PLAIN, head);
    terminal_append_wrapped(&sheet->text, sheet->style, INK_DIM, terminal_width(head),
                            sheet_printable(sheet, detail));
}

static void add_uses(struct sheet *sheet, const struct snapshot_sums *sums) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    for (enum snapshot_use use = 0; use < USE_COUNT; use++) {
        double share = snapshot_ratio(sums->use_ns[use], sums->total_ns);
        if (share >= SHOWN_USE_SHARE)
            buffer_format(&line, "%s%.0f%% %s", line.size ? ", " : "", 100 * share,
                          snapshot_use_names[use].title);
    }
    if (line.size)
        sheet_add_fact(sheet, "Time", "of %zu busy thread%s: %s", sums->count,
                       sums->count == 1 ? "" : "s", buffer_text(&line));
}

void summary_write_snapshot(const struct summary *summary, struct sheet *sheet) {
    const struct snapshot_page *page = summary->snapshot;
    if (!page)
        return;
    add_uses(sheet, &page->times.all);
    add_findings(sheet, summary);
    sheet_add_heading(sheet, "Metrics");
    for (size_t id = SNAPSHOT_ELAPSED + 1; id < SNAPSHOT_METRIC_COUNT; id++)
        if (page->metrics[id].applies)
            add_metric(sheet, &page->metrics[id], &snapshot_metric_kinds[id]);
}

static json_t *describe_metric(const struct snapshot_metric *metric,
                               const struct snapshot_metric_kind *kind) {
    static const char *const units[] = {[SNAPSHOT_IN_SECONDS] = "seconds",
                                        [SNAPSHOT_AS_FRACTION] = "fraction",
                                        [SNAPSHOT_AS_RATIO] = "ratio",
                                        [SNAPSHOT_IN_BYTES] = "bytes"};
    json_t *object = json_object();
    json_object_set_new(object, "id", string(kind->name));
    json_object_set_new(object, "title", string(kind->title));
    json_object_set_new(object, "unit", string(units[kind->unit]));
    json_object_set_new(object, "value",
                        metric->is_available ? json_real(metric->value) : json_null());
    json_object_set_new(object, "detail", string(metric->detail));
    json_object_set_new(object, "estimate", json_boolean(metric->is_estimate));
    json_object_set_new(object, "alarm", json_boolean(metric->is_alarm));
    json_object_set_new(object, "threshold",
                        kind->threshold > 0 ? json_real(kind->threshold) : json_null());
    json_object_set_new(object, "low_is_bad", json_boolean(kind->low_is_bad));
    return object;
}

static json_t *describe_finding(const struct snapshot_page *page,
                                const struct snapshot_finding *finding) {
    json_t *object = json_object();
    json_object_set_new(object, "id", string(finding->name));
    json_object_set_new(object, "finding", string(finding->finding));
    json_object_set_new(object, "evidence", string(finding->evidence));
    json_object_set_new(object, "saving_s", seconds((uint64_t)finding->saving_ns));
    json_object_set_new(object, "saving_fraction", json_real(saved_share(page, finding)));
    json_object_set_new(object, "next", string(finding->next));
    json_object_set_new(object, "analysis",
                        finding->analysis ? string(finding->analysis) : json_null());
    return object;
}

static json_t *describe_uses(const struct snapshot_sums *sums) {
    json_t *list = json_array();
    for (enum snapshot_use use = 0; use < USE_COUNT; use++) {
        json_t *object = json_object();
        json_object_set_new(object, "id", string(snapshot_use_names[use].name));
        json_object_set_new(object, "title", string(snapshot_use_names[use].title));
        json_object_set_new(object, "time_s", seconds((uint64_t)sums->use_ns[use]));
        json_object_set_new(object, "fraction",
                            json_real(snapshot_ratio(sums->use_ns[use], sums->total_ns)));
        json_array_append_new(list, object);
    }
    return list;
}

void summary_describe_snapshot(json_t *summary, const struct snapshot_page *page) {
    if (!page)
        return;
    json_t *findings = json_array(), *metrics = json_array(), *notes = json_array();
    VECTOR_FOR_EACH (finding, &page->findings)
        json_array_append_new(findings, describe_finding(page, finding));
    for (size_t id = 0; id < SNAPSHOT_METRIC_COUNT; id++)
        if (page->metrics[id].applies)
            json_array_append_new(metrics,
                                  describe_metric(&page->metrics[id], &snapshot_metric_kinds[id]));
    VECTOR_FOR_EACH (note, &page->notes)
        json_array_append_new(notes, string(*note));
    json_t *object = json_object();
    json_object_set_new(object, "detailed", json_boolean(page->is_detailed));
    json_object_set_new(object, "judged", json_boolean(page->is_judged));
    json_object_set_new(object, "findings", findings);
    json_object_set_new(object, "metrics", metrics);
    json_object_set_new(object, "time", describe_uses(&page->times.all));
    json_object_set_new(object, "notes", notes);
    json_object_set_new(summary, "snapshot", object);
}
