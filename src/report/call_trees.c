/* The top-down and callstacks reports. Programs get every node, streamed. People get the branches
 * above the lowest threshold at which they fit the row limit, with long unbranched runs folded. */
#include "base/order.h"
#include "profile/bottom_up.h"
#include "profile/loop_frames.h"
#include "report/call_table.h"
#include "report/definitions.h"
#include "report/terminal.h"

#define USUAL_ROWS 60
/* No branch is considered that is this many times smaller than an even share of the row limit. */
#define THRESHOLD_RANGE 8

struct direction {
    void (*walk)(const struct call_tree *tree, const struct call_walk *walk);
    enum call_column main_time;
    size_t run_head, run_tail; /* the rows kept at each end of a folded run */
    const char *folded_noun;
    unsigned root_factor; /* on the threshold of a root, to leave room for what is under it */
};

struct tree_report {
    struct call_table calls; /* first, for the walk's comparison */
    const struct direction *direction;
    size_t limit;
    uint64_t whole_ns, largest_root_ns;
    VECTOR(struct call_row) candidates;
    VECTOR(const struct call_row *) shown; /* the candidates above the current threshold */
};

static bool add_row(struct tree_report *report, const struct call_row *row, uint32_t depth) {
    struct table *table = report->calls.table;
    union cell cells[TABLE_COLUMN_LIMIT];
    call_table_fill(&report->calls, row, cells);
    bool stressed = report->calls.main_time == CALL_COLUMN_SELF
                        ? depth == 0
                        : row->self_ns >= report->whole_ns / 20;
    uint32_t function = loop_frames_loop(report->calls.profile, row->function) ? 0 : row->function;
    return table_add(table, &(struct row){stressed ? ROW_STRESSED : ROW_PLAIN, depth, cells,
                                          .place.function = function}) &&
           table->row_count < report->limit;
}

static bool stream_row(const struct call_row *row, void *context) {
    return add_row(context, row, row->depth);
}

static bool keep_candidate(const struct call_row *row, void *context) {
    vector_push(&((struct tree_report *)context)->candidates, *row);
    return true;
}

static uint64_t root_threshold(const struct tree_report *report, uint64_t least_ns) {
    return MIN(least_ns * report->direction->root_factor, report->largest_root_ns);
}

/* A child never has more time than its parent, so what is left is a tree. */
static void apply_threshold(struct tree_report *report, uint64_t least_ns) {
    report->shown.count = 0;
    bool root_is_shown = false;
    VECTOR_FOR_EACH (row, &report->candidates) {
        uint64_t time_ns = call_table_main_ns(&report->calls, row);
        if (row->depth == 0)
            root_is_shown = time_ns >= root_threshold(report, least_ns);
        if (root_is_shown && time_ns >= least_ns)
            vector_push(&report->shown, row);
    }
}

/* By shown row: whether it merely passes the time on to its one shown child. */
static bool *find_passers(const struct tree_report *report, uint64_t least_ns) {
    bool *passes = memory_allocate(report->shown.count, sizeof(bool));
    CLEANUP(vector_deinit) u32_vector children = {0}; /* by depth, counted from the end */
    for (size_t i = report->shown.count; i--;) {
        const struct call_row *row = report->shown.items[i];
        vector_resize(&children, row->depth + 2);
        bool works = report->calls.main_time == CALL_COLUMN_TOTAL && row->self_ns >= least_ns;
        passes[i] = children.items[row->depth + 1] == 1 && !works;
        children.items[row->depth + 1] = 0;
        children.items[row->depth]++;
    }
    return passes;
}

/* Returns the number of lines, and adds them to the table if `emit`. */
static size_t lay_out(struct tree_report *report, uint64_t least_ns, bool emit) {
    const struct direction *direction = report->direction;
    struct table *table = report->calls.table;
    apply_threshold(report, least_ns);
    AUTO_FREE bool *passes = find_passers(report, least_ns);
    CLEANUP(vector_deinit) u32_vector child_depths = {0}; /* true depth to the depth as shown */
    size_t lines = 0;
    size_t run_start = 0;
    size_t run_end = 0;
    for (size_t i = 0; i < report->shown.count; i++, lines++) {
        if (i >= run_end)
            for (run_start = run_end = i; run_end < report->shown.count && passes[run_end];)
                run_end++;
        vector_resize(&child_depths, report->shown.items[i]->depth + 1);
        uint32_t depth = *vector_last(&child_depths);
        if (i == run_start + direction->run_head && run_end > i + direction->run_tail + 2) {
            size_t folded = run_end - direction->run_tail - i;
            if (emit)
                table_remark(table, depth, "%s %zu more %s",
                             terminal_glyphs(&table->style)->ellipsis, folded,
                             direction->folded_noun);
            i += folded - 1;
        } else if (emit && !add_row(report, report->shown.items[i], depth)) {
            if (i + 1 < report->shown.count)
                table_note(table, "The tree goes on for %zu more rows.",
                           report->shown.count - i - 1);
            break;
        }
        vector_resize(&child_depths, report->shown.items[i]->depth + 2);
        *vector_last(&child_depths) = depth + 1;
    }
    return lines;
}

