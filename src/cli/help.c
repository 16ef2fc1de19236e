#include "cli/help.h"

#include "base/spelling.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "collect/event_plan.h"

#include <ctype.h>
#include <string.h>

enum {
    DEFAULT_WIDTH = 80,
    NARROWEST_WIDTH = 60,
    WIDEST_WIDTH = 100,
    NAME_COLUMN_WIDTH = 20,
    OPTION_COLUMN_WIDTH = 30,
};

static const struct choices *const lists[] = {&analysis_choices, &report_choices, &export_choices,
                                              &key_choices, &knob_choices};

struct page {
    FILE *out;
    int width;
    bool color;
    bool has_text;
    struct nearest topic; /* what was asked for, and the nearest topic that exists */
};

static struct page page_begin(FILE *out) {
    struct report_style style = report_style_detect(out);
    unsigned width = style.width ? style.width : DEFAULT_WIDTH;
    return (struct page){out, (int)MIN(MAX(width, NARROWEST_WIDTH), WIDEST_WIDTH), style.color};
}

static void print_heading(struct page *page, const char *title) {
    fprintf(page->out, "%s%s%c%s:%s\n", page->has_text ? "\n" : "", page->color ? "\033[1m" : "",
            toupper((unsigned char)title[0]), title + 1, page->color ? "\033[0m" : "");
    page->has_text = true;
}

/* The cursor is at `indent` already. */
static void print_wrapped(const struct page *page, int indent, const char *text) {
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > page->width) {
            fprintf(page->out, "\n%*s", indent, "");
            column = indent;
        }
        fprintf(page->out, "%s%.*s", column > indent ? " " : "", length, text);
        column += length + (column > indent);
        text += length;
        text += strspn(text, " ");
    }
    fputc('\n', page->out);
}

static void print_paragraph(struct page *page, const char *text) {
    if (page->has_text)
        fputc('\n', page->out);
    print_wrapped(page, 0, text);
    page->has_text = true;
}

static void print_entry(const struct page *page, int column, const char *label, const char *text) {
    if ((int)strlen(label) + 4 > column)
        fprintf(page->out, "  %s\n%*s", label, column, "");
    else
        fprintf(page->out, "  %-*s", column - 2, label);
    print_wrapped(page, column, text);
}

char *help_option_label(const struct parameter *option) {
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    return memory_format("%s--%s%s%s", option->letter ? letter : "", option->name,
                         option->value_name ? " " : "",
                         option->value_name ? option->value_name : "");
}

char *help_knob_summary(const struct parameter *knob) {
    if (knob->maximum > 0)
        return memory_format("%s (from %.10g to %.10g)", knob->summary, knob->minimum,
                             knob->maximum);
    return memory_copy_string(knob->summary);
}

static void print_knob(const struct page *page, const char *prefix, const struct parameter *knob) {
    AUTO_FREE char *label = memory_format("%s%s=%s", prefix, knob->name, knob->value_name);
    AUTO_FREE char *text = help_knob_summary(knob);
    print_entry(page, OPTION_COLUMN_WIDTH, label, text);
}

static void print_option(const struct page *page, const struct parameter *option) {
    AUTO_FREE char *label = help_option_label(option);
    AUTO_FREE char *aligned = memory_format("%s%s", option->letter ? "" : "    ", label);
    print_entry(page, OPTION_COLUMN_WIDTH, aligned, option->summary);
    for (size_t i = 0; option->choices && option->choices->at(i).name; i++) {
        struct choice choice = option->choices->at(i);
        AUTO_FREE char *indented = memory_format("      %s", choice.name);
        if (option->choices == &knob_choices)
            print_knob(page, "      ", &knobs[i]);
        else
            print_entry(page, OPTION_COLUMN_WIDTH, indented, choice.summary);
    }
}

/* `only` is the name of the one choice to print, or NULL for all. */
static void print_choices(struct page *page, const struct choices *choices, const char *only) {
    print_heading(page, only ? choices->noun : choices->plural);
    for (size_t i = 0; choices->at(i).name; i++) {
        struct choice choice = choices->at(i);
        if (only && strcmp(only, choice.name) != 0)
            continue;
        if (choices == &knob_choices)
            print_knob(page, "--knob ", &knobs[i]);
        else
            print_entry(page, NAME_COLUMN_WIDTH, choice.name, choice.summary);
    }
}

static void print_synopsis(const struct page *page, const struct action *action) {
    fprintf(page->out, "  sonde %s%s%s\n", action->name, *action->synopsis ? " " : "",
            action->synopsis);
}

static void print_action(struct page *page, const struct action *action) {
    print_heading(page, "usage");
    print_synopsis(page, action);
    AUTO_FREE char *text =
        memory_format("%s. %s", action->summary, action->description ? action->description : "");
    print_paragraph(page, text);
    if (action->subjects)
        print_choices(page, action->subjects, NULL);
    print_heading(page, "options");
    for (size_t i = 0; i < option_count; i++)
        if (options[i].actions & action->bit)
            print_option(page, &options[i]);
    if (action->examples[0])
        print_heading(page, "examples");
    for (size_t i = 0; i < COUNT_OF(action->examples) && action->examples[i]; i++)
        fprintf(page->out, "  %s\n", action->examples[i]);
}

