#include "report/gprof_style.h"

#include "analysis/call_counts.h"
#include "analysis/gprof_result.h"
#include "base/notice.h"
#include "base/text.h"
#include "report/gprof_style_parts.h"

#include <string.h>

static const char flat_legend[] =
    "\n"
    " % time        The function's share of all self time.\n"
    " cumulative    The self seconds of this row and all above it.\n"
    " self seconds  Time in the function's own code.\n"
    " calls         Calls from other functions; blank if none were counted.\n"
    " self/call     Self time divided by the calls, in the unit of the heading.\n"
    " total/call    Likewise, with the time of all that it calls.\n";

static const char graph_legend[] =
    "\n"
    " Each entry is about the function on the line that starts with its [index].\n"
    " Its callers stand above that line, and its callees below.\n"
    "\n"
    " % time         Self and children, as a share of all time.\n"
    " self           Time in the function's own code. On a caller's or callee's\n"
    "                line: the part of the called function's that is due to the call.\n"
    " children       Likewise, of the time in all that the called function calls.\n"
    " called  N+R    N calls from other functions, and R from itself.\n"
    "         N/M    N of the called function's M calls came this way.\n"
    "         0/0    Samples saw this call, and nothing counted it.\n"
    "         N      Recursive calls, along which no time is handed on.\n"
    " <spontaneous>  No caller is known.\n"
    " <cycle K>      Functions that call each other in a circle. To its callers, a\n"
    "                cycle is one function. Its own entry lists the members, with\n"
    "                N calls from outside and R among them.\n";

static const char estimated_note[] =
    "Times by caller, children and totals are estimated: gmon.out has no stacks, so\n"
    "every call of a function is taken to cost the same. 'sonde collect calls'\n"
    "measures them.\n";
static const char measured_note[] =
    "Times by caller, children and totals are measured, from sampled stacks.\n";

const char *gprof_page_printable(struct gprof_page *page, const char *name) {
    page->name.size = 0;
    text_append_printable(&page->name, name);
    return buffer_text(&page->name);
}

void gprof_page_sort(const struct gprof_page *page, u32_vector *ids,
                     int (*compare)(const void *, const void *, void *)) {
    if (ids->count)
        qsort_r(ids->items, ids->count, sizeof *ids->items, compare, (void *)page->graph);
}

/* Readers take a form feed as the end of a table, and all between a graph's header and that as its
 * entries. So the graph's note precedes its header, and its legend follows the form feed. */
void gprof_style_write(const struct gprof_graph *graph, const struct gprof_style *style,
                       FILE *out) {
    struct gprof_page page = {graph, style, out};
    const char *note = graph->is_measured ? measured_note : estimated_note;
    if (style->has_flat) {
        gprof_page_write_flat(&page);
        if (!style->is_brief)
            fprintf(out, "%s\n%s", flat_legend, note);
    }
    if (style->has_graph) {
        fprintf(out, "%s\t\t\tCall graph\n\n%s", style->has_flat ? "\f\n" : "", note);
        gprof_page_write_entries(&page);
        fputs("\f\n", out);
        if (!style->is_brief)
            fprintf(out, "%s\f\n", graph_legend);
        gprof_page_write_index(&page);
    }
    buffer_deinit(&page.name);
}

struct error *gprof_style_check(const struct report_request *request) {
    if (!request->report || strcmp(request->report, "calls") != 0)
        return error_usage(
            "--gprof-style is for the calls report; write 'sonde report calls --gprof-style'");
    if (request->format != REPORT_TEXT || request->sort_column || request->group_by ||
        (request->limit && request->limit != REPORT_ALL_ROWS))
        return error_usage("--gprof-style has one layout and order, as text with all rows; leave "
                           "out --format, --limit, --group-by and sorting, or --gprof-style");
    return NULL;
}

struct error *gprof_style_report(const struct result *result, const struct report_request *request,
                                 FILE *out) {
    CLEANUP(gprof_graph_deinit) struct gprof_graph graph;
    gprof_graph_init(&graph);
    TRY(gprof_result_fill(&graph, result, &request->selection));
    if (!call_counts_exist(result))
        notice("warning: this result has no counts of calls; build with -pg, and run "
               "'sonde collect calls'");
    if (!result_number(result, FACT_ENDED_CLEANLY))
        notice("warning: this result covers only part of the run; its summary says why");
    gprof_style_write(&graph, &(struct gprof_style){.has_flat = true, .has_graph = true}, out);
    return NULL;
}
