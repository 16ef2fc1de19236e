#include "profile/rank_spread.h"
#include "report/definitions.h"
#include "report/key_columns.h"
#include "report/measure_columns.h"

#define USUAL_ROWS 30

/* The table's columns are the keys' fields, the two CPU times, in a job their spread over the
 * ranks, from a perf.data the count of samples, and the other measures. */
struct hotspots {
    const struct profile *profile;
    struct grouping grouping;
    struct rank_spread spread;
    struct key_columns keys;
    struct measure_columns measures;
    struct sorting sorting;
    bool counts_samples;
};

static const struct column spread_columns[] = {
    {"Rank Minimum", COLUMN_TIME, COLUMN_BARE},
    {"Rank Mean", COLUMN_TIME, COLUMN_BARE},
    {"Rank Maximum", COLUMN_TIME, COLUMN_BARE},
    {"Busiest Rank", COLUMN_INTEGER, COLUMN_OPTIONAL},
};

static union cell read_spread(struct spread spread, size_t index) {
    const uint64_t numbers[COUNT_OF(spread_columns)] = {
        spread.least_ns, spread.mean_ns, spread.most_ns,
        spread.most_ns ? spread.most_rank : CELL_BLANK};
    return cell_number(numbers[index]);
}

static void add_columns(struct hotspots *hotspots, struct table *table,
                        const struct key_list *keys) {
    key_columns_add(&hotspots->keys, table, keys);
    unsigned total_flags = COLUMN_DETAIL;
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i]->column == SAMPLE_STACK)
            total_flags = 0;
    table_add_column(table, (struct column){TITLE_SELF, COLUMN_TIME, COLUMN_BAR, MATCH_SAMPLED});
    table_add_column(table,
                     (struct column){TITLE_TOTAL, COLUMN_TIME, total_flags, MATCH_SAMPLED_TOTAL});
    if (rank_spread_count(hotspots->profile, keys))
        for (size_t i = 0; i < COUNT_OF(spread_columns); i++)
            table_add_column(table, spread_columns[i]);
    hotspots->counts_samples = *result_fact(hotspots->profile->result, FACT_IMPORTED_EVENT);
    if (hotspots->counts_samples)
        table_add_column(table, (struct column){"Samples", COLUMN_INTEGER, COLUMN_EARLY});
    hotspots->measures = measure_columns_add(table, hotspots->profile, SIDE_SELF);
}

static union cell read_cell(const struct hotspots *hotspots, const struct group *group,
                            size_t index) {
    const struct measure_columns *measures = &hotspots->measures;
    if (index >= measures->first)
        return measure_columns_cell(
            measures, index,
            grouping_amounts(&hotspots->grouping, group, measure_columns_id(measures, index)));
    if (hotspots->counts_samples && index + 1 == measures->first)
        return cell_number(grouping_sample_count(&hotspots->grouping, group));
    size_t first_spread = hotspots->keys.count + 2;
    if (index >= first_spread)
        return read_spread(rank_spread_of(&hotspots->spread, group), index - first_spread);
    if (index >= hotspots->keys.count)
        return cell_number(index == hotspots->keys.count ? group->self_ns : group->total_ns);
    struct subject subject = grouping_subject(&hotspots->grouping, group);
    return hotspots->keys.fields[index]->read(hotspots->profile, &subject);
}

static int compare_groups(const void *left, const void *right, void *context) {
    const struct hotspots *hotspots = context;
    const struct group *first = left;
    const struct group *second = right;
    size_t index = hotspots->sorting.index;
    int order = sorting_compare(&hotspots->sorting, read_cell(hotspots, first, index),
                                read_cell(hotspots, second, index));
    size_t lead_total = hotspots->measures.lead + SIDE_TOTAL;
    if (!order && hotspots->profile->lead != MEASURE_CPU)
        order = COMPARE(read_cell(hotspots, second, lead_total).number,
                        read_cell(hotspots, first, lead_total).number);
    const struct measure_list *measures = &hotspots->measures.measures;
    for (size_t i = 0; !order && i < measures->count; i++) {
        uint64_t first_ns = grouping_amounts(&hotspots->grouping, first, measures->ids[i]).self_ns;
        uint64_t second_ns =
            grouping_amounts(&hotspots->grouping, second, measures->ids[i]).self_ns;
        order = COMPARE(second_ns, first_ns);
    }
    return order ? order : grouping_compare(first, second);
}

/* Sorts the first `shown` groups into place. The others are only compared with the last of the
 * best so far, and the few that beat it gather behind it for the next sort. */
