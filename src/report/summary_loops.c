/* The loops' counts, dependences and gains in the summary, for people and for programs. */
#include "report/suitability_table.h"
#include "report/summary.h"
#include "report/summary_values.h"
#include "report/survey_table.h"

#include <math.h>

#define USUAL_LOOPS 5

static void list_counted(const struct overview *overview, u32_vector *loops) {
    VECTOR_FOR_EACH (id, &overview->survey->ranking)
        if (overview->suitability->counts.loops[*id].is_counted)
            vector_push(loops, *id);
}

static void write_counts(const struct summary *summary, struct sheet *sheet, FILE *out) {
    struct survey *survey = summary->overview.survey;
    CLEANUP(vector_deinit) u32_vector loops = {0};
    list_counted(&summary->overview, &loops);
    if (!loops.count)
        return;
    sheet_add_heading(sheet, "Trip counts");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    table_add_column(&table, (struct column){"ID", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Loop", COLUMN_PATH});
    table_add_column(&table, (struct column){"Entries", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Iterations", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Per Entry", COLUMN_REAL});
    table_begin(&table, survey->whole_ns);
    for (size_t i = 0; i < MIN(loops.count, MIN(summary->limit, USUAL_LOOPS)); i++) {
        uint32_t id = loops.items[i];
        const struct loop_count *counted = &summary->overview.suitability->counts.loops[id];
        double trips =
            counted->entries ? (double)counted->iterations / (double)counted->entries : 0;
        union cell cells[] = {
            cell_number(survey->loops[id].number), cell_text(suitability_text_name(survey, id)),
            cell_number(counted->entries),
            cell_number(counted->has_iterations ? counted->iterations : CELL_BLANK),
            cell_nonzero(real_to_bits(counted->has_iterations ? round(10 * trips) / 10 : 0))};
        table_add(&table, &(struct row){.cells = cells});
    }
}

static union cell hundredths(double value) {
    return cell_nonzero(real_to_bits(round(100 * value) / 100));
}

static void write_roofline(const struct summary *summary, struct sheet *sheet, FILE *out) {
    struct survey *survey = summary->overview.survey;
    const struct roofline *roofline = summary->overview.roofline;
    sheet_add_heading(sheet, "Roofline");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    table_add_column(&table, (struct column){"ID", COLUMN_INTEGER});
    table_add_column(&table, (struct column){"Loop", COLUMN_PATH});
    table_add_column(&table, (struct column){"GFLOPS", COLUMN_REAL});
    table_add_column(&table, (struct column){"Bound By", COLUMN_TEXT, COLUMN_VITAL});
    table_add_column(&table, (struct column){"Headroom", COLUMN_REAL});
    table_begin(&table, survey->whole_ns);
    for (size_t i = 0; i < MIN(roofline->loops.count, MIN(summary->limit, USUAL_LOOPS)); i++) {
        const struct roofline_loop *loop = &roofline->loops.items[i];
        union cell cells[] = {
            cell_number(survey->loops[loop->id].number),
            cell_text(suitability_text_name(survey, loop->id)), hundredths(loop->flop_per_s / 1e9),
            cell_text(loop->bound.name ? loop->bound.name : ""), hundredths(loop->bound.headroom)};
        if (loop->has_rates)
            table_add(&table, &(struct row){.cells = cells});
    }
}

static void write_gains(const struct summary *summary, struct sheet *sheet, FILE *out) {
    const struct suitability *suitability = summary->overview.suitability;
    sheet_add_heading(sheet, "Dependences, and the program's gain from threads");
    sheet_flush(sheet, out);
    CLEANUP(table_deinit) struct table table = summary_table(sheet->style, out);
    suitability_text_add_rows(summary->overview.survey, suitability, &table, &suitability->ranking,
                              MIN(suitability->ranking.count, MIN(summary->limit, USUAL_LOOPS)));
}

void summary_write_loops(const struct summary *summary, struct sheet *sheet, FILE *out) {
    if (!summary->overview.suitability)
        return;
    if (summary->overview.suitability->ranking.count)
        write_gains(summary, sheet, out);
    else
        write_counts(summary, sheet, out);
    const struct roofline *roofline = summary->overview.roofline;
    if (roofline && roofline->loops.count && roofline->loops.items[0].has_rates)
        write_roofline(summary, sheet, out);
}

static json_t *describe_loop(const struct survey *survey, uint32_t id) {
    json_t *object = json_object();
    json_object_set_new(object, "id", count(survey->loops[id].number));
    json_object_set_new(object, "loop", string(survey->source.loops.items[id].name));
    json_object_set_new(object, "total_s", seconds(survey->loops[id].time.total_ns));
    return object;
}

static json_t *describe_counts(const struct overview *overview, uint32_t id) {
    const struct loop_count *counted = &overview->suitability->counts.loops[id];
    json_t *object = describe_loop(overview->survey, id);
    json_object_set_new(object, "entries", count(counted->entries));
    json_object_set_new(object, "iterations",
                        counted->has_iterations ? count(counted->iterations) : json_null());
    return object;
}

static json_t *describe_gain(const struct overview *overview, uint32_t id) {
    const struct suitability *suitability = overview->suitability;
    const struct loop_suitability *loop = &suitability->loops[id];
    enum dependence_verdict dependence = suitability->dependences.loops.items[id].verdict;
    uint64_t gain = suitability_gain_bits(loop, suitability->team);
    json_t *object = describe_loop(overview->survey, id);
    json_object_set_new(object, "dependence", string(dependences_verdict_name(dependence)));
    json_object_set_new(object, "verdict", string(suitability_verdict_name(loop->verdict)));
    json_object_set_new(object, "gain",
                        gain == CELL_BLANK ? json_null() : json_real(real_from_bits(gain)));
    json_object_set_new(object, "pragma", string(loop->pragma.text));
    return object;
}

static json_t *describe_roofline(const struct overview *overview, size_t limit) {
    json_t *loops = json_array();
    VECTOR_FOR_EACH (loop, &overview->roofline->loops) {
        if (!loop->has_rates || json_array_size(loops) == limit)
            continue;
        json_t *object = describe_loop(overview->survey, loop->id);
        json_object_set_new(object, "gflops", json_real(loop->flop_per_s / 1e9));
        json_object_set_new(object, "bound_by",
                            loop->bound.name ? string(loop->bound.name) : json_null());
        json_object_set_new(object, "headroom",
                            loop->bound.name ? json_real(loop->bound.headroom) : json_null());
        json_array_append_new(loops, object);
    }
    return loops;
}

void summary_describe_loops(json_t *summary, const struct overview *overview, size_t limit) {
    const struct suitability *suitability = overview->suitability;
    if (!suitability)
        return;
    CLEANUP(vector_deinit) u32_vector counted = {0};
    list_counted(overview, &counted);
    json_t *counts = json_array();
    for (size_t i = 0; i < MIN(counted.count, limit); i++)
        json_array_append_new(counts, describe_counts(overview, counted.items[i]));
    json_object_set_new(summary, "trip_counts", counts);
    if (overview->roofline)
        json_object_set_new(summary, "roofline", describe_roofline(overview, limit));
    if (!dependences_exist(overview->result))
        return;
    json_t *object = json_object(), *loops = json_array();
    for (size_t i = 0; i < MIN(suitability->ranking.count, limit); i++)
        json_array_append_new(loops, describe_gain(overview, suitability->ranking.items[i]));
    json_object_set_new(object, "cores", count(gain_team_threads(suitability->team)));
    json_object_set_new(object, "fork_join_s",
                        suitability->machine.measured_teams
                            ? seconds((uint64_t)suitability->machine.fork_join_ns[0])
                            : json_null());
    json_object_set_new(object, "loops", loops);
    json_object_set_new(summary, "suitability", object);
}
