#include "report/summary.h"

#include "report/definitions.h"

#define USUAL_HOTSPOTS 10
#define SNAPSHOT_HOTSPOTS 5

static void summary_deinit(struct summary *summary) {
    overview_deinit(&summary->overview);
    quality_deinit(&summary->quality);
    advice_deinit(&summary->advice);
    if (summary->snapshot)
        snapshot_deinit(summary->snapshot);
    free(summary->snapshot);
}

const char *summary_mark_kind(const struct result_mark *mark) {
    if (mark->kind == MARK_PAUSE)
        return "pause";
    return mark->kind == MARK_RESUME ? "resume" : "mark";
}

static struct error *advise(struct summary *summary, struct profile *profile) {
    if (!snapshot_applies(profile->result)) {
        advice_init(&summary->advice, &summary->overview);
        return NULL;
    }
    summary->snapshot = memory_allocate(1, sizeof *summary->snapshot);
    TRY(snapshot_init(summary->snapshot, &summary->overview, profile));
    snapshot_advise(summary->snapshot, &summary->advice);
    return NULL;
}

static size_t usual_limit(const struct summary *summary) {
    return summary->snapshot && !summary->snapshot->is_detailed ? SNAPSHOT_HOTSPOTS
                                                                : USUAL_HOTSPOTS;
}

struct error *summary_report(struct profile *profile, const struct report_request *request,
                             struct table *table) {
    CLEANUP(summary_deinit) struct summary summary = {profile};
    TRY(overview_init(&summary.overview, profile));
    quality_init(&summary.quality, &summary.overview);
    if (!selection_is_partial(profile->selection))
        TRY(advise(&summary, profile));
    summary.limit = request->limit ? request->limit : usual_limit(&summary);
    summary.hotspot_count = MIN(summary.overview.functions.count, summary.limit);
    if (request->format == REPORT_TEXT)
        summary_write_text(&summary, table);
    else if (request->format == REPORT_JSON)
        summary_write_json(&summary, table->out);
    else
        summary_write_rows(&summary, table);
    return NULL;
}
