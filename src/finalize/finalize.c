#include "finalize/finalize.h"

#include "base/notice.h"
#include "finalize/hot_code.h"
#include "finalize/hot_remarks.h"
#include "finalize/hot_source.h"
#include "finalize/intake.h"
#include "finalize/job_notes.h"
#include "finalize/loop_merge.h"
#include "finalize/notes.h"
#include "finalize/trace_share.h"
#include "store/loop_files.h"
#include "store/unfinished.h"
#include "trace/alignment.h"

#include <string.h>

/* What code may add to a result, and what source may add. */
#define SAVED_BYTES_PER_SAMPLE 40
#define SAVED_BYTES_FLOOR (UINT64_C(128) << 10)
#define SAVED_BYTES_LIMIT (UINT64_C(8) << 20)

/* A survey finds loops only in saved code. */
#define SURVEY_SAVED_BYTES_FACTOR 4

/* What is saved ahead cannot be taken back, so it must be clearly hot, and leave room for what
 * turns hot later. */
#define AHEAD_MINIMUM_SAMPLES 3
#define AHEAD_PERCENT 75

struct finalizer {
    struct result *result; /* NULL once it is handed over */
    char *directory;
    char *journals; /* the folder of those that are read */
    struct namer namer;
    struct intake intake;
    struct journal_visitor visitor;
    struct journal_parts parts;
    struct journal_reader *reader; /* in the first part, until the finish */
    struct hot_code code;
    struct hot_source source;
    uint64_t samples_at_last_round;
    struct job_notes notes;
    bool saw_running_part;
    size_t share_count;  /* that were taken */
    struct error *error; /* from working ahead */
};

static struct error *begin_reading(struct finalizer *finalizer,
                                   const struct finalize_options *options) {
    const char *directory = finalizer->journals;
    TRY(result_create(finalizer->directory, &finalizer->result));
    finalizer->source.omits_text = options->omits_source;
    namer_init(&finalizer->namer, finalizer->result, options);
    finalizer->visitor = intake_init(&finalizer->intake, &finalizer->namer);
    intake_begin_part(&finalizer->intake, finalizer->parts.list.items);
    TRY(journal_reader_create(directory, &finalizer->visitor, &finalizer->reader));
    return journal_reader_begin_part(finalizer->reader, directory, finalizer->parts.list.items);
}

static void forget_reading(struct finalizer *finalizer) {
    journal_reader_destroy(finalizer->reader);
    job_notes_deinit(&finalizer->notes);
    hot_code_deinit(&finalizer->code);
    intake_deinit(&finalizer->intake);
    namer_deinit(&finalizer->namer);
    result_destroy(finalizer->result);
    error_destroy(finalizer->error);
    *finalizer = (struct finalizer){.directory = finalizer->directory,
                                    .journals = finalizer->journals,
                                    .parts = finalizer->parts};
}

struct error *finalizer_create(const char *directory, const struct finalize_options *options,
                               struct finalizer **finalizer) {
    struct finalizer *created = memory_allocate(1, sizeof *created);
    created->directory = memory_copy_string(directory);
    created->journals = loop_files_find_journals(directory);
    journal_parts_init(&created->parts, created->journals);
    struct error *error = begin_reading(created, options);
    if (error) {
        finalizer_destroy(created);
        return error;
    }
    *finalizer = created;
    return NULL;
}

void finalizer_destroy(struct finalizer *finalizer) {
    if (!finalizer)
        return;
    forget_reading(finalizer);
    journal_parts_deinit(&finalizer->parts);
    free(finalizer->journals);
    free(finalizer->directory);
    free(finalizer);
}

static uint64_t saved_bytes_budget(const struct finalizer *finalizer) {
    uint64_t bytes = job_total(&finalizer->intake.job).samples * SAVED_BYTES_PER_SAMPLE;
    const char *analysis = result_fact(finalizer->result, FACT_ANALYSIS);
    bool is_survey = strcmp(analysis, "survey") == 0 || strcmp(analysis, "hpc-performance") == 0;
    bytes = MAX(bytes, SAVED_BYTES_FLOOR) * (is_survey ? SURVEY_SAVED_BYTES_FACTOR : 1);
    return MIN(bytes, SAVED_BYTES_LIMIT);
}