void help_print_overview(FILE *out) {
    struct page page = page_begin(out);
    print_paragraph(&page, "Sonde shows where a program's time goes.");
    print_heading(&page, "usage");
    fputs("  sonde ./PROGRAM [ARG...]\n", out);
    for (size_t i = 0; i < action_count; i++)
        print_synopsis(&page, &actions[i]);
    print_heading(&page, "actions");
    for (size_t i = 0; i < action_count; i++)
        print_entry(&page, NAME_COLUMN_WIDTH, actions[i].name, actions[i].summary);
    print_choices(&page, &analysis_choices, NULL);
    print_choices(&page, &report_choices, NULL);
    print_paragraph(&page,
                    "'sonde ./PROGRAM' collects hotspots. An action or option takes one dash "
                    "or two, and its value after '=' or a space. For an action's options, "
                    "see 'sonde help ACTION'.");
}

static bool is_topic(struct page *page, const char *name) {
    spelling_consider(&page->topic, name);
    return strcmp(page->topic.typed, name) == 0;
}

static void print_matching_choices(struct page *page, const struct choices *choices) {
    if (is_topic(page, choices->plural))
        print_choices(page, choices, NULL);
    for (size_t i = 0; choices->at(i).name; i++) {
        if (!is_topic(page, choices->at(i).name))
            continue;
        print_choices(page, choices, page->topic.typed);
        for (const struct action *action = actions; action < actions + action_count; action++)
            if (action->subjects == choices)
                fprintf(page->out, "  Run 'sonde %s %s'; its options are in 'sonde help %s'.\n",
                        action->name, page->topic.typed, action->name);
    }
}

static void print_option_topic(struct page *page, const struct parameter *option) {
    CLEANUP(buffer_deinit) struct buffer title = {0};
    for (size_t i = 0; i < action_count; i++)
        if (option->actions & actions[i].bit)
            buffer_format(&title, "%s%s", title.size ? ", " : "option of ", actions[i].name);
    print_heading(page, buffer_text(&title));
    print_option(page, option);
}

static void print_event(void *page, const char *name, const char *description) {
    print_entry(page, OPTION_COLUMN_WIDTH, name, description);
}

static void print_events(struct page *page) {
    CLEANUP(event_plan_deinit) struct event_plan plan;
    error_destroy(event_plan_init(&plan, NULL, SOURCE_COUNTS));
    print_paragraph(page,
                    "--knob event-config=EVENT[:sa=N],... counts each event and takes a stack at "
                    "every Nth; sa=0 only counts. 'sonde report hw-events' shows them.");
    print_heading(page, "events that work here");
    event_list_generic(&plan.pmus, print_event, page);
    if (plan.why_no_hardware) {
        AUTO_FREE char *text =
            memory_format("Hardware events are not available: %s.", plan.why_no_hardware);
        print_paragraph(page, text);
    } else if (event_library_exists()) {
        print_heading(page, "this CPU's own events, as libpfm4 knows them");
        event_library_list(print_event, page);
    } else {
        print_paragraph(page, "With " EVENT_LIBRARY ", this CPU's own events have names too.");
    }
}

/* Prints everything that goes by the name: "hotspots" is both an analysis and a report. */
static struct error *print_topic(FILE *out, const char *typed) {
    CLEANUP(arena_deinit) struct arena arena = {0};
    struct page page = page_begin(out);
    page.topic.typed = spelling_name(&arena, typed);
    for (size_t i = 0; i < action_count; i++)
        if (is_topic(&page, actions[i].name) || grammar_find_action(typed, true) == &actions[i])
            print_action(&page, &actions[i]);
    if (is_topic(&page, "events"))
        print_events(&page);
    if (page.has_text)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        print_matching_choices(&page, lists[i]);
    for (const struct parameter *option = options; option < options + option_count; option++)
        if (is_topic(&page, option->name) || (*typed && !typed[1] && *typed == option->letter))
            print_option_topic(&page, option);

    if (page.has_text)
        return NULL;
    if (page.topic.best)
        return error_usage("unknown topic '%s'; did you mean '%s'?", typed, page.topic.best);
    return error_usage("unknown topic '%s'; 'sonde help' lists the actions", typed);
}

struct error *action_help(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    if (invocation->subject)
        TRY(print_topic(output.stream, invocation->subject));
    else
        help_print_overview(output.stream);
    return output_commit(&output);
}

struct error *action_version(const struct invocation *invocation, int *exit_status) {
    (void)invocation;
    (void)exit_status;
    return output_print("sonde " SONDE_VERSION "\n");
}
