/* The parser. It reads the words twice: first to find the action, since options may come before it
 * and mean different things to different actions, and then to apply them. */
#include "cli/invocation.h"

#include "base/clock.h"
#include "base/spelling.h"
#include "cli/grammar.h"
#include "cli/mistake.h"
#include "cli/words.h"

#include <string.h>

#define ANY_ACTION (~0U)

struct parser {
    struct invocation *invocation;
    struct words words;
    bool action_is_ahead; /* its word has not been read yet */
};

void invocation_deinit(struct invocation *invocation) {
    vector_deinit(&invocation->finalize.search_directories);
    vector_deinit(&invocation->finalize.source_search_directories);
    vector_deinit(&invocation->report.selection.filters);
    vector_deinit(&invocation->selection.included_tasks);
    vector_deinit(&invocation->selection.excluded_tasks);
    vector_deinit(&invocation->import.paths);
    arena_deinit(&invocation->arena);
}

static const struct action *action_named_by(struct word word) {
    bool is_name = word.kind == WORD_BARE || word.kind == WORD_DASHED;
    return is_name ? grammar_find_action(word.name, word.kind == WORD_DASHED) : NULL;
}

static bool starts_program(struct word word) {
    return word.kind == WORD_SEPARATOR || (word.kind == WORD_BARE && strchr(word.typed, '/'));
}

/* A program with no action before it is collected with the first analysis. */
static void imply_collect(struct invocation *invocation) {
    invocation->action = grammar_find_action("collect", false);
    invocation->subject = analyses[0].name;
}

static struct error *find_action(struct parser *parser) {
    struct invocation *invocation = parser->invocation;
    struct words words = parser->words;
    struct word unknown = {WORD_END};
    for (struct word word = words_take(&words); word.kind != WORD_END; word = words_take(&words)) {
        invocation->action = action_named_by(word);
        if (invocation->action) {
            parser->action_is_ahead = true;
            return NULL;
        }
        if (starts_program(word)) {
            if (unknown.kind != WORD_END)
                break;
            imply_collect(invocation);
            return NULL;
        }
        /* After an unknown option, a bare word may be its value. */
        if (word.kind == WORD_BARE && unknown.kind == WORD_END)
            return mistake_unknown_action(word);
        const struct parameter *option =
            word.kind == WORD_DASHED ? grammar_find_option(word.name, ANY_ACTION) : NULL;
        if (!option && unknown.kind == WORD_END)
            unknown = word;
        if (option && option->value_name && !word.value)
            words_take_value(&words);
    }
    if (unknown.kind != WORD_END)
        return mistake_unknown_option(unknown, NULL);
    return error_usage("no action is named; try 'sonde ./PROGRAM', or 'sonde help'");
}

/* A forgotten value must not swallow the option or separator that follows it. */
static bool value_follows(struct words words) {
    struct word word = words_take(&words);
    if (word.kind == WORD_DASHED)
        return !grammar_find_option(word.name, ANY_ACTION);
    return word.kind == WORD_BARE;
}

static struct error *apply_option(struct parser *parser, struct word word) {
    const struct action *action = parser->invocation->action;
    const struct parameter *option = grammar_find_option(word.name, action->bit);
    if (!option)
        return mistake_unknown_option(word, action);

    const char *value = word.value;
    if (value && !option->value_name)
        return error_usage("--%s takes no value; leave out '=%s'", option->name, value);
    if (!value && option->value_name && value_follows(parser->words))
        value = words_take_value(&parser->words);
    if (option->value_name && (!value || !*value))
        return error_usage("--%s needs a value; write --%s %s", option->name, option->name,
                           option->value_name);

    struct error *cause = option->read(option, value, parser->invocation);
    struct error *error = cause ? error_usage("--%s: %s", option->name, cause->message) : NULL;
    error_destroy(cause);
    return error;
}

static struct error *apply_subject(struct invocation *invocation, const char *typed) {
    const struct action *action = invocation->action;
    if (action->subject_rule == SUBJECT_FILES) {
        vector_push(&invocation->import.paths, spelling_path(&invocation->arena, typed));
        return NULL;
    }
    if (invocation->subject || action->subject_rule == SUBJECT_NONE ||
        action->subject_rule == SUBJECT_VERBATIM)
        return mistake_extra_word(typed, action);
    if (!action->subjects) {
        invocation->subject = typed;
        return NULL;
    }
    struct error *error =
        grammar_choose(action->subjects, typed, &invocation->arena, &invocation->subject_index);
    if (error)
        return mistake_explain_subject(error, typed, action);
    invocation->subject = action->subjects->at(invocation->subject_index).name;
    return NULL;
}

