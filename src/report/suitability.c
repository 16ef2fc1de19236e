/* A row for each watched loop: whether threads would pay, by how much, and the pragma to try. */
#include "base/clock.h"
#include "base/file.h"
#include "report/definitions.h"
#include "report/sorting.h"
#include "report/suitability_table.h"
#include "report/survey_table.h"

#include <math.h>

#define USUAL_LOOPS 15
#define DETAILED_LOOP_LIMIT 5
#define BUSY_SHARE 0.8

enum field {
    FIELD_ID,
    FIELD_NAME,
    FIELD_TOTAL,
    FIELD_DEPENDENCE,
    FIELD_VERDICT,
    FIELD_GAIN,
    FIELD_ENTRIES = FIELD_GAIN + GAIN_TEAM_COUNT,
    FIELD_TRIPS,
    FIELD_GRAIN,
    FIELD_WHY,
    FIELD_PRAGMA,
    FIELD_PRAGMA_LINE,
    FIELD_CAUTION,
    FIELD_FUNCTION,
    FIELD_LOCATION,
    FIELD_COUNT,
};

static const struct column columns[FIELD_COUNT] = {
    {"ID", COLUMN_INTEGER},
    {"Loop", COLUMN_FUNCTION},
    {TITLE_TOTAL, COLUMN_TIME, COLUMN_BAR},
    {"Dependence", COLUMN_TEXT},
    {"Threading", COLUMN_TEXT},
    {"Gain on 2", COLUMN_REAL},
    {"Gain on 4", COLUMN_REAL},
    {"Gain on 8", COLUMN_REAL},
    {"Gain on 16", COLUMN_REAL},
    {"Gain on 32", COLUMN_REAL},
    {"Gain on 64", COLUMN_REAL},
    {"Entries", COLUMN_INTEGER},
    {"Iterations per Entry", COLUMN_REAL},
    {"Time per Entry", COLUMN_DURATION},
    {"Why", COLUMN_TEXT},
    {"Pragma", COLUMN_TEXT},
    {"Pragma Line", COLUMN_INTEGER},
    {"Caution", COLUMN_TEXT},
    {"Function", COLUMN_FUNCTION, COLUMN_DETAIL},
    {"Source Location", COLUMN_PATH, COLUMN_DETAIL},
};

static void fill_loop(struct survey *survey, const struct suitability *suitability, uint32_t id,
                      union cell *cells) {
    const struct loop_suitability *loop = &suitability->loops[id];
    struct gain_loop work = loop->work;
    bool is_judged = loop->verdict >= SUITABILITY_TOO_SHORT;
    cells[FIELD_ID] = cell_number(survey->loops[id].number);
    cells[FIELD_NAME] = cell_text(survey->source.loops.items[id].name);
    cells[FIELD_TOTAL] = cell_number(survey->loops[id].time.total_ns);
    cells[FIELD_DEPENDENCE] =
        cell_text(dependences_verdict_name(suitability->dependences.loops.items[id].verdict));
    cells[FIELD_VERDICT] = cell_text(suitability_verdict_name(loop->verdict));
    for (size_t team = 0; team < GAIN_TEAM_COUNT; team++)
        cells[FIELD_GAIN + team] = cell_number(suitability_gain_bits(loop, team));
    cells[FIELD_ENTRIES] = cell_nonzero(suitability->counts.loops[id].entries);
    cells[FIELD_TRIPS] = cell_nonzero(
        real_to_bits(work.entries > 0 ? round(10 * work.iterations / work.entries) / 10 : 0));
    cells[FIELD_GRAIN] =
        cell_number(is_judged ? (uint64_t)(work.time_ns / work.entries) : CELL_BLANK);
    cells[FIELD_WHY] = cell_text(loop->why);
    cells[FIELD_PRAGMA] = cell_text(loop->pragma.text);
    cells[FIELD_PRAGMA_LINE] = cell_nonzero(loop->pragma.line);
    cells[FIELD_CAUTION] = cell_text(loop->pragma.caution);
    cells[FIELD_FUNCTION] = cell_text(survey_function(survey, id)->name);
    cells[FIELD_LOCATION] = cell_text(survey_source_location(survey, id));
}

const char *suitability_text_name(struct survey *survey, uint32_t loop) {
    const char *location = survey_source_location(survey, loop);
    if (!*location)
        return survey->source.loops.items[loop].name;
    return arena_format(&survey->arena, "%s at %s", survey_function(survey, loop)->name, location);
}

