#include "analysis/span_scan.h"

void span_scan_begin(struct span_scan *spans, const struct profile *profile, enum series series,
                     unsigned wanted) {
    const struct selection *selection = profile->selection;
    spans->selected =
        (struct time_span){selection->from_ns, selection->to_ns ? selection->to_ns : UINT64_MAX};
    spans->selection =
        (struct selection){.from_ns = selection->from_ns - MIN(selection->from_ns, SPAN_LIMIT_NS),
                           .to_ns = selection->to_ns};
    spans->profile = (struct profile){
        .result = profile->result, .selection = &spans->selection, .series = series};
    if (wanted & SCAN_COLUMN(SAMPLE_THREAD))
        spans->profile.passes[SAMPLE_THREAD] = profile->passes[SAMPLE_THREAD];
    spans->scan = scan_begin(&spans->profile, wanted | SCAN_COLUMN(SAMPLE_TIME));
}

void span_scan_end(struct span_scan *spans) {
    scan_end(&spans->scan);
}
