#include "analysis/loop_pragma.h"

#include "analysis/loop_variables.h"
#include "base/map.h"

#include <string.h>

struct writer {
    const struct source_tokens *tokens;
    const struct pragma_hint *hints;
    size_t hint_count;
    struct arena *arena;
    struct loop_variables variables;
    struct map named; /* by token: the variables that were dealt with */
    struct buffer text, privates, caution;
    const char *handed_on;
};

/* NULL if it has been named before. */
static const char *take_name(struct writer *writer, const struct loop_assignment *assignment) {
    if (map_get(&writer->named, assignment->name))
        return NULL;
    map_set(&writer->named, assignment->name, 1);
    const struct source_token *token = &writer->tokens->list.items[assignment->name];
    return arena_format(writer->arena, "%.*s", (int)token->size, token->text);
}

/* The machine code does not always tell a maximum from a minimum. The statement that first mentions
 * the variable may: by a function's name, or by a comparison. NULL if it does not. */
static const char *read_extreme(const struct source_tokens *tokens, size_t name) {
    size_t begin = name, end = name;
    while (begin && !source_token_is(tokens, begin - 1, "; {"))
        begin--;
    while (end < tokens->list.count && !source_token_is(tokens, end, "; {"))
        end++;
    const char *extreme = NULL;
    for (size_t i = begin; i < end; i++) {
        if (source_token_is(tokens, i, "max fmax fmaxf MAX dmax1 amax1"))
            return "max";
        if (source_token_is(tokens, i, "min fmin fminf MIN dmin1 amin1"))
            return "min";
        bool is_left = source_tokens_match(tokens, i - 1, name);
        if (source_token_is(tokens, i, "< <= > >=") &&
            (is_left || source_tokens_match(tokens, i + 1, name)))
            extreme = source_token_is(tokens, i, "< <=") == is_left ? "max" : "min";
        else if (extreme && source_token_is(tokens, i, "?") &&
                 source_tokens_match(tokens, i + 1, name))
            return strcmp(extreme, "max") == 0 ? "min" : "max";
    }
    return extreme;
}

/* `assignment` may be NULL. */
static const char *spell(const struct writer *writer, const char *operation,
                         const struct loop_assignment *assignment) {
    static const char *const in_fortran[][2] = {
        {"&", "iand"}, {"|", "ior"}, {"^", "ieor"}, {"&&", ".and."}, {"||", ".or."}};
    for (size_t i = 0; writer->tokens->syntax != SYNTAX_C && i < COUNT_OF(in_fortran); i++)
        if (strcmp(operation, in_fortran[i][0]) == 0)
            return in_fortran[i][1];
    if (*operation)
        return operation;
    const char *extreme = assignment ? read_extreme(writer->tokens, assignment->name) : NULL;
    return extreme ? extreme : "OPERATOR";
}

/* Whether the hint is about a variable of the text, which then has its clause. */
static bool add_reduction(struct writer *writer, const struct pragma_hint *hint) {
    bool is_found = false;
    VECTOR_FOR_EACH (assignment, &writer->variables.assignments) {
        if (assignment->role != VARIABLE_CARRIED || assignment->line != hint->line)
            continue;
        is_found = true;
        const char *name = take_name(writer, assignment);
        if (name)
            buffer_format(&writer->text, " reduction(%s:%s)",
                          spell(writer, hint->operation, assignment), name);
    }
    return is_found;
}

/* A compiler may give the addition another line than its statement's. So a reduction that is
 * matched to no line belongs to the text's carried variable, if it has only one. */
static void add_stray_reduction(struct writer *writer, const char *operation) {
    const struct loop_assignment *only = NULL;
    bool is_alone = true;
    VECTOR_FOR_EACH (assignment, &writer->variables.assignments) {
        if (assignment->role != VARIABLE_CARRIED)
            continue;
        is_alone &= !only || only->name == assignment->name;
        only = assignment;
    }
    const char *name = only && is_alone ? take_name(writer, only) : "VARIABLE";
    if (!name)
        return;
    const char *clause = arena_format(writer->arena, " reduction(%s:%s)",
                                      spell(writer, operation, is_alone ? only : NULL), name);
    if (!strstr(buffer_text(&writer->text), clause))
        buffer_append_text(&writer->text, clause);
}