void suitability_text_add_rows(struct survey *survey, const struct suitability *suitability,
                               struct table *table, const u32_vector *loops, size_t shown) {
    size_t gain = FIELD_GAIN + suitability->team;
    table_add_column(table, (struct column){TITLE_TOTAL, COLUMN_TIME});
    table_add_column(table, columns[FIELD_ID]);
    table_add_column(table, (struct column){"Loop", COLUMN_PATH, COLUMN_VITAL});
    table_add_column(table, (struct column){"Dependence", COLUMN_TEXT, COLUMN_OPTIONAL});
    table_add_column(table, (struct column){"Threading", COLUMN_TEXT, COLUMN_VITAL});
    table_add_column(table, (struct column){columns[gain].title, COLUMN_TEXT, COLUMN_SPARSE});
    table_begin(table, survey->whole_ns);
    for (size_t i = 0; i < MIN(shown, loops->count); i++) {
        uint32_t id = loops->items[i];
        double ratio = suitability->loops[id].gains[suitability->team];
        union cell all[FIELD_COUNT];
        fill_loop(survey, suitability, id, all);
        union cell cells[] = {
            all[FIELD_TOTAL],
            all[FIELD_ID],
            cell_text(suitability_text_name(survey, id)),
            all[FIELD_DEPENDENCE],
            all[FIELD_VERDICT],
            cell_text(ratio > 0 ? arena_format(&survey->arena, "%.2fx", ratio) : "")};

        table_add(table, &(struct row){.cells = cells});
    }
    if (loops->count > shown)
        table_remark(table, 0, "and %zu more", loops->count - shown);
}

static void add_paragraph(struct sheet *sheet, const char *text) {
    terminal_repeat(&sheet->text, " ", SHEET_ITEM_INDENT);
    terminal_append_wrapped(&sheet->text, sheet->style, INK_PLAIN, SHEET_ITEM_INDENT,
                            sheet_printable(sheet, text));
}

static void add_gains(struct sheet *sheet, const struct loop_suitability *loop) {
    buffer_append_text(&sheet->text, "  Cores");
    for (size_t team = 0; team < GAIN_TEAM_COUNT; team++)
        buffer_format(&sheet->text, "%8u", gain_team_threads(team));
    buffer_append_text(&sheet->text, "\n  Gain ");
    for (size_t team = 0; team < GAIN_TEAM_COUNT; team++)
        buffer_format(&sheet->text, "%7.2fx", loop->gains[team]);
    buffer_append_text(&sheet->text, "\n");
}

static void add_details(struct survey *survey, const struct loop_suitability *loop, uint32_t id,
                        struct sheet *sheet) {
    const struct result *result = survey->source.map.result;
    const struct source_loop *source = &survey->source.loops.items[id];
    const char *path = result->files.items[result->sites.items[source->site].file].path;
    sheet_add_item(sheet, INK_PLAIN, terminal_glyphs(sheet->style)->bullet,
                   arena_format(&survey->arena, "%s, ID %u. %s: %s.", source->name,
                                survey->loops[id].number, suitability_verdict_name(loop->verdict),
                                loop->why));
    if (loop->verdict == SUITABILITY_RECOMMENDED || loop->verdict == SUITABILITY_UNVERIFIED)
        add_gains(sheet, loop);
    if (!*loop->pragma.text || loop->verdict == SUITABILITY_NESTED)
        return;
    add_paragraph(sheet, loop->pragma.line
                             ? arena_format(&survey->arena,
                                            "Try this before line %u of %s, with -fopenmp:",
                                            loop->pragma.line, file_base_name(path))
                             : "Try this before the loop, with -fopenmp:");
    terminal_repeat(&sheet->text, " ", SHEET_ITEM_INDENT);
    sheet_add_command(sheet, loop->pragma.text);
    buffer_append_text(&sheet->text, "\n");
    if (*loop->pragma.caution)
        add_paragraph(sheet, loop->pragma.caution);
}

static void write_appendix(struct survey *survey, const struct suitability *suitability,
                           const u32_vector *loops, size_t shown, struct table *table) {
    CLEANUP(sheet_deinit) struct sheet sheet = {&table->style};
    sheet_add_heading(&sheet, "The first loops, one by one");
    for (size_t i = 0; i < MIN(shown, loops->count); i++)
        if (i < DETAILED_LOOP_LIMIT ||
            suitability->loops[loops->items[i]].verdict == SUITABILITY_RECOMMENDED)
            add_details(survey, &suitability->loops[loops->items[i]], loops->items[i], &sheet);
    buffer_append_text(&table->appendix, buffer_text(&sheet.text));
}

