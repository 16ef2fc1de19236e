/* `sonde gprof`: from gmon.out straight to gprof's tables, with no result between them. */
#include "base/file.h"
#include "base/notice.h"
#include "cli/actions.h"
#include "cli/gprof_options.h"
#include "cli/output.h"
#include "import/gmon_program.h"
#include "import/input.h"

#include <inttypes.h>

#define SUM_PATH "gmon.sum"
#define USUAL_RATE_HZ 100

/* Symbol N of `symbols` is node N + 1 of the graph. */
struct job {
    struct gprof_options options;
    struct gmon_program program;
    gmon_symbols symbols;
    struct gprof_graph graph;
};

static void job_deinit(struct job *job) {
    gprof_graph_deinit(&job->graph);
    vector_deinit(&job->symbols);
    gmon_program_deinit(&job->program);
    gprof_options_deinit(&job->options);
}

static struct error *read_files(struct job *job) {
    static const string_vector no_directories;
    TRY(gmon_program_init(&job->program, job->options.program, &no_directories));
    VECTOR_FOR_EACH (path, &job->options.paths) {
        CLEANUP(input_deinit) input_vector files = {0};
        TRY(input_add(&files, *path));
        TRY(gmon_program_add(&job->program, files.items->path, files.items->content));
    }
    return NULL;
}

static struct error *write_sum(const struct gmon *sum) {
    CLEANUP(buffer_deinit) struct buffer file = {0};
    gmon_encode(sum, &file);
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, SUM_PATH));
    fwrite(file.bytes, 1, file.size, output.stream);
    return output_commit(&output);
}

static void add_functions(struct job *job) {
    struct arena *arena = &job->graph.arena;
    const char *function = NULL;
    VECTOR_FOR_EACH (symbol, &job->symbols) {
        if (!symbol->continues)
            function =
                job->options.keeps_mangled ? symbol->name : demangle_verbatim(arena, symbol->name);
        const char *name = function;
        if (symbol->file)
            name = arena_format(arena, "%s (%s:%" PRIu32 " @ %" PRIx64 ")", function,
                                file_base_name(symbol->file), symbol->line, symbol->address);
        gprof_graph_add_function(&job->graph, name, symbol->name);
    }
}

static uint32_t node_of(const struct job *job, const struct gmon_symbol *symbol) {
    return symbol ? (uint32_t)(symbol - job->symbols.items) + 1 : 0;
}

static void add_counts(struct job *job) {
    const struct gmon *sum = &job->program.sum;
    job->graph.rate_hz = sum->rate_hz ? sum->rate_hz : USUAL_RATE_HZ;
    job->graph.bin_size = gmon_bin_size(sum);
    CLEANUP(vector_deinit) gmon_shares shares = {0};
    gmon_symbols_apportion(&job->symbols, sum, &shares);
    VECTOR_FOR_EACH (share, &shares)
        job->graph.nodes.items[share->symbol + 1].self += share->samples;
    VECTOR_FOR_EACH (arc, &sum->arcs) {
        const struct gmon_symbol *caller = gmon_symbols_find(&job->symbols, arc->caller_address);
        const struct gmon_symbol *callee = gmon_symbols_find(&job->symbols, arc->callee_address);
        while (callee && callee->continues)
            callee--;
        if (callee)
            gprof_graph_add_arc(&job->graph, (struct gprof_arc){node_of(job, caller),
                                                                node_of(job, callee), arc->calls});
    }
}

