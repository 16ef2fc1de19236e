#include "base/spelling.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

size_t spelling_dash_length(const char *text) {
    uint32_t code = 0;
    size_t length = *text ? text_decode(text, &code) : 0;
    bool is_dash = code == '-' || (code >= 0x2010 && code <= 0x2015) /* hyphen to horizontal bar */
                   || code == 0x2212 /* minus sign */ || code == 0xff0d /* full-width hyphen */;
    return is_dash ? length : 0;
}

size_t spelling_pasted_space_length(const char *text) {
    uint32_t code = 0;
    size_t length = *text ? text_decode(text, &code) : 0;
    return code == 0xa0 || code == 0x2007 || code == 0x202f ? length : 0;
}

static size_t space_length(const char *text) {
    return isspace((unsigned char)*text) ? 1 : spelling_pasted_space_length(text);
}

static char *copy_plain(struct arena *arena, const char *typed) {
    while (space_length(typed))
        typed += space_length(typed);
    char *plain = arena_allocate(arena, strlen(typed) + 1);
    size_t size = 0;
    size_t trimmed_size = 0;
    while (*typed) {
        size_t space = space_length(typed);
        size_t dash = spelling_dash_length(typed);
        if (space) {
            plain[size++] = ' ';
            typed += space;
            continue;
        }
        plain[size++] = (char)(dash ? '-' : *typed);
        typed += dash ? dash : 1;
        trimmed_size = size;
    }
    plain[trimmed_size] = '\0';
    return plain;
}

const char *spelling_plain(struct arena *arena, const char *typed) {
    return copy_plain(arena, typed);
}

const char *spelling_name(struct arena *arena, const char *typed) {
    char *name = copy_plain(arena, typed);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return name;
}

const char *spelling_path(struct arena *arena, const char *typed) {
    const char *home = getenv("HOME");
    bool in_home = typed[0] == '~' && (typed[1] == '/' || typed[1] == '\0');
    return in_home && home && *home ? arena_format(arena, "%s%s", home, typed + 1) : typed;
}

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

static size_t sign_length(const char *text) {
    return *text == '+' || *text == '-';
}

enum number_form spelling_number(struct arena *arena, const char *typed, double *number) {
    char *text = copy_plain(arena, typed);
    char *whole = text + sign_length(text);
    size_t whole_digits = count_digits(whole);
    size_t fraction_digits = 0;
    char *end = whole + whole_digits;
    bool has_comma = *end == ',';
    if (has_comma || *end == '.') {
        *end++ = '.';
        fraction_digits = count_digits(end);
        end += fraction_digits;
    }
    if (*end == 'e' || *end == 'E') {
        char *exponent = end + 1 + sign_length(end + 1);
        if (count_digits(exponent))
            end = exponent + count_digits(exponent);
    }
    if (*end || whole_digits + fraction_digits == 0)
        return NUMBER_MALFORMED;
    if (has_comma && fraction_digits == 3 && whole_digits >= 1 && whole_digits <= 3 &&
        *whole != '0')
        return NUMBER_AMBIGUOUS;
    *number = strtod(text, NULL);
    return NUMBER_VALID;
}

struct error *spelling_number_within(struct arena *arena, const char *typed, double minimum,
                                     double maximum, double *number) {
    enum number_form form = spelling_number(arena, typed, number);
    if (form == NUMBER_AMBIGUOUS)
        return error_usage("the comma in '%s' is ambiguous; write a decimal point, or no separator",
                           typed);
    if (form == NUMBER_MALFORMED)
        return error_usage("'%s' is not a number; give one from %.10g to %.10g, without a unit",
                           typed, minimum, maximum);
    if (*number < minimum || *number > maximum)
        return error_usage("'%s' is out of range; give a number from %.10g to %.10g", typed,
                           minimum, maximum);
    return NULL;
}
