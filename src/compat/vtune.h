/* The commands that stand in for VTune's. vtune_options.c has the table of `vtune`, and its actions
 * read what that table kept. */
#pragma once

#include "compat/translation.h"
#include "report/report.h"

int vtune_run(const struct compat_command *command, char *const *words);
int vtune_gui_run(const struct compat_command *command, char *const *words);
int vtune_backend_run(const struct compat_command *command, char *const *words);
int intelprofiler_run(const struct compat_command *command, char *const *words);

/* Runs `vtune WORDS` for a command that has introduced itself, and gives the exit status. */
int vtune_run_words(const struct compat_command *command, char *const *words);

extern const struct foreign_option vtune_options[];
/* Whether -NAME or -no-NAME came last, or else `usual`. */
bool vtune_switch(const struct translation *translation, const char *name, bool usual);
/* Appends the items of a comma list, without quotes or outer spaces. */
void vtune_split(struct arena *arena, const char *list, string_vector *items);
/* Those of all the values of an option that is kept. The caller releases the vector. */
string_vector vtune_list(struct translation *translation, const char *name);

/* `subject` is the value of the action's option. */
typedef struct error *vtune_action(struct translation *translation, const char *subject,
                                   int *exit_status);
vtune_action vtune_collect, vtune_collect_with, vtune_report;

/* Adds the options that say how any report is written, also the summary after a collection. */
void vtune_add_report_options(struct translation *translation);
/* Gives NULL unless the format is CSV. */
MUST_USE struct error *vtune_read_delimiter(const struct translation *translation,
                                            enum report_format format, const char **delimiter);

/* Each prints the names that its action takes. */
void vtune_list_analyses(void);
void vtune_list_knobs(void);
void vtune_list_reports(void);

/* Gives Sonde's name of an analysis, and adds the knobs that were typed and VTune's defaults. */
MUST_USE struct error *vtune_translate_analysis(struct translation *translation, const char *typed,
                                                const char **analysis);

/* The template of a new result. For a rank of a job, it ends in the first host's name. */
MUST_USE struct error *vtune_name_new_result(struct translation *translation,
                                             const char **template);
/* Adds the results that -r names, or else the one with the highest number, to Sonde's options. */
MUST_USE struct error *vtune_add_results(struct translation *translation);
/* Also knows a result by its name without the host, and by VTune's project file within it. */
const char *vtune_find_result(struct translation *translation, const char *path);

/* `topic` is an action, or NULL. */
MUST_USE struct error *vtune_help(const struct compat_command *command, const char *topic);
/* Lists a table's options by what becomes of them. */
void vtune_help_options(const struct foreign_option *table);
void vtune_print_version(const struct compat_command *command);
