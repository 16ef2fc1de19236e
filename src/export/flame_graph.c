/* Each frame is a nested <svg>, which cuts its label to size, and all widths are percentages. So
 * the first graph fills any window even where the script does not run, as in an <img>. */
#include "export/flame_graph.h"

#include "base/clock.h"
#include "base/text.h"
#include "export/names.h"
#include "profile/call_tree.h"

#include <inttypes.h>
#include <string.h>

/* A browser could not show all frames of a large profile. The graph says what it left out. */
#define NARROWEST_DIVISOR 10000
#define ROW_LIMIT 1000

#define ROW_HEIGHT 18
#define HEADER_HEIGHT 80
#define LABELED_PERCENT 1.5 /* the script has the same */
#define TAB_CHARACTER_WIDTH 8

__asm__(".pushsection .rodata\n"
        "flame_graph_script: .incbin \"" SONDE_FLAME_SCRIPT "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char flame_graph_script[] __attribute__((visibility("hidden")));

static const char style[] =
    "text, input { font: 12px system-ui, sans-serif; }\n"
    "#heading { font-size: 15px; font-weight: 600; }\n"
    ".note { fill: #555; } .tab { fill: #0b57d0; } .tab.chosen { fill: #000; font-weight: 600; }\n"
    ".tab, .frame { cursor: pointer; } .narrow text, .hidden { display: none; }\n"
    ".frame:hover rect { stroke: #000; }\n"
    ".frame:not(.narrow):not(:hover) rect { stroke: #fff; }\n"
    ".above { opacity: 0.55; } .match rect { fill: #d9a0ff; }\n";

struct painter {
    const struct result *result;
    struct buffer graphs, scratch;
    uint32_t row_count; /* of the tallest graph */

    /* Of the graph being drawn: */
    enum measure_id measure;
    uint64_t whole_ns;
    size_t drawn;
    uint64_t next_ns[ROW_LIMIT + 2]; /* by row: where its next frame begins */
};

static void painter_deinit(struct painter *painter) {
    buffer_deinit(&painter->graphs);
    buffer_deinit(&painter->scratch);
}

static void append_xml(struct buffer *out, struct buffer *scratch, const char *raw) {
    for (const char *text = names_printable(scratch, raw); *text;) {
        uint32_t code_point;
        size_t length = text_decode(text, &code_point);
        if (code_point == '<' || code_point == '>' || code_point == '&')
            buffer_format(out, "&#%" PRIu32 ";", code_point);
        else if (code_point == 0xfffe || code_point == 0xffff) /* XML has no way to say these */
            buffer_format(out, "\\xef\\xbf\\x%02x", (uint8_t)text[2]);
        else
            buffer_append(out, text, length);
        text += length;
    }
}

static void put_text(struct painter *painter, const char *markup, const char *text) {
    buffer_append_text(&painter->graphs, markup);
    append_xml(&painter->graphs, &painter->scratch, text);
}

static struct measure_text precisely(const struct painter *painter, uint64_t amount) {
    struct measure_text words = measure_format(painter->measure, amount);
    if (measure_table[painter->measure].unit == UNIT_TIME)
        snprintf(words.text, sizeof words.text, "%.6f s", (double)amount / NS_PER_S);
    return words;
}

/* A measure has a range of hues, and a module a place within it. What is not code is grey. */
static void put_color(struct painter *painter, const struct result_function *function) {
    if (!function->module) {
        buffer_append_text(&painter->graphs, "#d4d4d4");
        return;
    }
    uint64_t module_hash = text_hash(painter->result->modules.items[function->module].name);
    buffer_format(&painter->graphs, "hsl(%" PRIu64 ",85%%,%" PRIu64 "%%)",
                  (8 + UINT64_C(170) * painter->measure + module_hash % 45) % 360,
                  66 + text_hash(function->name) % 14);
}

static void draw_frame(struct painter *painter, const struct result_function *function,
                       uint32_t row, struct amounts times) {
    const struct result *result = painter->result;
    struct buffer *out = &painter->graphs;
    uint64_t begin_ns = painter->next_ns[row];
    painter->next_ns[row] += times.total_ns;
    painter->next_ns[row + 1] = begin_ns;
    painter->row_count = MAX(painter->row_count, row + 1);
    double percent = 100 * (double)times.total_ns / (double)painter->whole_ns;
    buffer_format(out,
                  "<svg class=\"frame%s\" x=\"%.4f%%\" y=\"%" PRIu32 "\" width=\"%.4f%%\" "
                  "height=\"%d\" data-begin=\"%" PRIu64 "\" data-total=\"%" PRIu64 "\">",
                  percent < LABELED_PERCENT ? " narrow" : "",
                  100 * (double)begin_ns / (double)painter->whole_ns,
                  HEADER_HEIGHT + row * ROW_HEIGHT, percent, ROW_HEIGHT, begin_ns, times.total_ns);
    put_text(painter, "<title>", names_in_full(function));
    buffer_format(out, "\n%s (%.2f%%), of which %s in itself",
                  precisely(painter, times.total_ns).text, percent,
                  precisely(painter, times.self_ns).text);
    if (function->module)
        put_text(painter, "\n", result->modules.items[function->module].name);
    if (function->file)
        put_text(painter, "\n", result->files.items[function->file].path);
    if (function->file && function->line)
        buffer_format(out, ":%" PRIu32, function->line);
    buffer_append_text(out, "</title><rect width=\"100%\" height=\"100%\" fill=\"");
    put_color(painter, function);
    put_text(painter, "\"/><text x=\"4\" y=\"13\">", names_of_function(function));
    buffer_append_text(out, "</text></svg>\n");
}

static int compare_rows(const void *left, const void *right, void *context) {
    (void)context;
    const struct call_row *a = left, *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : COMPARE(a->function, b->function);
}

static bool draw_row(const struct call_row *row, void *context) {
    struct painter *painter = context;
    draw_frame(painter, &painter->result->functions.items[row->function], row->depth + 1,
               (struct amounts){row->self_ns, row->total_ns});
    painter->drawn++;
    return true;
}

static bool has_room_below(const struct call_row *row, void *context) {
    (void)context;
    return row->depth + 1 < ROW_LIMIT;
}

static void draw_graph(struct painter *painter, const struct call_tree *tree, bool is_first) {
    static const struct result_function all = {.name = "[all stacks]", .full_name = ""};
    struct buffer *out = &painter->graphs;
    buffer_format(out, "<g class=\"graph%s\"%s>\n", is_first ? "" : " hidden",
                  measure_table[painter->measure].unit == UNIT_TIME ? "" : " data-untimed=\"\"");
    painter->whole_ns = tree->whole_ns;
    painter->drawn = painter->next_ns[0] = 0;
    if (tree->whole_ns) {
        draw_frame(painter, &all, 0, (struct amounts){0, tree->whole_ns});
        call_tree_walk(tree, &(struct call_walk){tree->whole_ns / NARROWEST_DIVISOR, compare_rows,
                                                 draw_row, painter, has_room_below});
    }
    size_t left_out = tree->nodes.count - 1 - painter->drawn;
    buffer_append_text(out, "<text class=\"note\" x=\"8\" y=\"70\">");
    buffer_append_text(out, tree->whole_ns ? "Click a frame to zoom, and press Escape to go back."
                                           : "No time was selected.");
    if (left_out)
        buffer_format(out, " Not drawn: %zu frames that are below %g%% or deeper than %d calls.",
                      left_out, 100.0 / NARROWEST_DIVISOR, ROW_LIMIT);
    buffer_append_text(out, "</text></g>\n");
}

static void write_document(struct painter *painter, FILE *out) {
    CLEANUP(buffer_deinit) struct buffer title = {0};
    append_xml(&title, &painter->scratch, names_of_run(painter->result));
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%" PRIu32 "\">\n"
            "<title>%s</title>\n<style>\n%s</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
            "<text id=\"heading\" x=\"8\" y=\"22\">%s</text>\n",
            HEADER_HEIGHT + (painter->row_count + 1) * ROW_HEIGHT, buffer_text(&title), style,
            buffer_text(&title));
    fwrite(painter->graphs.bytes, 1, painter->graphs.size, out);
    fprintf(out,
            "<g id=\"finder\" class=\"hidden\">\n"
            "<text id=\"matched\" x=\"100%%\" dx=\"-220\" y=\"48\" text-anchor=\"end\"/>\n"
            "<foreignObject x=\"100%%\" y=\"30\" width=\"204\" height=\"28\" "
            "transform=\"translate(-210)\"><input xmlns=\"http://www.w3.org/1999/xhtml\" "
            "type=\"search\" placeholder=\"Search functions\" style=\"width: 200px\"/>"
            "</foreignObject></g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
            flame_graph_script);
}

