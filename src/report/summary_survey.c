/* The loops in the summary of a survey, for people and for programs. */
#include "report/summary.h"
#include "report/summary_values.h"
#include "report/survey_table.h"

#define USUAL_LOOPS 5

void summary_write_survey(const struct summary *summary, struct sheet *sheet, FILE *out) {
    struct survey *survey = summary->overview.survey;
    if (!survey || !survey->whole_ns)
        return;
    sheet_add_heading(sheet, "Loops");
    survey_text_add_times(survey, sheet);
    if (survey->ranking.count)
        buffer_append_text(&sheet->text, "\n");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    survey_text_add_columns(&table, NULL);
    table_begin(&table, survey->whole_ns);
    survey_text_add_rows(survey, NULL, &table, &survey->ranking,
                         MIN(survey->ranking.count, MIN(summary->limit, USUAL_LOOPS)));
}

static json_t *describe_loop(struct survey *survey, uint32_t id) {
    const struct survey_loop *loop = &survey->loops[id];
    enum vector_isa isa = survey->source.versions.items[loop->leading_version].traits.isa;
    struct survey_reason why = survey_explain(survey, id);
    json_t *object = json_object();
    json_object_set_new(object, "id", count(loop->number));
    json_object_set_new(object, "loop", string(survey->source.loops.items[id].name));
    json_object_set_new(object, "self_s", seconds(loop->time.self_ns));
    json_object_set_new(object, "total_s", seconds(loop->time.total_ns));
    json_object_set_new(object, "verdict", string(survey_verdict_name(loop->verdict)));
    json_object_set_new(object, "isa",
                        string(loop->verdict == VERDICT_VECTORIZED ? vector_isa_name(isa) : ""));
    json_object_set_new(object, "reason", string(survey_why(survey, &why)));
    json_object_set_new(object, "remedy", string(why.reason.remedy));
    return object;
}

static json_t *describe_gap(const struct survey_isa_gap *gap) {
    if (!gap->exists)
        return json_null();
    json_t *object = json_object();
    json_object_set_new(object, "available", string(vector_isa_name(gap->offered)));
    json_object_set_new(object, "used", string(vector_isa_name(gap->used)));
    json_object_set_new(object, "time_s", seconds(gap->time_ns));
    json_object_set_new(object, "module", string(gap->module));
    json_object_set_new(object, "flags", string(gap->flags));
    return object;
}

void summary_describe_survey(json_t *summary, const struct overview *overview, size_t limit) {
    struct survey *survey = overview->survey;
    if (!survey)
        return;
    json_t *loops = json_array();
    for (size_t i = 0; i < MIN(survey->ranking.count, limit); i++)
        json_array_append_new(loops, describe_loop(survey, survey->ranking.items[i]));
    json_t *object = json_object();
    json_object_set_new(object, "vectorized_loops", count(survey->vectorized_count));
    json_object_set_new(object, "vectorized_s", seconds(survey->vectorized_ns));
    json_object_set_new(object, "scalar_loops", count(survey->scalar_count));
    json_object_set_new(object, "scalar_s", seconds(survey->scalar_ns));
    json_object_set_new(object, "unclear_s", seconds(survey->doubtful_ns));
    json_object_set_new(object, "outside_loops_s", seconds(survey->outside_ns));
    json_object_set_new(object, "unsaved_code_s", seconds(survey->unsaved_ns));
    json_object_set_new(object, "other_machine_s", seconds(survey->foreign_ns));
    json_object_set_new(object, "other_s", seconds(survey->codeless_ns));
    json_object_set_new(object, "higher_isa", describe_gap(&overview->isa_gap));
    json_object_set_new(object, "loops", loops);
    json_object_set_new(summary, "survey", object);
}
