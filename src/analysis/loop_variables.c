#include "analysis/loop_variables.h"

#define HEADING_LINES 3
#define UPDATES "+= -= *= /= %= &= |= ^= <<= >>= ++ --"
#define MEMBER_SIGNS ". -> ::"
#define STATEMENT_WORDS "else return do goto case delete throw"

struct reader {
    const struct source_tokens *tokens;
    bool is_c;
    size_t begin, body, end; /* tokens: of its first word, of its body, and past its last */
    u32_vector owned;        /* names that each thread has for itself without a clause */
};

static bool is(const struct reader *reader, size_t index, const char *words) {
    return source_token_is(reader->tokens, index, words);
}

static size_t skip(const struct reader *reader, size_t index) {
    return source_tokens_skip(reader->tokens, index);
}

static size_t find(const struct reader *reader, size_t index, const char *words) {
    while (index < reader->end && !is(reader, index, words))
        index = skip(reader, index);
    return index;
}

static size_t skip_c_statement(const struct reader *reader, size_t index) {
    for (;; index++) {
        while (is(reader, index, "for while if switch"))
            index = skip(reader, index + 1);
        index = is(reader, index, "{") ? skip(reader, index) : find(reader, index, ";") + 1;
        if (!is(reader, index, "else"))
            return index;
    }
}

static bool is_label(const struct reader *reader, size_t index) {
    return !source_token_is_name(reader->tokens, index) && !is(reader, index, ";");
}

static size_t skip_do_construct(const struct reader *reader) {
    bool has_label = is_label(reader, reader->begin + 1);
    size_t depth = 1, index = reader->body;
    for (; depth && index < reader->end; index++) {
        if (has_label)
            depth -= is(reader, index - 1, ";") &&
                     source_tokens_match(reader->tokens, index, reader->begin + 1);
        else if (is(reader, index, "enddo") ||
                 (is(reader, index, "do") && is(reader, index - 1, "end")))
            depth--;
        else
            depth += is(reader, index, "do") && !is_label(reader, index + 1);
    }
    return find(reader, index, ";");
}

/* The first on the line, or else the nearest above it. */
static bool find_loop(struct reader *reader, uint32_t line) {
    const struct source_token *list = reader->tokens->list.items;
    size_t count = reader->tokens->list.count, begin = count;
    for (size_t i = 0; i < count && list[i].line <= line; i++)
        if (list[i].line + HEADING_LINES >= line && is(reader, i, "for do while") &&
            !is(reader, i - 1, "end") && (begin == count || list[begin].line < list[i].line))
            begin = i;
    if (!is(reader, begin, reader->is_c ? "for" : "do") ||
        is(reader, begin + 1, "while concurrent ;"))
        return false;
    size_t limit = begin + LOOP_VARIABLES_TOKEN_LIMIT;
    reader->begin = begin;
    reader->end = MIN(count, limit);
    reader->body = reader->is_c ? skip(reader, begin + 1) : find(reader, begin, ";") + 1;
    size_t end = reader->is_c ? skip_c_statement(reader, begin) : skip_do_construct(reader);
    reader->end = MIN(end, count);
    return end < limit;
}

/* The token after the type that a declaration begins with; 0 for another statement. */
static size_t skip_type(const struct reader *reader, size_t index) {
    if (!source_token_is_name(reader->tokens, index) || is(reader, index, STATEMENT_WORDS))
        return 0;
    for (index++; is(reader, index, "::");)
        index += 2;
    if (is(reader, index, "<") && !is(reader, index + 1, "<")) {
        index = find(reader, index, "> ;");
        return is(reader, index, ">") ? index + 1 : 0;
    }
    return source_token_is_name(reader->tokens, index) || is(reader, index, "* & &&") ? index : 0;
}

static void own_declared(struct reader *reader, size_t index) {
    for (index = skip_type(reader, index); index && index < reader->end && !is(reader, index, ";");
         index = is(reader, index, "= :") ? find(reader, index, ", ; )") : skip(reader, index)) {
        if (is(reader, index, ")"))
            return;
        if (source_token_is_name(reader->tokens, index))
            vector_push(&reader->owned, (uint32_t)index);
    }
}

