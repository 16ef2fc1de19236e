/* The survey for people. Its table is narrow: a version's type stands in place of its name. */
#include "base/clock.h"
#include "base/text.h"
#include "report/definitions.h"
#include "report/shorten.h"
#include "report/survey_table.h"

#include <string.h>

#define NAME_OPENING "[loop in "
#define BESIDE_NAME_WIDTH 56 /* of the other columns that matter */
#define LEAST_FUNCTION_WIDTH 12
#define TIMES_LABEL_WIDTH 34
#define EXPLAINED_LOOP_LIMIT 5
#define EXPLAINED_SHARE 0.01

enum {
    OWN_COLUMNS = 6
};

void survey_text_add_columns(struct table *table, const struct findings *findings) {
    table_add_column(table, (struct column){SURVEY_TITLE_SELF, COLUMN_TIME, COLUMN_BAR});
    table_add_column(table, (struct column){TITLE_TOTAL, COLUMN_TIME, COLUMN_BARE});
    table_add_column(table, (struct column){"ID", COLUMN_INTEGER});
    table_add_column(table, (struct column){"Loop", COLUMN_CODE, COLUMN_TREE});
    table_add_column(table, (struct column){"Type", COLUMN_TEXT});
    table_add_column(table,
                     (struct column){"Traits", COLUMN_TEXT, COLUMN_OPTIONAL | COLUMN_SPARSE});
    if (findings)
        findings_add_columns(findings, table);
}

/* Keeps the place, and what fits of the function, from "[loop in FUNCTION at PLACE]". */
static const char *shorten_name(struct survey *survey, const struct report_style *style,
                                const char *name, size_t width) {
    CLEANUP(buffer_deinit) struct buffer whole = {0}, shortened = {0};
    text_append_printable(&whole, name);
    char *function = buffer_text(&whole), *place = NULL;
    for (char *at = function; (at = strstr(at, " at ")); at++)
        place = at;
    if (!place || !text_starts_with(function, NAME_OPENING))
        return name;
    function[whole.size - 1] = '\0';
    size_t room = width - MIN(width, terminal_width(place));
    *place = '\0';
    shorten_append(&shortened, function + strlen(NAME_OPENING), COLUMN_FUNCTION,
                   MAX(room, LEAST_FUNCTION_WIDTH), terminal_glyphs(style)->ellipsis);
    return arena_format(&survey->arena, "%s %s", buffer_text(&shortened), place + 1);
}

/* Such as "AVX2, 4 x Float64". */
static const char *describe_vectors(struct survey *survey, uint32_t version) {
    const struct loop_traits *traits = &survey->source.versions.items[version].traits;
    const char *types = survey_element_types(survey, version);
    if (!survey_is_vector_kind(survey->versions[version].kind) || traits->is_doubtful)
        return "";
    if (!*types || strchr(types, ';') || !traits->lanes)
        return arena_format(&survey->arena, "%s, %u bits", vector_isa_name(traits->isa),
                            traits->vector_bits);
    return arena_format(&survey->arena, "%s, %u x %s", vector_isa_name(traits->isa), traits->lanes,
                        types);
}

static const char *describe_traits(struct survey *survey, uint32_t version) {
    const char *transformations = survey_transformations(survey, version);
    const char *traits = survey_costly_traits(survey, version);
    return arena_format(&survey->arena, "%s%s%s", transformations,
                        *transformations && *traits ? "; " : "", traits);
}

static const char *describe_type(struct survey *survey, uint32_t id, bool has_children) {
    const struct survey_loop *loop = &survey->loops[id];
    if (loop->verdict == VERDICT_VECTOR_IDLE)
        return "Scalar, vector idle";
    if (loop->verdict != VERDICT_VECTORIZED || has_children)
        return survey_loop_type(survey, id);
    return arena_format(
        &survey->arena, "Vectorized, %s",
        vector_isa_name(survey->source.versions.items[loop->leading_version].traits.isa));
}

/* Of the versions without time, the first body stands for all. */
static void add_versions(struct findings *findings, struct table *table, uint32_t loop) {
    struct survey *survey = findings->survey;
    const struct source_loop *source = &survey->source.loops.items[loop];
    for (uint32_t i = 0, id = source->first_version; i < source->version_count; i++, id++) {
        struct amounts time = survey->versions[id].time;
        if (!time.total_ns && (i || survey->loops[loop].vector_ns))
            continue;
        union cell cells[OWN_COLUMNS + FINDING_COUNT] = {cell_number(time.self_ns),
                                                         cell_number(time.total_ns),
                                                         cell_number(CELL_BLANK),
                                                         cell_text(survey_version_type(survey, id)),
                                                         cell_text(describe_vectors(survey, id)),
                                                         cell_text(describe_traits(survey, id))};
        findings_fill(findings, loop, id, cells + OWN_COLUMNS);
        table_add(table, &(struct row){.depth = 1, .cells = cells});
    }
}

