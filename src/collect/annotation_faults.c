#include "collect/annotation_faults.h"

#include "base/buffer.h"

#include <inttypes.h>

void annotation_faults_store(const uint64_t counts[FAULT_COUNT], struct recorder *recorder) {
    static const struct {
        const char *fact, *words;
    } kinds[FAULT_COUNT] = {
        [FAULT_END_WITHOUT_BEGIN] = {"ends_without_begin", "ends without a begin"},
        [FAULT_NEVER_ENDED] = {"never_ended", "begins that never ended"},
        [FAULT_NULL_NAME] = {"null_names", "null names"},
        [FAULT_LONG_NAME] = {"long_names", "names cut to 1,024 bytes"},
        [FAULT_INVALID_NAME] = {"invalid_names", "names that are not UTF-8"},
        [FAULT_EXCESS_MARK] = {"excess_marks", "marks dropped past 100,000"},
        [FAULT_LOST] = {"lost", "calls lost, as they came too fast or interrupted another call"},
    };
    CLEANUP(buffer_deinit) struct buffer list = {0};
    for (size_t i = 0; i < FAULT_COUNT; i++) {
        uint64_t count = counts[i];
        if (!count)
            continue;
        AUTO_FREE char *key = memory_format(FACT_ANNOTATION_FAULTS "%s", kinds[i].fact);
        journal_write_fact(recorder->journal, key, "%" PRIu64, count);
        buffer_format(&list, "%s%s: %" PRIu64, list.size ? "; " : "", kinds[i].words, count);
    }
    if (list.size)
        recorder_note(recorder, "The program's annotations had faults (%s).", buffer_text(&list));
}
