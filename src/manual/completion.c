/* The data of the shells' completion. A question has its answers as lines of WORD:SUMMARY, after
 * which a line may name a kind of word that the shell itself can list, such as <file>. */
#include "manual/manual.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

static void write_answer(FILE *out, const char *before, struct choice choice, const char *after) {
    AUTO_FREE char *line = memory_format("%s%s%s:%s", before, choice.name, after, choice.summary);
    CLEANUP(buffer_deinit) struct buffer word = {0};
    text_append_shell_word(&word, line);
    fprintf(out, " \\\n        %s", buffer_text(&word));
}

static void write_choices(FILE *out, const struct choices *choices, const char *after) {
    for (size_t i = 0; choices->at(i).name; i++)
        write_answer(out, "", choices->at(i), after);
}

static void write_actions(FILE *out) {
    for (size_t i = 0; i < action_count; i++)
        write_answer(out, "", (struct choice){actions[i].name, actions[i].summary}, "");
}

#define ANSWER ") printf '%%s\\n'"
#define END " ;;\n"

static void write_values(FILE *out, const struct parameter *option) {
    const char *name = option->value_name;
    if (option->choices)
        write_choices(out, option->choices, option->choices == &knob_choices ? "=" : "");
    else if (strncmp(name, "KEY", strlen("KEY")) == 0)
        write_choices(out, &key_choices, strchr(name, '=') ? "=" : "");
    else if (strcmp(name, "DIR") == 0 || strcmp(name, "RESULT") == 0)
        fputs(" '<folder>'", out);
    else if (strcmp(name, "FILE") == 0 || strcmp(name, "BINARY") == 0)
        fputs(" '<file>'", out);
}

static void write_subjects(FILE *out, const struct action *action) {
    if (action->subjects) {
        write_choices(out, action->subjects, "");
    } else if (action->bit == ACTION_HELP) {
        write_actions(out);
        write_choices(out, &analysis_choices, "");
        write_choices(out, &report_choices, "");
    } else if (action->subject_rule == SUBJECT_OPTIONAL) {
        fputs(" '<folder>'", out);
    }
}

static void write_action(FILE *out, const struct action *action) {
    fprintf(out, "    'action %s'", action->name);
    if (action->letter)
        fprintf(out, " | 'action %c'", action->letter);
    fprintf(out, ") echo %s" END, action->name);

    bool takes_files =
        action->subject_rule == SUBJECT_FILES || action->subject_rule == SUBJECT_VERBATIM;
    fprintf(out, "    'subjects %s'" ANSWER "%s", action->name, takes_files ? " '<file>'" : "");
    write_subjects(out, action);
    fputs(END, out);
    if (action->launches || takes_files)
        fprintf(out, "    'rest %s') echo '<%s>'" END, action->name,
                takes_files ? "file" : "command");

    fprintf(out, "    'options %s'" ANSWER, action->name);
    for (const struct parameter *option = options; option < options + option_count; option++)
        if (option->actions & action->bit)
            write_answer(out, "--", (struct choice){option->name, option->summary}, "");
    fputs(END, out);

    for (const struct parameter *option = options; option < options + option_count; option++) {
        if (!(option->actions & action->bit) || !option->value_name)
            continue;
        fprintf(out, "    'values %s %s'", action->name, option->name);
        if (option->letter)
            fprintf(out, " | 'values %s %c'", action->name, option->letter);
        fprintf(out, ANSWER);
        write_values(out, option);
        fputs(END, out);
    }
}

void manual_write_completion_table(FILE *out) {
    fprintf(out, "_sonde_table() {\n    case $1 in\n    actions" ANSWER);
    write_actions(out);
    fputs(END, out);
    for (size_t i = 0; i < action_count; i++)
        write_action(out, &actions[i]);
    for (const struct parameter *knob = knobs; knob < knobs + knob_count; knob++) {
        if (!knob->choices)
            continue;
        fprintf(out, "    'knob %s'" ANSWER, knob->name);
        write_choices(out, knob->choices, "");
        fputs(END, out);
    }
    fputs("    *) return 1 ;;\n    esac\n}\n", out);
}