/* A static program holds the C library's code for counting, whose time is not the program's. */
static bool is_counting_code(const char *name) {
    static const char *const names[] = {"mcount", "_mcount", "__mcount", "__mcount_internal"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void drop_counting_time(struct job *job) {
    double samples = 0;
    VECTOR_FOR_EACH (symbol, &job->symbols) {
        struct gprof_node *node = &job->graph.nodes.items[node_of(job, symbol)];
        if (is_counting_code(symbol->name)) {
            samples += node->self;
            node->self = 0;
        }
    }
    if (samples > 0)
        notice("%.2f s in mcount, which counts the calls, are left out",
               samples / job->graph.rate_hz);
}

static void name_files(struct job *job) {
    VECTOR_FOR_EACH (symbol, &job->symbols) {
        struct gprof_node *node = &job->graph.nodes.items[node_of(job, symbol)];
        if (!symbol->is_local || !(node->calls || node->self > 0 || job->options.style.shows_idle))
            continue;
        const char *path = binary_find_place(job->program.binary, symbol->address).file;
        node->file = path ? file_base_name(path) : NULL;
    }
}

/* The symbol at the address, if gprof's rules leave it out. */
static const char *hidden_at(const struct job *job, uint64_t address) {
    const struct gmon_symbol *real = gmon_symbols_find(&job->program.symbols, address);
    const struct gmon_symbol *shown = gmon_symbols_find(&job->symbols, address);
    return real && shown && real->address > shown->address ? real->name : NULL;
}

static void warn_of_hidden(const struct job *job) {
    CLEANUP(vector_deinit) gmon_shares shares = {0};
    gmon_symbols_apportion(&job->program.symbols, &job->program.sum, &shares);
    const char *hidden = NULL;
    VECTOR_FOR_EACH (share, &shares)
        hidden = hidden ? hidden : hidden_at(job, share->address);
    VECTOR_FOR_EACH (arc, &job->program.sum.arcs)
        hidden = hidden ? hidden : hidden_at(job, arc->callee_address);
    if (hidden)
        notice("warning: as in gprof, a compiler's clone such as %s counts as whichever function "
               "precedes it; --all-symbols gives it a row of its own",
               hidden);
}

/* A name may be the linker's, the one that is shown, or that without its parameters. */
static bool is_named(struct job *job, const struct gmon_symbol *symbol, const char *name) {
    if (strcmp(symbol->name, name) == 0)
        return true;
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct source_name source = demangle(&arena, symbol->name);
    return strcmp(source.name, name) == 0 ||
           strcmp(job->graph.nodes.items[node_of(job, symbol)].name, name) == 0;
}

static struct error *set_hidden(struct job *job, const string_vector *names, bool in_graph,
                                bool hidden) {
    VECTOR_FOR_EACH (name, names) {
        bool is_found = false;
        VECTOR_FOR_EACH (symbol, &job->symbols) {
            struct gprof_node *node = &job->graph.nodes.items[node_of(job, symbol)];
            if (!is_named(job, symbol, *name))
                continue;
            *(in_graph ? &node->hidden_in_graph : &node->hidden_in_flat) = hidden;
            is_found = true;
        }
        if (!is_found)
            return error_usage("%s has no function '%s'; what is joined to -p, -P, -q or -Q must "
                               "be a function's name, not a file or a line",
                               job->options.program, *name);
    }
    return NULL;
}

static struct error *choose_functions(struct job *job) {
    const struct gprof_choice *flat = &job->options.flat;
    const struct gprof_choice *graph = &job->options.graph;
    VECTOR_FOR_EACH (node, &job->graph.nodes) {
        node->hidden_in_flat = flat->included.count > 0;
        node->hidden_in_graph = graph->included.count > 0;
    }
    TRY(set_hidden(job, &flat->included, false, false));
    TRY(set_hidden(job, &flat->excluded, false, true));
    TRY(set_hidden(job, &graph->included, true, false));
    gprof_graph_show_descendants(&job->graph);
    return set_hidden(job, &graph->excluded, true, true);
}

static struct error *make_graph(struct job *job) {
    const struct gprof_options *options = &job->options;
    gmon_symbols_read(&job->symbols, job->program.named_image, options->symbols);
    if (!job->symbols.count)
        return error_failure("%s has no symbols; name the program as it was before it was stripped",
                             options->program);
    if (options->symbols == GMON_SYMBOLS_USUAL)
        warn_of_hidden(job);
    if (options->by_line && !job->program.binary->debug)
        notice("warning: %s has no source lines; build it with -g", options->program);
    if (options->by_line)
        gmon_symbols_split_lines(&job->symbols, job->program.binary);
    if (!job->program.sum.arcs.count)
        notice("warning: no call was counted; give -pg when compiling, not only when linking");
    add_functions(job);
    add_counts(job);
    drop_counting_time(job);
    if (options->style.has_graph && !options->by_line)
        name_files(job);
    gprof_graph_finish(&job->graph);
    return choose_functions(job);
}

struct error *action_gprof(const struct invocation *invocation, int *exit_status) {
    CLEANUP(job_deinit) struct job job = {0};
    gprof_graph_init(&job.graph);
    TRY(gprof_options_parse(&job.options, invocation->command));
    if (job.options.wants_help)
        return action_help(&(struct invocation){.subject = "gprof"}, exit_status);
    if (job.options.wants_version)
        return action_version(invocation, exit_status);
    TRY(read_files(&job));
    bool prints = job.options.style.has_flat || job.options.style.has_graph;
    if (prints)
        TRY(make_graph(&job));
    if (job.options.writes_sum)
        TRY(write_sum(&job.program.sum));

    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    gprof_style_write(&job.graph, &job.options.style, output.stream);
    return output_commit(&output);
}