static struct error *save_what_is_hot(struct finalizer *finalizer,
                                      const struct allowance *allowance) {
    CLEANUP(heat_map_deinit) struct heat_map heat;
    heat_map_init(&heat, finalizer->result, &finalizer->intake.stack_ns);
    TRY(hot_code_save(&finalizer->code, &finalizer->namer, &heat, allowance));
    TRY(hot_source_save(&finalizer->source, &finalizer->namer, &heat, allowance));
    if (allowance->is_last)
        notes_on_modules(&finalizer->namer, &heat);
    return NULL;
}

void finalizer_advance(struct finalizer *finalizer, const atomic_bool *stop) {
    while (!atomic_load(stop) && journal_read_chunk(finalizer->reader))
        continue;
    while (!atomic_load(stop) && intake_name_location(&finalizer->intake))
        continue;
    /* A round looks at every stack, so rounds grow rarer as the run grows longer. */
    const struct ledger *ledger = job_ledger(&finalizer->intake.job);
    uint64_t earlier = finalizer->samples_at_last_round;
    if (atomic_load(stop) || finalizer->error || ledger->samples <= earlier + earlier / 2)
        return;
    finalizer->samples_at_last_round = ledger->samples;
    struct allowance allowance = {.bytes = saved_bytes_budget(finalizer) * AHEAD_PERCENT / 100,
                                  .minimum_ns = ledger->attributed_ns / ledger->samples *
                                                AHEAD_MINIMUM_SAMPLES,
                                  .stop = stop};
    finalizer->error = save_what_is_hot(finalizer, &allowance);
}

static bool has_launcher(const struct finalizer *finalizer) {
    return finalizer->parts.list.count > 1 || finalizer->intake.job.launcher_rank;
}

static uint64_t stamp_of(const struct finalizer *finalizer, size_t index) {
    return trace_share_stamp(finalizer->result, &finalizer->parts.list.items[index],
                             journal_reader_status(finalizer->reader).size);
}

static FILE *open_share(const struct finalizer *finalizer, size_t index) {
    FILE *share = index && finalizer->namer.options->takes_shares
                      ? trace_share_open(finalizer->result, stamp_of(finalizer, index))
                      : NULL;
    journal_reader_skip_trace(finalizer->reader, share);
    return share;
}

static void take_share(struct finalizer *finalizer, FILE *share) {
    struct intake *intake = &finalizer->intake;
    struct error *error = trace_share_take(share, finalizer->result, &intake->trace.event_count);
    if (intake->error)
        error_destroy(error);
    else
        intake->error = error;
    finalizer->share_count++;
}

static void read_part(struct finalizer *finalizer, size_t index, struct progress *progress) {
    enum {
        STEPS = 1000
    };
    /* Asked first: a collector that ends meanwhile leaves more than is read here. */
    bool lives = journal_reader_status(finalizer->reader).being_written;
    finalizer->namer.collector_lives = lives;
    FILE *share = open_share(finalizer, index);
    while (journal_read_chunk(finalizer->reader)) {
        struct journal_status status = journal_reader_status(finalizer->reader);
        progress_update(progress, index * STEPS + status.offset * STEPS / status.size,
                        finalizer->parts.list.count * STEPS);
    }
    struct journal_status status = journal_reader_status(finalizer->reader);
    if (share)
        take_share(finalizer, share);
    bool ended = job_ledger(&finalizer->intake.job)->totals.final;
    finalizer->saw_running_part |= lives && !ended;
    if (has_launcher(finalizer))
        job_notes_take_part(&finalizer->notes, finalizer->parts.list.items[index].number, &status,
                            ended);
    else
        notes_on_journal(finalizer->result, &status, ended);
    intake_end_part(&finalizer->intake, !status.damaged_bytes && status.offset == status.size);
}

static void read_the_rest(struct finalizer *finalizer) {
    CLEANUP(progress_end) struct progress progress = progress_begin("Reading the journal");
    struct result *result = finalizer->result;
    read_part(finalizer, 0, &progress);
    bool ended_cleanly = vector_last(&result->parts)->ended_cleanly;
    for (size_t i = 1; i < finalizer->parts.list.count; i++) {
        const struct journal_part *part = &finalizer->parts.list.items[i];
        struct error *error =
            journal_reader_begin_part(finalizer->reader, finalizer->journals, part);
        if (error) {
            vector_push(&finalizer->notes.parts[TROUBLE_UNREADABLE], part->number);
        } else {
            intake_begin_part(&finalizer->intake, part);
            read_part(finalizer, i, &progress);
        }
        ended_cleanly &= !error && vector_last(&result->parts)->ended_cleanly;
        error_destroy(error);
    }
    job_notes_write(&finalizer->notes, result, has_launcher(finalizer));
    result_set_fact(result, FACT_ENDED_CLEANLY, "%d", ended_cleanly);
}