static struct error *apply_word(struct parser *parser, struct word word) {
    struct invocation *invocation = parser->invocation;
    if (parser->action_is_ahead && action_named_by(word)) {
        parser->action_is_ahead = false;
        if (invocation->action->subject_rule == SUBJECT_VERBATIM)
            invocation->command = words_take_rest(&parser->words);
        return word.value ? apply_subject(invocation, word.value) : NULL;
    }
    if (word.kind == WORD_SEPARATOR)
        return NULL;
    /* In `sonde help --limit`, the option is the topic. */
    if (invocation->action->bit == ACTION_HELP)
        return invocation->subject ? NULL : apply_subject(invocation, word.name);
    if (word.kind == WORD_DASHED)
        return apply_option(parser, word);
    return apply_subject(invocation, word.typed);
}

static struct error *apply_words(struct parser *parser) {
    struct invocation *invocation = parser->invocation;
    while (!invocation->wants_help) {
        struct words before = parser->words;
        struct word word = words_take(&parser->words);
        if (word.kind == WORD_END)
            break;
        bool is_program = word.kind == WORD_BARE && invocation->subject;
        if (invocation->action->launches && (is_program || word.kind == WORD_SEPARATOR)) {
            invocation->command = words_take_rest(is_program ? &before : &parser->words);
            break;
        }
        TRY(apply_word(parser, word));
    }
    return NULL;
}

static struct error *check_selection(const struct collect_selection *selection, bool attaches) {
    uint32_t first = MAX(selection->start_frame, 1);
    if (selection->stop_frame && selection->stop_frame <= first)
        return error_usage(
            "--stop-frame %u leaves no frame, as it is the first that is not recorded; "
            "for frame %u alone, write --stop-frame %u",
            selection->stop_frame, first, first + 1);
    if (attaches && (selection->start_frame || selection->stop_frame ||
                     selection->included_tasks.count || selection->excluded_tasks.count))
        return error_usage(
            "frames and tasks cannot be seen after an attach; start the program under Sonde");
    return NULL;
}

static struct error *check_loop_options(const struct invocation *invocation) {
    enum second_run second_run = analyses[invocation->subject_index].second_run;
    if (!second_run && (invocation->survey_directory || invocation->loops))
        return error_usage("--%s is for tripcounts, roofline and dependencies; leave it out, or "
                           "collect one of those",
                           invocation->loops ? "loops" : "from");
    if (invocation->measures_roofs && second_run != SECOND_RUN_ROOFLINE)
        return error_usage("--measure-roofs is for roofline; leave it out, or collect that");
    return NULL;
}

static struct error *check_collect(struct invocation *invocation) {
    TRY(check_loop_options(invocation));
    const char *program = invocation->command ? invocation->command[0] : NULL;
    int targets =
        (program != NULL) + (invocation->target_pid != 0) + (invocation->target_name != NULL);
    if ((!targets && !invocation->survey_directory) || (program && !*program))
        return error_usage("the program is missing; write 'sonde %s %s -- PROGRAM [ARG...]'",
                           invocation->action->name, invocation->subject);
    if (targets > 1)
        return error_usage("there is more than one target; give a program, --target-pid or "
                           "--target-process");
    bool attaches = targets && !program;
    if (attaches && invocation->sampler == SAMPLER_TIMER)
        return error_usage("the timer cannot be loaded into a running process; leave out --sampler "
                           "timer, or start the program under Sonde");
    TRY(check_selection(&invocation->selection, attaches));
    invocation->command = program ? invocation->command : NULL;
    struct collect_window *window = &invocation->window;
    if (window->duration_ns && window->duration_ns <= window->resume_after_ns) {
        double resume_s = (double)window->resume_after_ns / NS_PER_S;
        double duration_s = (double)window->duration_ns / NS_PER_S;
        return error_usage("--duration %g is not after --resume-after %g, and both count from the "
                           "launch or attach; to record %g s, write --duration %g",
                           duration_s, resume_s, duration_s, resume_s + duration_s);
    }
    if (window->resume_after_ns)
        window->start_paused = window->resume_after_ns >= NS_PER_US;
    return NULL;
}

static struct error *check_complete(struct invocation *invocation) {
    const struct action *action = invocation->action;
    if (action->subject_rule == SUBJECT_REQUIRED && !invocation->subject)
        return error_usage("the %s is missing; choose %s, as in '%s'", action->subjects->noun,
                           grammar_list_choices(action->subjects, &invocation->arena),
                           action->examples[0]);
    return action->launches ? check_collect(invocation) : NULL;
}

struct error *invocation_parse(struct invocation *invocation, char *const *words) {
    *invocation = (struct invocation){.words = words};
    struct parser parser = {invocation, {&invocation->arena, words}};
    TRY(find_action(&parser));
    TRY(apply_words(&parser));
    if (!invocation->wants_help)
        return check_complete(invocation);
    invocation->subject = invocation->action->name;
    invocation->action = grammar_find_action("help", false);
    return NULL;
}
