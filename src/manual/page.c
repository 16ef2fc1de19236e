/* Man pages, in roff. */
#include "manual/manual.h"

#include "base/memory.h"
#include "cli/help.h"

#include <ctype.h>

/* A plain hyphen or quote may be typeset as a character that no shell takes. */
static void write_text(FILE *out, const char *text) {
    fputs("\\&", out);
    for (; *text; text++) {
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '"'  ? "\\(dq"
                             : *text == '~'  ? "\\(ti"
                                             : NULL;
        if (escape)
            fputs(escape, out);
        else
            fputc(*text, out);
    }
}

static void write_line(FILE *out, const char *text) {
    write_text(out, text);
    fputc('\n', out);
}

static void write_entry(FILE *out, const char *label, const char *text) {
    fputs(".TP\n\\fB", out);
    write_text(out, label);
    fputs("\\fR\n", out);
    write_line(out, text);
}

static void write_knob(FILE *out, const struct parameter *knob) {
    AUTO_FREE char *label = memory_format("%s=%s", knob->name, knob->value_name);
    AUTO_FREE char *text = help_knob_summary(knob);
    write_entry(out, label, text);
}

static void write_choices(FILE *out, const struct choices *choices) {
    for (size_t i = 0; choices->at(i).name; i++)
        if (choices == &knob_choices)
            write_knob(out, &knobs[i]);
        else
            write_entry(out, choices->at(i).name, choices->at(i).summary);
}

static void write_choices_section(FILE *out, const struct choices *choices) {
    fputs(".SH ", out);
    for (const char *letter = choices->plural; *letter; letter++)
        fputc(toupper((unsigned char)*letter), out);
    fputc('\n', out);
    write_choices(out, choices);
}

static void write_option(FILE *out, const struct parameter *option) {
    AUTO_FREE char *label = help_option_label(option);
    write_entry(out, label, option->summary);
    if (option->choices) {
        fputs(".RS\n", out);
        write_choices(out, option->choices);
        fputs(".RE\n", out);
    }
}

static void write_head(FILE *out, const char *name, const char *summary) {
    fprintf(out, ".TH %s 1 \"\" \"Sonde " SONDE_VERSION "\" \"Sonde Manual\"\n.nh\n.ad l\n", name);
    fprintf(out, ".SH NAME\n%s \\- ", name);
    write_line(out, summary);
    fputs(".SH SYNOPSIS\n", out);
}

static void write_synopsis(FILE *out, const struct action *action) {
    fprintf(out, ".B sonde %s\n", action->name);
    write_line(out, action->synopsis);
    fputs(".br\n", out);
}

static void write_action(FILE *out, const struct action *action) {
    AUTO_FREE char *name = memory_format("sonde-%s", action->name);
    write_head(out, name, action->summary);
    write_synopsis(out, action);
    fputs(".SH DESCRIPTION\n", out);
    AUTO_FREE char *text =
        memory_format("%s. %s", action->summary, action->description ? action->description : "");
    write_line(out, text);
    if (action->subjects)
        write_choices_section(out, action->subjects);
    fputs(".SH OPTIONS\n", out);
    for (const struct parameter *option = options; option < options + option_count; option++)
        if (option->actions & action->bit)
            write_option(out, option);
    if (grammar_find_option("filter", action->bit))
        write_choices_section(out, &key_choices);
    if (action->examples[0])
        fputs(".SH EXAMPLES\n", out);
    for (size_t i = 0; i < COUNT_OF(action->examples) && action->examples[i]; i++) {
        write_line(out, action->examples[i]);
        fputs(".br\n", out);
    }
    fputs(".SH SEE ALSO\n.BR sonde (1)\n", out);
}

static void write_overview(FILE *out) {
    write_head(out, "sonde", "show where a program's time goes");
    fputs(".B sonde\n\\&./PROGRAM [ARG...]\n.br\n", out);
    for (size_t i = 0; i < action_count; i++)
        write_synopsis(out, &actions[i]);
    fputs(".SH DESCRIPTION\n", out);
    write_line(out, "Sonde profiles optimized programs as they are, with their threads, child "
                    "processes and MPI ranks. 'sonde ./PROGRAM' collects hotspots. An action or "
                    "option takes one dash or two, and its value after '=' or a space.");
    fputs(".SH ACTIONS\n", out);
    for (size_t i = 0; i < action_count; i++)
        write_entry(out, actions[i].name, actions[i].summary);
    write_choices_section(out, &analysis_choices);
    fputs(".SH EXIT STATUS\n", out);
    write_line(out, "0 for success, 1 for failure and 2 for wrong usage; but 'sonde collect' "
                    "exits with the program's status.");
    fputs(".SH SEE ALSO\n", out);
    for (size_t i = 0; i < action_count; i++)
        fprintf(out, ".BR sonde\\-%s (1)%s\n", actions[i].name, i + 1 < action_count ? "," : "");
    fputs(".PP\nThe whole manual starts at\n.I share/doc/sonde/README.md\n"
          "in the installation.\n",
          out);
}

void manual_write_page(const struct action *action, FILE *out) {
    if (action)
        write_action(out, action);
    else
        write_overview(out);
}
