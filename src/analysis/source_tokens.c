#include "analysis/source_tokens.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define CONTINUATION_COLUMN 5

struct scanner {
    struct source_tokens *tokens;
    const char *at, *end, *line_start;
    uint32_t line;
    bool is_continued;
};

static bool looks_at(const struct scanner *scanner, const char *text) {
    size_t size = strlen(text);
    return (size_t)(scanner->end - scanner->at) >= size && memcmp(scanner->at, text, size) == 0;
}

static void step(struct scanner *scanner) {
    if (scanner->at < scanner->end && *scanner->at++ == '\n') {
        scanner->line++;
        scanner->line_start = scanner->at;
    }
}

/* Stops before the closing sign, or at the end of the line. */
static void skip_in_line(struct scanner *scanner, char closing) {
    for (step(scanner); scanner->at < scanner->end; step(scanner)) {
        if (*scanner->at == closing || *scanner->at == '\n')
            return;
        if (*scanner->at == '\\' && scanner->tokens->syntax == SYNTAX_C)
            step(scanner);
    }
}

static bool is_word_part(char sign) {
    return isalnum((unsigned char)sign) || sign == '_' || (unsigned char)sign > 127;
}

static void take_token(struct scanner *scanner) {
    static const char *const signs[] = {
        "<<=", ">>=", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=",
        "%=",  "&=",  "|=", "^=", "++", "--", "->", "::", "&&", "=>"};
    const char *start = scanner->at;
    size_t size = 0;
    while (start + size < scanner->end && is_word_part(start[size]))
        size++;
    bool is_name = size && !isdigit((unsigned char)*start);
    for (size_t i = 0; !size && i < COUNT_OF(signs); i++)
        size = looks_at(scanner, signs[i]) ? strlen(signs[i]) : 0;
    size = MAX(size, 1);
    vector_push(&scanner->tokens->list,
                (struct source_token){start, (uint32_t)size, scanner->line, is_name});
    scanner->at += size;
    scanner->is_continued = false;
}

/* True if it took something that only Fortran has. */
static bool scan_fortran(struct scanner *scanner) {
    struct source_tokens *tokens = scanner->tokens;
    char sign = *scanner->at;
    bool is_fixed = tokens->syntax == SYNTAX_FIXED_FORTRAN;
    bool has_ended = source_token_is(tokens, tokens->list.count - 1, ";");
    if (sign == '!' || (is_fixed && scanner->at == scanner->line_start && strchr("cC*", sign))) {
        skip_in_line(scanner, '\n');
        return true;
    }
    if (sign == '\n') {
        if (!scanner->is_continued && !has_ended)
            vector_push(&tokens->list, (struct source_token){";", 1, scanner->line});
    } else if (is_fixed && scanner->at - scanner->line_start == CONTINUATION_COLUMN &&
               sign != ' ' && memcmp(scanner->line_start, "     ", CONTINUATION_COLUMN) == 0) {
        tokens->list.count -= has_ended;
    } else if (sign == '&') {
        scanner->is_continued = true;
    } else {
        return false;
    }
    step(scanner);
    return true;
}

static void scan(struct scanner *scanner) {
    char sign = *scanner->at;
    bool is_c = scanner->tokens->syntax == SYNTAX_C;
    if (!is_c && scan_fortran(scanner))
        return;
    if (sign == '#' || (is_c && looks_at(scanner, "//"))) {
        skip_in_line(scanner, '\n');
    } else if (is_c && looks_at(scanner, "/*")) {
        scanner->at += 2;
        while (scanner->at < scanner->end && !looks_at(scanner, "*/"))
            step(scanner);
        step(scanner);
        step(scanner);
    } else if (sign == '"' || sign == '\'') {
        skip_in_line(scanner, sign);
        step(scanner);
    } else if ((unsigned char)sign <= ' ') {
        step(scanner);
    } else {
        take_token(scanner);
    }
}

void source_tokens_init(struct source_tokens *tokens, struct span text, enum source_syntax syntax) {
    *tokens = (struct source_tokens){syntax};
    if (!text.size)
        return;
    const char *start = (const char *)text.bytes;
    struct scanner scanner = {tokens, start, start + text.size, start, 1};
    while (scanner.at < scanner.end)
        scan(&scanner);
}

void source_tokens_deinit(struct source_tokens *tokens) {
    vector_deinit(&tokens->list);
}

static bool spells(const struct source_tokens *tokens, size_t index, const char *text,
                   size_t size) {
    const struct source_token *token = &tokens->list.items[index];
    return token->size == size &&
           (tokens->syntax == SYNTAX_C ? strncmp : strncasecmp)(token->text, text, size) == 0;
}

bool source_token_is(const struct source_tokens *tokens, size_t index, const char *words) {
    while (index < tokens->list.count && *words) {
        size_t size = strcspn(words, " ");
        if (spells(tokens, index, words, size))
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

bool source_token_is_name(const struct source_tokens *tokens, size_t index) {
    return index < tokens->list.count && tokens->list.items[index].is_name;
}

bool source_tokens_match(const struct source_tokens *tokens, size_t first, size_t second) {
    return MAX(first, second) < tokens->list.count &&
           spells(tokens, first, tokens->list.items[second].text, tokens->list.items[second].size);
}

size_t source_tokens_skip(const struct source_tokens *tokens, size_t index) {
    ptrdiff_t depth = 0;
    while (index < tokens->list.count) {
        depth += source_token_is(tokens, index, "( [ {") - source_token_is(tokens, index, ") ] }");
        index++;
        if (depth <= 0)
            break;
    }
    return index;
}
