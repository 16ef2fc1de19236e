#include "report/timeline_chart.h"

#include "analysis/mpi_totals.h"
#include "analysis/timeline.h"
#include "base/clock.h"
#include "base/text.h"
#include "report/shorten.h"
#include "report/terminal.h"

#include <inttypes.h>
#include <string.h>

enum {
    USUAL_WIDTH = 100,
    WIDEST_NAME = 24,
    TID_WIDTH = 8,
    TIME_WIDTH = 9,
    AXIS_LABEL_ROOM = 10,
    PARTLY_RUNNING = STATE_COUNT, /* a mark, like the states */
    NO_MARK,
};

static const struct {
    const char *unicode, *ascii;
    enum ink ink;
    const char *of_states, *of_samples; /* in the legend */
} marks[] = {
    [STATE_RUNNING] = {"█", "#", INK_GREEN, "running", "mostly on a CPU"},
    [STATE_SPINNING] = {"~", "~", INK_RED, "spinning"},
    [STATE_PREEMPTED] = {"▒", "o", INK_YELLOW, "preempted"},
    [STATE_WAITING] = {"·", ".", INK_DIM, "waiting", "no samples"},
    [PARTLY_RUNNING] = {"▄", "+", INK_GREEN, "partly running", "partly"},
    [NO_MARK] = {" ", " ", INK_PLAIN},
};

struct chart {
    const struct result *result;
    struct table *table;
    struct timeline timeline;
    size_t name_width;
};

static void append_mark(struct table *table, size_t mark) {
    terminal_append(&table->line, &table->style, marks[mark].ink,
                    table->style.unicode ? marks[mark].unicode : marks[mark].ascii);
}

static size_t mark_of_states(const struct timeline_bin *bin) {
    size_t most = STATE_RUNNING;
    for (size_t state = 0; state < STATE_COUNT; state++)
        most = bin->state_ns[state] > bin->state_ns[most] ? state : most;
    if (!bin->state_ns[most])
        return NO_MARK;
    bool works = bin->state_ns[STATE_RUNNING] * 10 >= timeline_bin_total_ns(bin);
    return most == STATE_WAITING && works ? PARTLY_RUNNING : most;
}

static size_t mark_of_samples(const struct timeline *timeline, const struct result_thread *thread,
                              const struct timeline_bin *row, size_t bin) {
    uint64_t cpu_ns = row[bin].state_ns[STATE_RUNNING];
    if (cpu_ns)
        return cpu_ns * 2 >= timeline->bin_ns ? STATE_RUNNING : PARTLY_RUNNING;
    bool lives = thread->begin_ns < timeline_bin_begin_ns(timeline, bin + 1) &&
                 (!thread->end_ns || thread->end_ns > timeline_bin_begin_ns(timeline, bin));
    return lives ? STATE_WAITING : NO_MARK;
}

static const char *printable_name(struct chart *chart, uint32_t thread) {
    struct buffer *scratch = &chart->table->scratch;
    scratch->size = 0;
    uint32_t rank = mpi_thread_rank(chart->result, thread);
    if (rank != MPI_NO_RANK)
        buffer_format(scratch, "Rank %" PRIu32 ": ", rank);
    text_append_printable(scratch, thread ? chart->result->threads.items[thread].name
                                          : marker_name(MARKER_UNATTRIBUTED));
    return buffer_text(scratch);
}

static void write_thread(struct chart *chart, uint32_t id, const struct timeline_bin *row) {
    struct table *table = chart->table;
    const struct timeline *timeline = &chart->timeline;
    const struct result_thread *thread = &chart->result->threads.items[id];
    shorten_append(&table->line, printable_name(chart, id), COLUMN_TEXT, chart->name_width,
                   terminal_glyphs(&table->style)->ellipsis);
    size_t used = terminal_width(buffer_text(&table->line));
    terminal_repeat(&table->line, " ", chart->name_width - MIN(used, chart->name_width));
    buffer_format(&table->line, "%*.0" PRIu32 " ", TID_WIDTH, thread->tid);
    uint64_t running_ns = 0;
    for (size_t bin = 0; bin < timeline->bin_count; bin++) {
        append_mark(table, timeline->of_samples ? mark_of_samples(timeline, thread, row, bin)
                                                : mark_of_states(&row[bin]));
        running_ns += row[bin].state_ns[STATE_RUNNING];
    }
    double running_s = (double)running_ns / NS_PER_S;
    buffer_format(&table->line, "%*.*fs", TIME_WIDTH - 1, running_s < 999 ? 3 : 0, running_s);
    table_write_line(table);
}

