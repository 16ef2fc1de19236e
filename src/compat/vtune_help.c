/* The help of VTune's commands, whose lists are made from their tables. */
#include "cli/grammar.h"
#include "compat/vtune.h"
#include "report/terminal.h"

static const struct choice topics[] = {
    {"collect", "-collect ANALYSIS [-knob NAME=VALUE] [-r DIR] [--] PROGRAM [ARG...]"},
    {"collect-with", "-collect-with runss|runsa [-knob event-config=EVENT:sa=N] -- PROGRAM"},
    {"report", "-report REPORT [-r DIR] [-group-by KEY,...] [-format text|csv]"},
    {"command", "-command pause|resume|stop|status|mark [-r DIR]"},
    {"finalize", "-finalize [-r DIR] [-search-dir DIR]"},
    {"archive", "-archive [-r DIR]"},
    {"import", "-import perf.data [-r DIR]"},
    {"help", "-help [ACTION]"},
    {"version", "-version"},
};

enum {
    TOPIC_COLLECT,
    TOPIC_COLLECT_WITH,
    TOPIC_REPORT,
    HELP_WIDTH = 80,
};

static struct choice topic_at(size_t index) {
    return index < COUNT_OF(topics) ? topics[index] : (struct choice){0};
}

static void print_names(const char *heading, const struct foreign_option *table,
                        unsigned treatments) {
    CLEANUP(buffer_deinit) struct buffer names = {0};
    for (const struct foreign_option *option = table; option->name; option++) {
        if (!(treatments & 1U << option->treatment))
            continue;
        buffer_format(&names, "%s-%s", names.size ? ", " : "", option->name);
        if (option->letter)
            buffer_format(&names, " (-%c)", option->letter);
    }
    CLEANUP(buffer_deinit) struct buffer lines = {0};
    terminal_append_wrapped(&lines, &(struct report_style){HELP_WIDTH}, INK_PLAIN, 2,
                            buffer_text(&names));
    if (names.size)
        printf("\n%s:\n  %s", heading, buffer_text(&lines));
}

void vtune_help_options(const struct foreign_option *table) {
    print_names("Options", table, 1U << TREAT_PASS | 1U << TREAT_KEEP);
    print_names("Accepted, with no effect", table, 1U << TREAT_IGNORE);
    print_names("Refused, with a remedy", table, 1U << TREAT_REFUSE);
}

void vtune_print_version(const struct compat_command *command) {
    printf("%s (Sonde) " SONDE_VERSION "\n", command->name);
}

struct error *vtune_help(const struct compat_command *command, const char *topic) {
    if (!topic) {
        for (size_t i = 0; i < COUNT_OF(topics); i++)
            printf("%-7s%s %s\n", i ? "" : "Usage:", command->name, topics[i].summary);
        vtune_help_options(vtune_options);
        printf("\n'%s -help collect' lists the analyses and knobs, and '-help report' the reports."
               "\n'sonde help' shows all that Sonde itself does.\n",
               command->name);
        return NULL;
    }
    CLEANUP(arena_deinit) struct arena arena = {0};
    size_t index = 0;
    TRY(grammar_choose(&(struct choices){"action", "actions", topic_at}, topic, &arena, &index));
    printf("Usage: %s %s\n", command->name, topics[index].summary);
    if (index == TOPIC_COLLECT) {
        puts("\nAnalyses:");
        vtune_list_analyses();
    }
    if (index == TOPIC_COLLECT || index == TOPIC_COLLECT_WITH) {
        puts("\nKnobs:");
        vtune_list_knobs();
    }
    if (index == TOPIC_REPORT) {
        puts("\nReports:");
        vtune_list_reports();
    }
    return NULL;
}