static void sort_groups(struct hotspots *hotspots, size_t shown) {
    struct group *groups = hotspots->grouping.groups.items;
    size_t count = hotspots->grouping.groups.count;
    size_t held = MIN(count, 2 * shown);
    for (size_t next = held; shown;) {
        qsort_r(groups, held, sizeof(*groups), compare_groups, hotspots);
        for (held = shown; next < count && held < 2 * shown; next++) {
            struct group candidate = groups[next];
            if (compare_groups(&candidate, &groups[shown - 1], hotspots) < 0) {
                groups[next] = groups[held];
                groups[held++] = candidate;
            }
        }
        if (held == shown)
            return;
    }
}

static void add_rows(struct hotspots *hotspots, struct table *table, size_t limit) {
    size_t count = hotspots->grouping.count;
    size_t shown = MIN(count, limit);
    sort_groups(hotspots, shown);
    enum measure_id lead = hotspots->profile->lead;
    const uint64_t *wholes_ns = hotspots->grouping.wholes_ns;
    uint64_t rest_ns = wholes_ns[lead];
    for (size_t i = 0; i < shown; i++) {
        const struct group *group = &hotspots->grouping.groups.items[i];
        union cell cells[TABLE_COLUMN_LIMIT];
        for (size_t index = 0; index < table->column_count; index++)
            cells[index] = read_cell(hotspots, group, index);
        struct row row = {.cells = cells};
        if (key_list_has(&hotspots->grouping.frames.keys, KEY_FUNCTION))
            row.place.function = hotspots->profile->result->sites
                                     .items[grouping_subject(&hotspots->grouping, group).site]
                                     .function;
        if (!table_add(table, &row))
            return;
        rest_ns -= grouping_amounts(&hotspots->grouping, group, lead).self_ns;
    }
    if (shown < count)
        table_note(table, "%zu more row%s with %s (%.1f%%); --limit N shows more.", count - shown,
                   report_plural(count - shown), measure_format(lead, rest_ns).text,
                   100 * (double)rest_ns / (double)MAX(wholes_ns[measure_table[lead].whole], 1));
}

static struct grouping_part shown_part(struct hotspots *hotspots, const struct key_list *keys,
                                       size_t limit) {
    size_t index = hotspots->sorting.index, self = hotspots->keys.count;
    /* The spread and the count of samples are known only after the groups are. */
    if (index > self + SIDE_TOTAL && index < hotspots->measures.first)
        return (struct grouping_part){GROUPING_SELF_AND_TOTAL};
    const struct measure_columns *measures = &hotspots->measures;
    bool of_measure = index >= measures->first && (index - measures->first) % 2 == SIDE_SELF;
    struct grouping_part part = {
        GROUPING_SELF_AND_TOTAL,
        limit,
        .compare = compare_groups,
        .context = hotspots,
        .is_by_self = (index == self || of_measure) && !hotspots->sorting.ascending,
        .measure = of_measure ? measure_columns_id(measures, index) : MEASURE_CPU};
    /* The grouping's own order is then the same and quicker, but with loops it keeps every group.
     */
    if (part.is_by_self && measures->measures.count == 1 && !key_list_needs_loops(keys))
        part.compare = NULL;
    return part;
}

struct error *hotspots_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    struct key_list keys = {{&key_table[KEY_FUNCTION]}, 1};
    if (request->group_by)
        TRY(key_list_parse(request->group_by, &keys));
    struct hotspots hotspots = {.profile = profile};
    add_columns(&hotspots, table, &keys);
    TRY(sorting_init(&hotspots.sorting, table, request,
                     table->columns[hotspots.measures.lead].title));
    size_t limit = report_limit(request, USUAL_ROWS);
    struct grouping_part part = shown_part(&hotspots, &keys, limit);
    struct error *error = grouping_init_measures(&hotspots.grouping, profile, &keys, part,
                                                 &hotspots.measures.measures);
    if (!error && hotspots.counts_samples)
        error = grouping_count_samples(&hotspots.grouping, profile);
    if (!error)
        error = rank_spread_init(&hotspots.spread, profile, &keys, &hotspots.grouping);
    if (!error) {
        measure_columns_finish(&hotspots.measures, table, hotspots.grouping.wholes_ns,
                               &hotspots.sorting);
        report_begin_measures(table, profile, hotspots.grouping.wholes_ns);
        add_rows(&hotspots, table, limit);
    }
    rank_spread_deinit(&hotspots.spread);
    grouping_deinit(&hotspots.grouping);
    return error;
}