static void add_reductions(struct writer *writer) {
    CLEANUP(vector_deinit) u32_vector strays = {0};
    for (uint32_t i = 0; i < writer->hint_count; i++)
        if (writer->hints[i].operation && !add_reduction(writer, &writer->hints[i]))
            vector_push(&strays, i);
    VECTOR_FOR_EACH (index, &strays)
        add_stray_reduction(writer, writer->hints[*index].operation);
    if (strstr(buffer_text(&writer->text), "(OPERATOR:"))
        buffer_append_text(&writer->caution, " Put min or max for OPERATOR.");
    if (strstr(buffer_text(&writer->text), ":VARIABLE)"))
        buffer_append_text(&writer->caution, " Gather the reduction in a plain variable, and put "
                                             "its name for VARIABLE.");
}

static bool is_scratch(const struct writer *writer, uint32_t line) {
    for (size_t i = 0; i < writer->hint_count; i++)
        if (!writer->hints[i].operation && writer->hints[i].line == line)
            return true;
    return false;
}

static void add_variable(struct writer *writer, const struct loop_assignment *assignment) {
    bool is_element = assignment->role == VARIABLE_ARRAY || assignment->role == VARIABLE_POINTER;
    if (is_element && !is_scratch(writer, assignment->line))
        return;
    const char *name = take_name(writer, assignment);
    if (!name)
        return;
    if (assignment->role == VARIABLE_CARRIED && !assignment->is_step)
        writer->handed_on = name;
    if (assignment->role == VARIABLE_CARRIED)
        buffer_format(&writer->caution,
                      " `%s` passes from one iteration to the next: work it out from the index, "
                      "or make it a reduction.",
                      name);
    else if (assignment->role == VARIABLE_POINTER)
        buffer_format(&writer->caution, " Each thread needs its own copy of what `%s` points to.",
                      name);
    else
        buffer_format(&writer->privates, "%s%s", writer->privates.size ? ", " : "", name);
}

static void add_cautions(struct writer *writer) {
    if (!writer->tokens->list.count)
        buffer_append_text(&writer->caution, " Its source was not saved: make private what it "
                                             "assigns to and does not declare.");
    else if (!writer->variables.line)
        buffer_format(&writer->caution,
                      " No counted `%s` loop could be read at this line: OpenMP needs one, with "
                      "its temporaries private.",
                      writer->tokens->syntax == SYNTAX_C ? "for" : "do");
    if (writer->variables.leaves_early)
        buffer_append_text(&writer->caution, " It can be left early, which OpenMP forbids.");
}

struct loop_pragma loop_pragma_write(const struct source_tokens *tokens, uint32_t line,
                                     const struct pragma_hint *hints, size_t hint_count,
                                     struct arena *arena) {
    struct writer writer = {tokens, hints, hint_count, arena};
    loop_variables_init(&writer.variables, tokens, line);
    buffer_append_text(&writer.text, tokens->syntax == SYNTAX_C ? "#pragma omp parallel for"
                                                                : "!$omp parallel do");
    add_cautions(&writer);
    add_reductions(&writer);
    VECTOR_FOR_EACH (assignment, &writer.variables.assignments)
        add_variable(&writer, assignment);
    if (writer.privates.size)
        buffer_format(&writer.text, " private(%s)", buffer_text(&writer.privates));
    struct loop_pragma pragma = {
        arena_format(arena, "%s", buffer_text(&writer.text)),
        writer.variables.line ? writer.variables.line : line,
        arena_format(arena, "%s", writer.caution.size ? buffer_text(&writer.caution) + 1 : ""),
        writer.variables.line != 0, writer.handed_on};
    loop_variables_deinit(&writer.variables);
    map_deinit(&writer.named);
    buffer_deinit(&writer.text);
    buffer_deinit(&writer.privates);
    buffer_deinit(&writer.caution);
    return pragma;
}