/* Gives the range of thresholds that are worth trying, from the times of the roots. */
static void bound_threshold(const struct tree_report *report, const struct call_tree *tree,
                            uint64_t *low_ns, uint64_t *high_ns) {
    AUTO_FREE uint64_t *roots_ns = memory_allocate(tree->function_count, sizeof(uint64_t));
    for (size_t id = 1; id < tree->nodes.count; id++) {
        const struct call_node *node = &tree->nodes.items[id];
        if (report->calls.main_time == CALL_COLUMN_SELF)
            roots_ns[node->function] += node->self_ns;
        else if (!tree->links.items[id].parent)
            roots_ns[node->function] = node->total_ns;
    }
    qsort(roots_ns, tree->function_count, sizeof(uint64_t), order_u64_falling);
    *high_ns = roots_ns[0];
    *low_ns = MAX(roots_ns[0] / THRESHOLD_RANGE / report->limit, 1);
    if (report->limit < tree->function_count)
        *low_ns = MAX(*low_ns, roots_ns[report->limit] / report->direction->root_factor);
}

static void note_pruning(const struct tree_report *report, const struct call_tree *tree,
                         uint64_t least_ns) {
    struct table *table = report->calls.table;
    bool pruned = report->shown.count < report->candidates.count;
    VECTOR_FOR_EACH (node, &tree->nodes) {
        struct call_row row = {.self_ns = node->self_ns, .total_ns = node->total_ns};
        pruned |= node->self_ns && call_table_main_ns(&report->calls, &row) < least_ns;
    }
    if (!pruned)
        return;
    double percent = 100 / (double)tree->whole_ns;
    if (report->direction->root_factor > 1)
        table_note(table, "Functions under %.2f%% and callers under %.2f%% are left out.",
                   percent * (double)root_threshold(report, least_ns), percent * (double)least_ns);
    else
        table_note(table, "Branches under %.2f%% are left out.", percent * (double)least_ns);
    table_note(table, "--limit N shows more rows, and --filter within=NAME one part of the tree.");
}

static void add_pruned(struct tree_report *report, const struct call_tree *tree) {
    uint64_t low_ns = 0;
    uint64_t high_ns = 0;
    bound_threshold(report, tree, &low_ns, &high_ns);
    report->largest_root_ns = high_ns;
    report->direction->walk(
        tree, &(struct call_walk){low_ns, call_table_compare, keep_candidate, report});
    while (low_ns < high_ns) {
        uint64_t middle_ns = low_ns + (high_ns - low_ns) / 2;
        if (lay_out(report, middle_ns, false) <= report->limit)
            high_ns = middle_ns;
        else
            low_ns = middle_ns + 1;
    }
    lay_out(report, low_ns, true);

    note_pruning(report, tree, low_ns);
    vector_deinit(&report->candidates);
    vector_deinit(&report->shown);
}

static struct error *report_tree(struct profile *profile, const struct report_request *request,
                                 struct table *table, const struct direction *direction) {
    struct tree_report report = {.direction = direction,
                                 .limit = report_limit(request, USUAL_ROWS)};
    TRY(call_table_init(&report.calls, table, profile, request, direction->main_time));
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(call_table_begin(&report.calls, &tree, profile));
    report.whole_ns = tree.whole_ns;
    if (table->for_people && report.limit != REPORT_ALL_ROWS)
        add_pruned(&report, &tree);
    else
        direction->walk(&tree, &(struct call_walk){0, call_table_compare, stream_row, &report});
    return NULL;
}

struct error *top_down_report(struct profile *profile, const struct report_request *request,
                              struct table *table) {
    static const struct direction down = {call_tree_walk, CALL_COLUMN_TOTAL, 5, 4, "calls", 1};
    TRY(loop_frames_enable(profile));
    return report_tree(profile, request, table, &down);
}

struct error *callstacks_report(struct profile *profile, const struct report_request *request,
                                struct table *table) {
    static const struct direction up = {bottom_up_walk, CALL_COLUMN_SELF, 4, 0, "callers", 4};
    return report_tree(profile, request, table, &up);
}