static void write_header(struct chart *chart) {
    struct table *table = chart->table;
    AUTO_FREE char *header =
        memory_format("%-*s%*s %*s", (int)chart->name_width, "Thread", TID_WIDTH, "TID",
                      (int)chart->timeline.bin_count + TIME_WIDTH,
                      chart->timeline.of_samples ? "CPU Time" : "Running");
    terminal_append(&table->line, &table->style, INK_BOLD, header);
    table_write_line(table);
}

/* Labels stand at round times: 1, 2 or 5 times a power of ten apart. */
static void write_axis(struct chart *chart) {
    struct table *table = chart->table;
    const struct timeline *timeline = &chart->timeline;
    uint64_t unit_ns = 1, least_ns = MIN(timeline->bin_ns, UINT64_MAX / 1000) * AXIS_LABEL_ROOM;
    int decimals = 9;
    for (; unit_ns * 5 < least_ns; unit_ns *= 10)
        decimals -= decimals > 0;
    uint64_t step_ns = unit_ns * (unit_ns >= least_ns ? 1 : unit_ns * 2 >= least_ns ? 2 : 5);
    CLEANUP(buffer_deinit) struct buffer axis = {0};
    size_t indent = chart->name_width + TID_WIDTH + 1;
    for (uint64_t offset_ns = (step_ns - timeline->from_ns % step_ns) % step_ns;
         offset_ns / timeline->bin_ns < timeline->bin_count; offset_ns += step_ns) {
        size_t column = indent + offset_ns / timeline->bin_ns;
        AUTO_FREE char *label =
            memory_format("|%.*fs", decimals, (double)(timeline->from_ns + offset_ns) / NS_PER_S);
        if (column <= axis.size ||
            column + strlen(label) > indent + timeline->bin_count + TIME_WIDTH)
            continue;
        terminal_repeat(&axis, " ", column - axis.size);
        buffer_append_text(&axis, label);
    }
    terminal_append(&table->line, &table->style, INK_DIM, buffer_text(&axis));
    table_write_line(table);
}

static void write_legend(struct chart *chart, size_t width) {
    static const size_t order[] = {STATE_RUNNING, PARTLY_RUNNING, STATE_SPINNING, STATE_PREEMPTED,
                                   STATE_WAITING};
    struct table *table = chart->table;
    table_write_line(table);
    for (size_t i = 0, used = 0; i < COUNT_OF(order); i++) {
        const char *words =
            chart->timeline.of_samples ? marks[order[i]].of_samples : marks[order[i]].of_states;
        if (!words)
            continue;
        if (used + 2 + strlen(words) > width) {
            table_write_line(table);
            used = 0;
        }
        append_mark(table, order[i]);
        buffer_format(&table->line, " %s   ", words);
        used += strlen(words) + 5;
    }
    table_write_line(table);
}

struct error *timeline_chart_write(const struct profile *profile, const u32_vector *threads,
                                   struct table *table) {
    struct chart chart = {profile->result, table, .name_width = strlen("Thread")};
    size_t width = table->style.width ? table->style.width : USUAL_WIDTH;
    VECTOR_FOR_EACH (thread, threads) {
        size_t name_width = terminal_width(printable_name(&chart, *thread));
        chart.name_width = MAX(chart.name_width, MIN(name_width, MIN(WIDEST_NAME, width / 5)));
    }
    size_t margins = chart.name_width + TID_WIDTH + 1 + TIME_WIDTH;
    struct error *error = timeline_init(&chart.timeline, profile, threads->items, threads->count,
                                        width - MIN(margins, width - 1));
    if (!error) {
        write_header(&chart);
        for (size_t row = 0; row < threads->count; row++)
            write_thread(&chart, threads->items[row], timeline_row(&chart.timeline, row));
        write_axis(&chart);
        write_legend(&chart, width);
        table_note(table, "A column is %.3g ms%s.", (double)chart.timeline.bin_ns / NS_PER_MS,
                   chart.timeline.of_samples ? " of CPU samples"
                                             : ", and shows what the thread did most");
    }
    timeline_deinit(&chart.timeline);
    return error;
}