void survey_text_add_rows(struct survey *survey, struct findings *findings, struct table *table,
                          const u32_vector *loops, size_t shown) {
    size_t room = table->style.width - MIN(table->style.width, BESIDE_NAME_WIDTH);
    bool is_tight = false, has_doubts = false;
    for (size_t i = 0; table->style.width && i < shown; i++)
        is_tight |= terminal_width(survey->source.loops.items[loops->items[i]].name) > room;
    uint64_t rest_ns = survey->vectorized_ns + survey->scalar_ns + survey->doubtful_ns;
    for (size_t i = 0; i < shown; i++) {
        uint32_t id = loops->items[i];
        const struct survey_loop *loop = &survey->loops[id];
        const char *name = survey->source.loops.items[id].name;
        bool has_children = findings && survey_shows_versions(survey, id);
        union cell cells[OWN_COLUMNS + FINDING_COUNT] = {
            cell_number(loop->time.self_ns),
            cell_number(loop->time.total_ns),
            cell_number(loop->number),
            cell_text(is_tight ? shorten_name(survey, &table->style, name, room) : name),
            cell_text(describe_type(survey, id, has_children)),
            cell_text(has_children ? "" : describe_traits(survey, loop->leading_version))};
        if (findings)
            findings_fill(findings, id, 0, cells + OWN_COLUMNS);
        table_add(table, &(struct row){.cells = cells});
        if (has_children)
            add_versions(findings, table, id);
        rest_ns -= loop->time.self_ns;
        has_doubts |= loop->verdict == VERDICT_DOUBTFUL;
    }
    if (has_doubts)
        table_note(table, "[Unclear Code] gets no verdict: it has several entries, unknown jumps "
                          "or undecodable bytes.");
    if (loops->count > shown)
        table_remark(table, 0, "and %zu more with %.1f%%", loops->count - shown,
                     100 * survey_share(survey, rest_ns));
}

static void add_time(const struct survey *survey, struct sheet *sheet, const char *label,
                     uint64_t time_ns) {
    buffer_format(&sheet->text, "%-*s %8.3f s %5.1f%%\n", TIMES_LABEL_WIDTH, label,
                  (double)time_ns / NS_PER_S, 100 * survey_share(survey, time_ns));
}

void survey_text_add_times(const struct survey *survey, struct sheet *sheet) {
    AUTO_FREE char *vectorized =
        memory_format("Time in %u Vectorized Loop%s", survey->vectorized_count,
                      report_plural(survey->vectorized_count));
    AUTO_FREE char *scalar = memory_format("Time in %u Scalar Loop%s", survey->scalar_count,
                                           report_plural(survey->scalar_count));
    add_time(survey, sheet, vectorized, survey->vectorized_ns);
    add_time(survey, sheet, scalar, survey->scalar_ns);
    const struct {
        const char *label;
        uint64_t time_ns;
    } others[] = {
        {"Time in loops of unclear code", survey->doubtful_ns},
        {"Time outside loops", survey->outside_ns},
        {"Time in code that was not saved", survey->unsaved_ns},
        {"Time in code that is not x86", survey->foreign_ns},
        {"Other time: kernel, JIT, not seen", survey->codeless_ns},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].time_ns)
            add_time(survey, sheet, others[i].label, others[i].time_ns);
}

static void add_labelled(struct sheet *sheet, const char *label, const char *text) {
    enum {
        INDENT = 10
    };
    terminal_repeat(&sheet->text, " ", SHEET_ITEM_INDENT);
    terminal_append(&sheet->text, sheet->style, INK_DIM, label);
    terminal_repeat(&sheet->text, " ", INDENT - SHEET_ITEM_INDENT - strlen(label));
    terminal_append_wrapped(&sheet->text, sheet->style, INK_PLAIN, INDENT,
                            sheet_printable(sheet, text));
}

static void add_reason(struct survey *survey, struct sheet *sheet, uint32_t id) {
    const struct survey_loop *loop = &survey->loops[id];
    const char *name = survey->source.loops.items[id].name;
    size_t width = sheet->style->width;
    if (width && terminal_width(name) > width)
        name = shorten_name(survey, sheet->style, name, width);
    bool has_callees = survey_share(survey, loop->nearest_ns - loop->time.self_ns) >= 0.005;
    AUTO_FREE char *heading = memory_format("%s, ID %u, %.1f%%%s", name, loop->number,
                                            100 * survey_share(survey, loop->nearest_ns),
                                            has_callees ? " with its calls" : "");
    sheet_add_item(sheet, INK_PLAIN, terminal_glyphs(sheet->style)->bullet, heading);
    struct survey_reason why = survey_explain(survey, id);
    AUTO_FREE char *reason = memory_format("%s (%s)", why.reason.text,
                                           why.is_inferred ? "inferred" : "the compiler's record");
    add_labelled(sheet, "Why", reason);
    if (*why.reason.remedy)
        add_labelled(sheet, "Remedy", why.reason.remedy);
}

void survey_text_add_reasons(struct survey *survey, struct sheet *sheet) {
    CLEANUP(vector_deinit) u32_vector loops = {0};
    survey_list_scalar(survey, EXPLAINED_SHARE, &loops);
    if (loops.count)
        sheet_add_heading(sheet, "Why the hottest scalar loops are not vectorized");
    for (size_t i = 0; i < MIN(loops.count, EXPLAINED_LOOP_LIMIT); i++)
        add_reason(survey, sheet, loops.items[i]);
    if (loops.count > EXPLAINED_LOOP_LIMIT)
        terminal_append_wrapped(&sheet->text, sheet->style, INK_DIM, 0,
                                "--format csv gives the reasons of all loops.");
}