static void add_notes(const struct gain_machine *machine, struct table *table) {
    size_t team = MAX(machine->measured_teams, 1) - 1;
    table_note(table,
               "Gains are the whole program's, with that one loop threaded; memory bandwidth can "
               "cap them. Dependences are those seen with this input.");
    table_note(table,
               "A fork and join of %u threads %s %.1f us%s; each further doubling is taken to cost "
               "%.1f times as much.",
               gain_team_threads(team), machine->measured_teams ? "took" : "is assumed to take",
               machine->fork_join_ns[team] / NS_PER_US,
               machine->measured_teams ? "" : ", as two CPUs were not free to measure it",
               GAIN_COST_GROWTH);
}

static void warn_of_idle_time(const struct suitability *suitability, const struct result *result,
                              struct table *table) {
    double busy_share = (double)result_number(result, FACT_CPU_NS) / suitability->program_ns;
    if (busy_share < BUSY_SHARE)
        table_warn(
            table,
            "the program ran for only %.0f%% of its elapsed time, and the rest is taken to stay; "
            "if it waited for a CPU, the gains are too low, so survey it on a quiet machine",
            100 * busy_share);
}

static void sort_loops(struct survey *survey, const struct suitability *suitability,
                       const struct sorting *sorting, u32_vector *loops) {
    const u32_vector *ranking = &suitability->ranking;
    AUTO_FREE union cell *keys = memory_allocate(ranking->count, sizeof *keys);
    for (size_t i = 0; sorting && i < ranking->count; i++) {
        union cell cells[FIELD_COUNT];
        fill_loop(survey, suitability, ranking->items[i], cells);
        keys[i] = cells[sorting->index];
    }
    AUTO_FREE uint32_t *order = sorting ? sorting_order(sorting, keys, ranking->count) : NULL;
    for (size_t i = 0; i < ranking->count; i++)
        vector_push(loops, ranking->items[order ? order[i] : i]);
}

static void add_columns(struct table *table) {
    for (size_t i = 0; i < FIELD_COUNT; i++)
        table_add_column(table, columns[i]);
}

static void add_rows(struct survey *survey, const struct suitability *suitability,
                     struct table *table, const u32_vector *loops, size_t shown) {
    add_columns(table);
    table_begin(table, survey->whole_ns);
    for (size_t i = 0; i < MIN(shown, loops->count); i++) {
        const struct result_site *site =
            &survey->source.map.result->sites
                 .items[survey->source.loops.items[loops->items[i]].site];
        union cell cells[FIELD_COUNT];
        fill_loop(survey, suitability, loops->items[i], cells);
        struct row row = {.cells = cells, .place = report_place_of(site)};
        if (!table_add(table, &row))
            return;
    }
}

struct error *suitability_report(struct profile *profile, const struct report_request *request,
                                 struct table *table) {
    struct table full = {0};
    add_columns(&full);
    struct sorting sorting;
    TRY(sorting_init(&sorting, &full, request, TITLE_TOTAL));
    CLEANUP(survey_deinit) struct survey survey = {0};
    TRY(survey_init(&survey, profile));
    CLEANUP(suitability_deinit) struct suitability suitability = {0};
    TRY(suitability_init(&suitability, &survey, profile));
    CLEANUP(vector_deinit) u32_vector loops = {0};
    sort_loops(&survey, &suitability, request->sort_column ? &sorting : NULL, &loops);
    size_t shown = MIN(loops.count, report_limit(request, USUAL_LOOPS));
    bool is_text = table->renderer == &text_renderer;
    (is_text ? suitability_text_add_rows : add_rows)(&survey, &suitability, table, &loops, shown);
    report_warn_if_partial(table, profile);
    if (!dependences_exist(profile->result))
        table_warn(table,
                   "no loop was watched for dependences; 'sonde collect dependencies' does that");
    else if (!loops.count)
        table_warn(table, "no selected sample fell in a loop that was watched");
    else
        add_notes(&suitability.machine, table);
    if (loops.count)
        warn_of_idle_time(&suitability, profile->result, table);
    if (is_text && shown)
        write_appendix(&survey, &suitability, &loops, shown, table);
    return NULL;
}
