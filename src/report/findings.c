#include "report/findings.h"

#include "report/roof_table.h"

#include <math.h>

#define RATE_DIGITS 3

static const struct column columns[FINDING_COUNT] = {
    [FINDING_ENTRIES] = {"Entries", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_ITERATIONS] = {"Iterations", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_TRIPS] = {"Average Trip Count", COLUMN_REAL, COLUMN_OPTIONAL},
    [FINDING_FLOP] = {"FLOP", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_SINGLE_FLOP] = {"Single FLOP", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_DOUBLE_FLOP] = {"Double FLOP", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_BYTES] = {"Bytes", COLUMN_INTEGER, COLUMN_DETAIL | COLUMN_IN_BYTES},
    [FINDING_LOADED_BYTES] = {"Loaded Bytes", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_STORED_BYTES] = {"Stored Bytes", COLUMN_INTEGER, COLUMN_DETAIL},
    [FINDING_BOUNDS] = {"Upper Bounds", COLUMN_TEXT, COLUMN_DETAIL | COLUMN_SPARSE},
    [FINDING_WHY_UNCOUNTED] = {"Why Not Counted", COLUMN_TEXT, COLUMN_DETAIL},
    [FINDING_GFLOPS] = {"GFLOPS", COLUMN_REAL, COLUMN_OPTIONAL},
    [FINDING_BOUND_BY] = {"Bound By", COLUMN_TEXT, COLUMN_OPTIONAL},
    [FINDING_DEPENDENCE] = {"Dependence", COLUMN_TEXT, COLUMN_OPTIONAL},
    [FINDING_STRIDES] = {"Strides", COLUMN_TEXT, COLUMN_OPTIONAL},
    [FINDING_GAIN] = {"Threading Gain", COLUMN_REAL, COLUMN_OPTIONAL | COLUMN_SPARSE},
};

struct column findings_column(enum finding finding) {
    return columns[finding];
}

static unsigned findings_between(enum finding first, enum finding last) {
    return (2U << last) - (1U << first);
}

struct error *findings_init(struct findings *findings, struct survey *survey,
                            struct profile *profile) {
    *findings = (struct findings){survey};
    loop_counts_init(&findings->counts, &survey->source);
    if (findings->counts.is_collected)
        findings->collected |= findings_between(FINDING_ENTRIES, FINDING_WHY_UNCOUNTED);
    if (roofline_applies(profile->result)) {
        findings->collected |= findings_between(FINDING_GFLOPS, FINDING_BOUND_BY);
        TRY(roofline_init(&findings->roofline, profile));
        for (uint32_t i = 0; i < findings->roofline.loops.count; i++)
            map_set(&findings->roofline_rows, findings->roofline.loops.items[i].id, i + 1);
    }
    if (!dependences_exist(profile->result))
        return NULL;
    findings->collected |= findings_between(FINDING_DEPENDENCE, FINDING_GAIN);
    return suitability_init(&findings->suitability, survey, profile);
}

void findings_deinit(struct findings *findings) {
    suitability_deinit(&findings->suitability);
    map_deinit(&findings->roofline_rows);
    roofline_deinit(&findings->roofline);
    loop_counts_deinit(&findings->counts);
}

void findings_add_columns(const struct findings *findings, struct table *table) {
    for (unsigned i = 0; i < FINDING_COUNT; i++) {
        struct column column = columns[i];
        if (i == FINDING_TRIPS && table->renderer == &text_renderer)
            column.title = "Trips";
        if (findings->collected >> i & 1)
            table_add_column(table, column);
    }
}

static void fill_blanks(union cell *cells, enum finding end) {
    for (unsigned i = 0; i < end; i++)
        cells[i] = column_is_number(&columns[i]) ? cell_number(CELL_BLANK) : cell_text("");
}

static const char *bounds_of(const struct work_count *work) {
    if (work->flop_is_bound)
        return work->bytes_are_bound ? "FLOP; Bytes" : "FLOP";
    return work->bytes_are_bound ? "Bytes" : "";
}

void findings_fill_counts(const struct loop_count *count, union cell *cells) {
    fill_blanks(cells, FINDING_GFLOPS);
    cells[FINDING_WHY_UNCOUNTED] = cell_text(count->reason ? count->reason : "");
    if (!count->is_counted)
        return;
    cells[FINDING_ENTRIES] = cell_number(count->entries);
    if (count->has_iterations)
        cells[FINDING_ITERATIONS] = cell_number(count->iterations);
    if (count->has_iterations && count->entries) {
        double trips = (double)count->iterations / (double)count->entries;
        cells[FINDING_TRIPS] = cell_number(real_to_bits(round(100 * trips) / 100));
    }
    cells[FINDING_FLOP] = cell_number(work_count_flop(&count->self));
    cells[FINDING_SINGLE_FLOP] = cell_number(count->self.single_flop);
    cells[FINDING_DOUBLE_FLOP] = cell_number(count->self.double_flop);
    cells[FINDING_BYTES] = cell_number(work_count_bytes(&count->self));
    cells[FINDING_LOADED_BYTES] = cell_number(count->self.loaded_bytes);
    cells[FINDING_STORED_BYTES] = cell_number(count->self.stored_bytes);
    cells[FINDING_BOUNDS] = cell_text(bounds_of(&count->self));
}

static void fill_verdicts(struct findings *findings, uint32_t loop, union cell *cells) {
    uint32_t row = map_get(&findings->roofline_rows, loop);
    if (row) {
        const struct roofline_loop *placed = &findings->roofline.loops.items[row - 1];
        cells[FINDING_GFLOPS] = roof_table_figure(placed->flop_per_s / GIGA, RATE_DIGITS);
        cells[FINDING_BOUND_BY] = cell_text(placed->bound.name ? placed->bound.name : "");
    }
    if (!(findings->collected >> FINDING_DEPENDENCE & 1))
        return;
    const struct suitability *suitability = &findings->suitability;
    const struct loop_dependences *seen = &suitability->dependences.loops.items[loop];
    cells[FINDING_DEPENDENCE] = cell_text(dependences_verdict_name(seen->verdict));
    cells[FINDING_STRIDES] = cell_text(dependences_strides_text(seen, &findings->survey->arena));
    cells[FINDING_GAIN] =
        cell_number(suitability_gain_bits(&suitability->loops[loop], suitability->team));
}

void findings_fill(struct findings *findings, uint32_t loop, uint32_t version, union cell *cells) {
    union cell all[FINDING_COUNT];
    fill_blanks(all, FINDING_COUNT);
    findings_fill_counts(
        version ? &findings->counts.versions[version] : &findings->counts.loops[loop], all);
    if (!version)
        fill_verdicts(findings, loop, all);
    for (unsigned i = 0; i < FINDING_COUNT; i++)
        if (findings->collected >> i & 1)
            *cells++ = all[i];
}
