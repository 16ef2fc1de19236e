#include "view/html.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/text.h"
#include "view/assets.h"
#include "view/query.h"
#include "view/view.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/random.h>

#define DEFAULT_ROWS 1000

/* The tables that every page has, as far as the result has them. The first is the default. */
static const struct usual_table {
    const char *report, *group_by;
} usual_tables[] = {
    {.report = "hotspots"},
    {.report = "hotspots", .group_by = "module"},
    {.report = "hotspots", .group_by = "thread"},
    {.report = "roofline"},
    {.report = "roofs"},
    {.report = "calls"},
    {.report = "waits"},
    {.report = "blocked"},
    {.report = "tasks"},
    {.report = "frames"},
    {.report = "openmp"},
    {.report = "counters"},
    {.report = "hw-events"},
    {.report = "data-objects"},
    {.report = "allocations"},
    {.report = "io"},
};

/* The Snapshot of web/src/api/types.ts, while it is being made. */
struct snapshot {
    const struct result *result;
    const struct result *baseline; /* or NULL */
    struct arena texts;
    view_parameters parameters; /* those of the selection, between queries */
    json_t *catalog;
    struct buffer json;
};

static void snapshot_deinit(struct snapshot *snapshot) {
    arena_deinit(&snapshot->texts);
    vector_deinit(&snapshot->parameters);
    json_decref(snapshot->catalog);
    buffer_deinit(&snapshot->json);
}

static void add_parameter(struct snapshot *snapshot, const char *name, const char *value) {
    if (value)
        vector_push(&snapshot->parameters, ((struct view_parameter){name, value}));
}

static const char *seconds_text(struct arena *texts, uint64_t time_ns) {
    char *text = arena_format(texts, "%" PRIu64 ".%09" PRIu64, (uint64_t)(time_ns / NS_PER_S),
                              (uint64_t)(time_ns % NS_PER_S));
    char *end = text + strlen(text);
    while (end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
    return text;
}

static void add_selection(struct snapshot *snapshot, const struct selection *selection) {
    struct arena *texts = &snapshot->texts;
    for (size_t i = 0; i < selection->filters.count; i++)
        add_parameter(snapshot, "filter", selection->filters.items[i]);
    if (selection->from_ns || selection->to_ns)
        add_parameter(snapshot, "time-filter",
                      arena_format(texts, "%s:%s", seconds_text(texts, selection->from_ns),
                                   selection->to_ns ? seconds_text(texts, selection->to_ns) : ""));
    add_parameter(snapshot, "inline-mode", selection->fold_inlined ? "off" : NULL);
    add_parameter(snapshot, "measure", selection->measure);
    add_parameter(snapshot, "loop-mode",
                  selection->loop_mode ? query_loop_modes[selection->loop_mode] : NULL);

    buffer_append_text(&snapshot->json, "\"selection\":[");
    for (size_t i = 0; i < snapshot->parameters.count; i++) {
        struct view_parameter option = snapshot->parameters.items[i];
        buffer_append_text(&snapshot->json, i ? "," : "");
        text_append_json(&snapshot->json,
                         arena_format(texts, "--%s %s", option.name, option.value));
    }
    buffer_append_text(&snapshot->json, "]");
}

/* Adds the view's answer as the member `key`. */
static struct error *add_view(struct snapshot *snapshot, const char *key, const char *view) {
    CLEANUP(buffer_deinit) struct buffer answer = {0};
    TRY(view_run_against(snapshot->baseline, snapshot->result, view, &snapshot->parameters,
                         &answer));
    buffer_format(&snapshot->json, ",\"%s\":%s", key, buffer_text(&answer));
    if (!strcmp(view, "catalog"))
        snapshot->catalog = json_loads(buffer_text(&answer), 0, NULL);
    return NULL;
}

static bool has_report(const struct snapshot *snapshot, const char *name) {
    const json_t *reports = json_object_get(snapshot->catalog, "reports");
    for (size_t i = 0; i < json_array_size(reports); i++)
        if (!strcmp(json_string_value(json_object_get(json_array_get(reports, i), "name")), name))
            return true;
    return false;
}

/* Some reports take no filter. Unless one was asked for, its table just says so. */
static struct error *add_refusal(struct snapshot *snapshot, struct error *error) {
    if (!error || error->kind != ERROR_USAGE)
        return error;
    buffer_append_text(&snapshot->json,
                       ",\"table\":{\"columns\":[],\"rows\":[],\"has_more\":false,\"notes\":[");
    text_append_json(&snapshot->json, error->message);
    buffer_append_text(&snapshot->json, "]}");
    error_destroy(error);
    return NULL;
}

static struct error *add_table(struct snapshot *snapshot, const struct report_request *table,
                               size_t limit, bool optional) {
    buffer_format(&snapshot->json, "{\"report\":\"%s\",\"group_by\":", table->report);
    if (table->group_by)
        text_append_json(&snapshot->json, table->group_by);
    else
        buffer_append_text(&snapshot->json, "null");

    size_t selection_count = snapshot->parameters.count;
    add_parameter(snapshot, "report", table->report);
    add_parameter(snapshot, "group-by", table->group_by);
    add_parameter(snapshot, table->sort_ascending ? "sort-asc" : "sort-desc", table->sort_column);
    add_parameter(snapshot, "source-object", table->source_object);
    add_parameter(snapshot, "limit", arena_format(&snapshot->texts, "%zu", limit));
    struct error *error = add_view(snapshot, "table", snapshot->baseline ? "compare" : "report");
    TRY(optional ? add_refusal(snapshot, error) : error);
    snapshot->parameters.count = selection_count;
    buffer_append_text(&snapshot->json, "}");
    return NULL;
}

static bool same_table(const struct report_request *one, const struct report_request *other) {
    return !strcmp(one->report, other->report) &&
           !strcmp(one->group_by ? one->group_by : "", other->group_by ? other->group_by : "");
}

/* No answer has more rows than bytes. */
static size_t row_limit(const struct report_request *request) {
    return request->limit ? MIN(request->limit, VIEW_SIZE_LIMIT) : DEFAULT_ROWS;
}

static struct error *add_tables(struct snapshot *snapshot, const struct report_request *request) {
    size_t limit = row_limit(request);
    bool asked = request->report && strcmp(request->report, "summary") != 0;
    struct report_request first =
        asked ? *request : (struct report_request){.report = usual_tables[0].report};
    buffer_append_text(&snapshot->json, ",\"tables\":[");
    TRY(add_table(snapshot, &first, limit, false));
    for (size_t i = 0; i < COUNT_OF(usual_tables); i++) {
        struct report_request table = {.report = usual_tables[i].report,
                                       .group_by = usual_tables[i].group_by};
        if (same_table(&table, &first) || !has_report(snapshot, table.report))
            continue;
        buffer_append_text(&snapshot->json, ",");
        TRY(add_table(snapshot, &table, limit, true));
    }
    buffer_format(&snapshot->json, "],\"asked\":%s", asked ? "true" : "false");
    return NULL;
}

/* Only a '<' can end a script element or start a comment in it, and JSON has it only in strings. */
static void write_data(struct span json, FILE *out) {
    const uint8_t *bytes = json.bytes;
    for (size_t i = 0; i < json.size; i++) {
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(bytes[i], out);
    }
}

static void write_asset(const char *element, const char *nonce, const char *name, FILE *out) {
    struct span content = asset_find(name).content;
    fprintf(out, "<%s nonce=\"%s\">", element, nonce);
    fwrite(content.bytes, 1, content.size, out);
    fprintf(out, "</%s>\n", element);
}

/* The policy lets only the two elements that have the nonce take effect, and nothing load. */
static void write_page(struct span json, const char *nonce, FILE *out) {
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'nonce-%s'; style-src 'nonce-%s'; base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>Sonde report</title>\n",
            nonce, nonce);
    write_asset("style", nonce, "report.css", out);
    fputs("</head>\n<body>\n<noscript>This report needs JavaScript.</noscript>\n"
          "<div id=\"root\"></div>\n<script id=\"data\" type=\"application/json\">",
          out);
    write_data(json, out);
    fputs("</script>\n", out);
    write_asset("script", nonce, "report.js", out);
    fputs("</body>\n</html>\n", out);
}

