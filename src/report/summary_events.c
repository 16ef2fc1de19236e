/* The counted events in the summary, for people and for programs. */
#include "analysis/event_metrics.h"
#include "report/summary.h"
#include "report/summary_values.h"

#include <string.h>

#define FULL_COVERAGE 0.995

static double coverage(const struct event_total *total) {
    return MIN(total->running_ns / MAX(total->enabled_ns, 1.0), 1.0);
}

static bool has_count(const struct event_total *total) {
    return total->running_ns > 0 || total->enabled_ns <= 0;
}

static void add_total(struct sheet *sheet, const struct event_total *total) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    if (!has_count(total)) {
        buffer_format(&line, "%s: not available: it never had its turn on a counter", total->name);
    } else {
        buffer_format(&line, "%s: %.0f%s", total->name, total->count,
                      total->flags & COUNT_WITH_KERNEL ? "" : " in user mode");
        if (total->flags & COUNT_ON_SOME_CORES)
            buffer_append_text(&line, ", on some kinds of core only");
        else if (total->running_ns > 0 && coverage(total) < FULL_COVERAGE)
            buffer_format(&line, ", scaled up from %.0f%% of the time", 100 * coverage(total));
        if (total->flags & COUNT_ESTIMATED)
            buffer_append_text(&line, ", estimated by the share of CPU time that was recorded");
    }
    sheet_add_item(sheet, INK_PLAIN, terminal_glyphs(sheet->style)->bullet, buffer_text(&line));
}

static bool share_reason(const struct event_metric *left, const struct event_metric *right) {
    return left->why_not && right->why_not && strcmp(left->why_not, right->why_not) == 0;
}

/* Neighbours that lack for one reason share a line. */
static void add_metrics(struct sheet *sheet, const struct result *result) {
    CLEANUP(event_metrics_deinit) struct event_metrics metrics;
    event_metrics_init(&metrics, result);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    for (size_t id = 0; id < METRIC_COUNT; id++) {
        const struct event_metric *metric = &metrics.of[id];
        buffer_format(&line, "%s%s", line.size ? ", " : "", metric->title);
        if (id + 1 < METRIC_COUNT && share_reason(metric, metric + 1))
            continue;
        if (metric->why_not)
            buffer_format(&line, ": not available: %s", metric->why_not);
        else if (metric->unit)
            buffer_format(&line, ": %.*f %s", metric->value < 100 ? 2 : 0, metric->value,
                          metric->unit);
        else
            buffer_format(&line, ": %.1f%%", 100 * metric->value);
        sheet_add_item(sheet, INK_PLAIN, terminal_glyphs(sheet->style)->bullet, buffer_text(&line));
        line.size = 0;
    }
}

void summary_write_events(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct result *result = summary->overview.result;
    if (result_is_of(result, "uarch-exploration")) {
        sheet_add_heading(sheet, "Microarchitecture");
        add_metrics(sheet, result);
    }
    CLEANUP(event_totals_deinit) struct event_totals totals;
    event_totals_init(&totals, result);
    if (totals.list.count)
        sheet_add_heading(sheet, "Events");
    VECTOR_FOR_EACH (total, &totals.list)
        add_total(sheet, total);
    sheet_flush(sheet, out);
}

static json_t *describe_metrics(const struct result *result) {
    CLEANUP(event_metrics_deinit) struct event_metrics metrics;
    event_metrics_init(&metrics, result);
    json_t *all = json_object();
    for (const struct event_metric *metric = metrics.of; metric < metrics.of + METRIC_COUNT;
         metric++) {
        json_t *object = json_object();
        json_object_set_new(object, "value",
                            metric->why_not ? json_null() : json_real(metric->value));
        json_object_set_new(object, "why_not",
                            metric->why_not ? string(metric->why_not) : json_null());
        json_object_set_new(all, metric->key, object);
    }
    return all;
}

void summary_describe_events(json_t *summary, const struct result *result) {
    CLEANUP(event_totals_deinit) struct event_totals totals;
    event_totals_init(&totals, result);
    if (!totals.list.count && !*result_fact(result, FACT_NO_HARDWARE_EVENTS))
        return;
    json_t *list = json_array();
    VECTOR_FOR_EACH (total, &totals.list) {
        json_t *object = json_object();
        json_object_set_new(object, "event", string(total->name));
        json_object_set_new(object, "count",
                            has_count(total) ? count((uint64_t)MIN(total->count, 0x1p63))
                                             : json_null());
        json_object_set_new(object, "counted_fraction", json_real(coverage(total)));
        json_object_set_new(object, "with_kernel", json_boolean(total->flags & COUNT_WITH_KERNEL));
        json_object_set_new(object, "estimated", json_boolean(total->flags & COUNT_ESTIMATED));
        json_array_append_new(list, object);
    }
    json_t *object = json_object();
    json_object_set_new(object, "counts", list);
    json_object_set_new(object, "metrics", describe_metrics(result));
    json_object_set_new(summary, "events", object);
}
