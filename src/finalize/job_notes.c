#include "finalize/job_notes.h"

#include "base/order.h"
#include "base/ranges.h"

#include <inttypes.h>

enum {
    LISTED_RANGE_LIMIT = 12,
    LISTED_STATUS_LIMIT = 4,
    SIGNAL_STATUS = 128
};

void job_notes_deinit(struct job_notes *notes) {
    for (size_t i = 0; i < TROUBLE_COUNT; i++)
        vector_deinit(&notes->parts[i]);
}

void job_notes_take_part(struct job_notes *notes, uint32_t number,
                         const struct journal_status *status, bool ended) {
    if (status->damaged_bytes)
        vector_push(&notes->parts[TROUBLE_DAMAGED], number);
    if (status->being_written && !ended)
        vector_push(&notes->parts[TROUBLE_RUNNING], number);
    else if (!ended || status->offset < status->size)
        vector_push(&notes->parts[TROUBLE_CUT_SHORT], number);
}

static void note_ranges(struct result *result, const range_vector *ranks, const char *text) {
    if (!ranks->count)
        return;
    CLEANUP(buffer_deinit) struct buffer list = {0};
    ranges_append(&list, ranks, LISTED_RANGE_LIMIT);
    result_add_note(result, "Rank%s %s: %s.", ranges_count(ranks) == 1 ? "" : "s",
                    buffer_text(&list), text);
}

static void note_ranks(struct result *result, u32_vector *numbers, const char *text) {
    CLEANUP(vector_deinit) range_vector ranks = {0};
    vector_sort(numbers, order_u32);
    VECTOR_FOR_EACH (number, numbers)
        ranges_add(&ranks, *number, *number);
    note_ranges(result, &ranks, text);
}

static void note_missing(const struct job_notes *notes, struct result *result, bool has_launcher) {
    CLEANUP(vector_deinit) u32_vector known = {0};
    for (size_t id = 1; id < result->ranks.count; id++)
        vector_push(&known, result->ranks.items[id].number);
    for (size_t i = 0; has_launcher && i < TROUBLE_COUNT; i++)
        VECTOR_FOR_EACH (number, &notes->parts[i])
            vector_push(&known, *number);
    uint32_t size = (uint32_t)result_number(result, FACT_JOB_SIZE), next = 0;
    vector_push(&known, size);
    vector_sort(&known, order_u32);
    CLEANUP(vector_deinit) range_vector missing = {0};
    VECTOR_FOR_EACH (number, &known) {
        if (*number > next && *number <= size)
            ranges_add(&missing, next, *number - 1);
        next = *number + 1;
    }
    note_ranges(result, &missing,
                has_launcher ? "missing, so this covers only the others; start every rank under "
                               "Sonde, in a directory that all hosts share, and copy all journals"
                             : "not seen on this host; for all ranks, write the launcher before "
                               "`sonde collect`");
}

static int compare_statuses(const void *left, const void *right) {
    const struct result_part *first = left, *second = right;
    return COMPARE(first->exit_status, second->exit_status);
}

static void note_failures(struct result *result) {
    CLEANUP(vector_deinit) VECTOR(struct result_part) failed = {0};
    VECTOR_FOR_EACH (part, &result->parts)
        if (part->exit_status > 1)
            vector_push(&failed, *part);
    vector_sort(&failed, compare_statuses);
    for (size_t i = 0, listed = 1; i < failed.count; listed++) {
        uint32_t status = failed.items[i].exit_status - 1;
        bool takes_rest = listed > LISTED_STATUS_LIMIT;
        CLEANUP(vector_deinit) u32_vector numbers = {0};
        for (; i < failed.count && (takes_rest || failed.items[i].exit_status - 1 == status); i++)
            vector_push(&numbers, failed.items[i].number);
        CLEANUP(buffer_deinit) struct buffer text = {0};
        buffer_format(&text, "ended with status %" PRIu32, status);
        if (takes_rest)
            buffer_append_text(&text, " or higher");
        else if (status > SIGNAL_STATUS && status <= SIGNAL_STATUS + 64)
            buffer_format(&text, ", as by signal %" PRIu32, status - SIGNAL_STATUS);
        note_ranks(result, &numbers, buffer_text(&text));
    }
}

static void note_unsampled(struct result *result) {
    const char *sampled = result_fact(result, FACT_SAMPLED_RANKS);
    CLEANUP(vector_deinit) u32_vector numbers = {0};
    for (size_t id = 1; *sampled && id < result->parts.count; id++)
        if (!ranges_contain(sampled, result->parts.items[id].number))
            vector_push(&numbers, result->parts.items[id].number);
    note_ranks(result, &numbers, "not sampled, by --ranks, so the CPU time is the others' alone");
}

void job_notes_write(struct job_notes *notes, struct result *result, bool has_launcher) {
    static const char *const texts[TROUBLE_COUNT] = {
        [TROUBLE_UNREADABLE] = "the journal cannot be read; check its permissions, or copy the "
                               "result again",
        [TROUBLE_DAMAGED] = "the journal is damaged, and some of it was skipped; copy the result "
                            "again, or collect again",
        [TROUBLE_RUNNING] = "the collection is still running, so this covers only the time until "
                            "now; report again when it has ended",
        [TROUBLE_CUT_SHORT] = "the journal ends early, as when a rank is killed, so the last "
                              "moments are missing",
    };

    note_missing(notes, result, has_launcher);
    for (size_t i = 0; i < TROUBLE_COUNT; i++)
        note_ranks(result, &notes->parts[i], texts[i]);
    if (has_launcher)
        note_failures(result);
    note_unsampled(result);
}