static struct error *finish(struct snapshot *snapshot, FILE *out) {
    buffer_append_text(&snapshot->json, "}");
    uint8_t random[16];
    if (getrandom(random, sizeof(random), 0) != sizeof(random))
        return error_failure("cannot get random bytes for the page's policy: %s", strerror(errno));
    CLEANUP(buffer_deinit) struct buffer nonce = {0};
    text_append_hex(&nonce, (struct span){random, sizeof(random)});
    write_page(buffer_span(&snapshot->json), buffer_text(&nonce), out);
    return NULL;
}

struct error *html_check(const struct report_request *request) {
    TRY(report_check(request));
    if (!asset_find("report.js").name)
        return error_failure("cannot write HTML: " ASSETS_MISSING);
    return NULL;
}

struct error *html_write(const struct result *result, const struct report_request *request,
                         FILE *out) {
    TRY(html_check(request));
    CLEANUP(snapshot_deinit) struct snapshot snapshot = {.result = result};
    buffer_append_text(&snapshot.json, "{");
    add_selection(&snapshot, &request->selection);
    TRY(add_view(&snapshot, "summary", "summary"));
    TRY(add_view(&snapshot, "catalog", "catalog"));
    TRY(add_view(&snapshot, "flame", "flame"));
    TRY(add_view(&snapshot, "footprint", "footprint"));
    if (has_report(&snapshot, "roofline"))
        TRY(add_view(&snapshot, "roofline", "roofline"));
    TRY(add_tables(&snapshot, request));
    return finish(&snapshot, out);
}

struct error *html_write_comparison(const struct result *const results[2],
                                    const struct report_request *request, FILE *out) {
    TRY(html_check(request));
    CLEANUP(snapshot_deinit) struct snapshot snapshot = {results[1], results[0]};
    buffer_append_text(&snapshot.json, "{\"compared\":[");
    text_append_json(&snapshot.json, results[0]->directory);
    buffer_append_text(&snapshot.json, ",");
    text_append_json(&snapshot.json, results[1]->directory);
    buffer_append_text(&snapshot.json, "],");
    add_selection(&snapshot, &request->selection);
    TRY(add_view(&snapshot, "flame", "compare-flame"));
    bool asked = request->report && strcmp(request->report, "summary") != 0;
    struct report_request hotspots = {.report = usual_tables[0].report};
    buffer_append_text(&snapshot.json, ",\"tables\":[");
    TRY(add_table(&snapshot, &(struct report_request){.report = "summary"}, DEFAULT_ROWS, true));
    buffer_append_text(&snapshot.json, ",");
    TRY(add_table(&snapshot, asked ? request : &hotspots, row_limit(request), false));
    buffer_format(&snapshot.json, "],\"asked\":%s", asked ? "true" : "false");
    return finish(&snapshot, out);
}
