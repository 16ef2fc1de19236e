/* A command line once it is understood: what the tables fill in and the actions read. */
#pragma once

#include "collect/collect.h"
#include "finalize/finalize.h"
#include "import/import.h"
#include "report/report.h"
#include "server/server.h"

enum finalization_mode {
    FINALIZATION_FULL,
    FINALIZATION_FAST,
    FINALIZATION_DEFERRED,
    FINALIZATION_NONE,
};

struct percentage {
    bool is_given;
    double value;
};

/* Zero is the default of every field. Strings point into the arguments or into `arena`. */
struct invocation {
    struct arena arena;
    char *const *words;          /* as typed */
    const struct action *action; /* NULL only if the command line names none */
    const char *subject;         /* the word after the action, as its table spells it; or NULL */
    size_t subject_index;        /* its row in that table */
    char **command;              /* the program and its arguments, ended by NULL */
    bool wants_help;
    bool quiet;
    bool for_csh;

    const char *result_directory;
    const char *second_directory; /* to compare the first with */
    struct percentage fail_above;
    const char *output_path;
    /* Optional. `collect` calls it in place of printing its summary, even if it is quiet. */
    struct error *(*summarize)(const struct result *result, void *context);
    void *summarize_context;

    uint32_t target_pid;
    const char *target_name;
    enum sampler_choice sampler;
    struct collect_window window;
    struct collect_selection selection;
    const char *sampled_ranks;
    const char *survey_directory;
    const char *loops;
    const char *label;
    uint64_t interval_ns;
    const char *event_config;
    uint32_t exact_block_size;
    unsigned added_sources, removed_sources; /* sets of enum source */
    bool measures_roofs;
    bool no_follow_child;
    bool wait_children;
    enum finalization_mode finalization_mode;

    struct import_options import;
    struct server_options server;
    struct finalize_options finalize;
    struct report_request report; /* its selection serves exports too */
};

void invocation_deinit(struct invocation *invocation);

/* `words` are the arguments after Sonde's own name, ended by NULL. Even after an error, the
 * invocation holds the action if one was named, and must be released. */
MUST_USE struct error *invocation_parse(struct invocation *invocation, char *const *words);