static void find_owned(struct reader *reader) {
    if (reader->is_c && is(reader, reader->begin + 3, "="))
        vector_push(&reader->owned, (uint32_t)reader->begin + 2);
    for (size_t i = reader->begin; i < reader->end; i++) {
        if (!reader->is_c && is(reader, i, "do") && !is(reader, i - 1, "end"))
            vector_push(&reader->owned, (uint32_t)find(reader, i, "= ;") - 1);
        else if (reader->is_c && is(reader, i, "for"))
            own_declared(reader, i + 2);
        else if (reader->is_c && i >= reader->body && is(reader, i, "; { }") &&
                 (!is(reader, i, ";") || !is(reader, find(reader, i + 1, "; )"), ")")) &&
                 !is(reader, i + 2, "<="))
            own_declared(reader, i + 1);
    }
}

static bool is_owned(const struct reader *reader, size_t index) {
    VECTOR_FOR_EACH (name, &reader->owned)
        if (source_tokens_match(reader->tokens, *name, index))
            return true;
    return false;
}

static bool is_variable(const struct reader *reader, size_t index) {
    return source_token_is_name(reader->tokens, index) &&
           !is(reader, index - 1, reader->is_c ? MEMBER_SIGNS : "%");
}

static size_t find_mention(const struct reader *reader, size_t name, size_t from, size_t to) {
    while (from < to &&
           !(source_tokens_match(reader->tokens, from, name) && is_variable(reader, from)))
        from++;
    return from;
}

static bool is_set_anew(const struct reader *reader, size_t index) {
    size_t end = find(reader, index, "; , )");
    return is(reader, index + 1, "=") && find_mention(reader, index, index + 1, end) == end;
}

static bool is_step(const struct reader *reader, size_t index) {
    return !is(reader, index + 1, "=") ||
           (is(reader, index + 3, "+ -") && source_tokens_match(reader->tokens, index, index + 2));
}

/* By the nearest declaration above. An array among parameters is a pointer. */
static bool is_c_array(const struct reader *reader, size_t name) {
    for (size_t i = reader->begin; i-- > 1;)
        if (source_tokens_match(reader->tokens, i, name) &&
            (is(reader, i - 1, "*") || source_token_is_name(reader->tokens, i - 1)) &&
            !is(reader, i - 1, STATEMENT_WORDS))
            return is(reader, i + 1, "[") && is(reader, find(reader, i, "; )"), ";");
    return false;
}

static void note_assignment(const struct reader *reader, size_t index,
                            struct loop_variables *variables) {
    size_t after = index + 1;
    while (is(reader, after, reader->is_c ? "[" : "("))
        after = skip(reader, after);
    bool is_assigned = reader->is_c
                           ? is(reader, after, "= " UPDATES) || is(reader, index - 1, "++ --")
                           : is(reader, after, "=") && !is(reader, index - 1, "( ,");
    bool is_target = reader->is_c && is(reader, index - 1, "*") && !is(reader, after, "++ --");
    if (!is_assigned || is_owned(reader, index))
        return;
    size_t first = find_mention(reader, index, reader->body, index);
    enum variable_role role = is_set_anew(reader, first) ? VARIABLE_TEMPORARY : VARIABLE_CARRIED;
    if (is_target || after > index + 1)
        role = !reader->is_c || is_c_array(reader, index) ? VARIABLE_ARRAY : VARIABLE_POINTER;
    vector_push(&variables->assignments,
                (struct loop_assignment){(uint32_t)first, reader->tokens->list.items[index].line,
                                         role, is_step(reader, index)});
}

/* A `break` after an inner loop's heading is taken to be that loop's. */
static bool leaves_early(const struct reader *reader) {
    bool has_inner = false;
    for (size_t i = reader->body; i < reader->end; i++) {
        has_inner |= is(reader, i, "for do while switch");
        if (is(reader, i, "return") ||
            (!has_inner && is(reader, i, reader->is_c ? "break" : "exit")))
            return true;
    }
    return false;
}

void loop_variables_init(struct loop_variables *variables, const struct source_tokens *tokens,
                         uint32_t line) {
    *variables = (struct loop_variables){0};
    struct reader reader = {tokens, tokens->syntax == SYNTAX_C};
    if (!find_loop(&reader, line))
        return;
    variables->line = tokens->list.items[reader.begin].line;
    variables->leaves_early = leaves_early(&reader);
    find_owned(&reader);
    for (size_t i = reader.body; i < reader.end; i++)
        if (is_variable(&reader, i))
            note_assignment(&reader, i, variables);
    vector_deinit(&reader.owned);
}

void loop_variables_deinit(struct loop_variables *variables) {
    vector_deinit(&variables->assignments);
}
