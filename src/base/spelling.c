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

enum {
    LONGEST_WORD = 96
};

static bool same_letter(char a, char b) {
    return tolower((uint8_t)a) == tolower((uint8_t)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *before = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                row[j] = i + j;
                continue;
            }
            size_t best = MIN(above[j], row[j - 1]) + 1;
            size_t replaced = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, replaced);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, before[j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a_length % 3][b_length];
}

void spelling_consider(struct nearest *nearest, const char *candidate) {
    size_t typed_length = strlen(nearest->typed), length = strlen(candidate);
    size_t allowed = MIN(typed_length / 3 + (typed_length > 2), 4), distance = SIZE_MAX;
    if (MAX(typed_length, length) <= LONGEST_WORD && length <= typed_length + allowed)
        distance = edit_distance(nearest->typed, typed_length, candidate, length);
    if (distance > allowed) {
        /* A part of a name is a worse match than a misspelling, and better than nothing. */
        if (typed_length < 3 || !strcasestr(candidate, nearest->typed))
            return;
        distance = allowed + 1 + length - typed_length;
    }
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