/* Only the whole trace tells how the hosts' clocks differ, so the journals are read again. */
static struct error *align_clocks(struct finalizer *finalizer) {
    struct alignment alignment;
    TRY(alignment_find(&alignment, finalizer->result, &finalizer->parts));
    if (!alignment.is_needed)
        return NULL;
    const struct finalize_options *options = finalizer->namer.options;
    forget_reading(finalizer);
    TRY(begin_reading(finalizer, options));
    read_the_rest(finalizer);
    alignment_record(&alignment, finalizer->result);
    return intake_close(&finalizer->intake);
}

static void name_the_rest(struct finalizer *finalizer) {
    CLEANUP(progress_end) struct progress progress = progress_begin("Naming addresses");
    while (intake_name_location(&finalizer->intake))
        progress_update(&progress, finalizer->result->locations.count,
                        finalizer->intake.frames.count);
}

struct error *finalizer_finish(struct finalizer *finalizer, struct result **result) {
    struct error *earlier = finalizer->error;
    finalizer->error = NULL;
    TRY(earlier);
    unfinished_remove_stale(finalizer->result->directory);
    read_the_rest(finalizer);
    TRY(intake_close(&finalizer->intake));
    TRY(align_clocks(finalizer));
    name_the_rest(finalizer);
    code_names_apply(&finalizer->intake.code_names, &finalizer->namer, &finalizer->intake.frames);
    object_names_apply(&finalizer->namer, finalizer->intake.object_clues.items);

    struct allowance allowance = {.bytes = saved_bytes_budget(finalizer), .is_last = true};
    TRY(save_what_is_hot(finalizer, &allowance));
    if (!finalizer->source.omits_text)
        hot_remarks_save(&finalizer->namer);

    loop_merge_all(finalizer->result);
    result_seal(finalizer->result);
    *result = finalizer->result;
    finalizer->result = NULL;
    return NULL;
}

/* False if the parts after this one can get no share. */
static bool prepare_share(struct finalizer *finalizer, size_t index, bool is_own) {
    const struct journal_part *part = &finalizer->parts.list.items[index];
    struct error *error =
        index ? journal_reader_begin_part(finalizer->reader, finalizer->journals, part) : NULL;
    bool is_open = !error;
    error_destroy(error);
    if (!is_open)
        return false;
    if (index)
        intake_begin_part(&finalizer->intake, part);
    uint64_t stamp = stamp_of(finalizer, index);
    size_t first_block = finalizer->result->trace_blocks.count;
    journal_reader_skip_trace(finalizer->reader, !is_own);
    while (journal_read_chunk(finalizer->reader))
        continue;
    intake_end_part(&finalizer->intake, true);
    if (finalizer->intake.error || journal_reader_status(finalizer->reader).damaged_bytes)
        return false;
    return !is_own || (finalizer->result->trace_blocks.count > first_block &&
                       trace_share_write(finalizer->result, stamp, first_block));
}

void finalizer_prepare_shares(struct finalizer *finalizer, uint32_t worker, uint32_t worker_count) {
    size_t count = finalizer->parts.list.count;
    size_t first = (count * worker + worker_count - 1) / worker_count;
    size_t end = (count * (worker + 1) + worker_count - 1) / worker_count;
    for (size_t i = 0; first < end && i < end && prepare_share(finalizer, i, i >= first); i++)
        continue;
}

size_t finalizer_share_count(const struct finalizer *finalizer) {
    return finalizer->share_count;
}

size_t finalizer_part_count(const struct finalizer *finalizer) {
    return finalizer->parts.list.count;
}

bool finalizer_saw_all(const struct finalizer *finalizer) {
    CLEANUP(journal_parts_deinit) struct journal_parts now;
    journal_parts_list(&now, finalizer->journals);
    if (strcmp(finalizer->journals, finalizer->directory) != 0 &&
        journal_parts_being_written(finalizer->directory))
        return false;
    return !finalizer->saw_running_part && now.list.count == finalizer->parts.list.count;
}
