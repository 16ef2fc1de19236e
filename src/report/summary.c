#include "report/summary.h"

#include "report/definitions.h"

#define USUAL_HOTSPOTS 10

static void summary_deinit(struct summary *summary) {
    overview_deinit(&summary->overview);
    quality_deinit(&summary->quality);
    advice_deinit(&summary->advice);
}

const char *summary_mark_kind(const struct result_mark *mark) {
    if (mark->kind == MARK_PAUSE)
        return "pause";
    return mark->kind == MARK_RESUME ? "resume" : "mark";
}

struct error *summary_report(struct profile *profile, const struct report_request *request,
                             struct table *table) {
    CLEANUP(summary_deinit) struct summary summary = {profile};
    TRY(overview_init(&summary.overview, profile));
    quality_init(&summary.quality, &summary.overview);
    if (!selection_is_partial(profile->selection))
        advice_init(&summary.advice, &summary.overview);
    summary.limit = request->limit ? request->limit : USUAL_HOTSPOTS;
    summary.hotspot_count = MIN(summary.overview.functions.count, summary.limit);
    if (request->format == REPORT_TEXT)
        summary_write_text(&summary, table);
    else if (request->format == REPORT_JSON)
        summary_write_json(&summary, table->out);
    else
        summary_write_rows(&summary, table);
    return NULL;
}