struct error *flame_graph_write(struct profile *profile, FILE *out) {
    CLEANUP(painter_deinit) struct painter painter = {profile->result};
    struct measure_list measures = measure_list_of(profile->result);
    for (size_t i = measures.count - 1; i; i--) {
        if (measures.ids[i] == profile->lead) {
            measures.ids[i] = measures.ids[i - 1];
            measures.ids[i - 1] = profile->lead;
        }
    }
    for (size_t i = 0, left = 8; i < measures.count; i++) {
        painter.measure = measures.ids[i];
        profile_set_measure(profile, painter.measure);
        CLEANUP(call_tree_deinit) struct call_tree tree = {0};
        TRY(call_tree_init(&tree, profile, NULL));
        AUTO_FREE char *label =
            memory_format("%s: %s", measure_title(profile->result, painter.measure),
                          measure_format(painter.measure, tree.whole_ns).text);
        buffer_format(&painter.graphs,
                      "<text class=\"tab%s\" role=\"button\" tabindex=\"0\" x=\"%zu\" y=\"48\">",
                      i ? "" : " chosen", left);
        put_text(&painter, "", label);
        buffer_append_text(&painter.graphs, "</text>\n");
        left += (strlen(label) + 2) * TAB_CHARACTER_WIDTH;
        draw_graph(&painter, &tree, i == 0);
    }
    write_document(&painter, out);
    return NULL;
}
