#include "cli/value.h"

#include "base/clock.h"
#include "base/ranges.h"
#include "base/spelling.h"

#include <math.h>
#include <string.h>

static void *field_of(const struct parameter *parameter, struct invocation *invocation) {
    return (char *)invocation + parameter->field;
}

struct error *value_switch(const struct parameter *parameter, const char *typed,
                           struct invocation *invocation) {
    (void)typed;
    *(bool *)field_of(parameter, invocation) = true;
    return NULL;
}

struct error *value_choice(const struct parameter *parameter, const char *typed,
                           struct invocation *invocation) {
    size_t index = 0;
    TRY(grammar_choose(parameter->choices, typed, &invocation->arena, &index));
    *(unsigned *)field_of(parameter, invocation) = (unsigned)index;
    return NULL;
}

struct error *value_source(const struct parameter *parameter, const char *typed,
                           struct invocation *invocation) {
    size_t index = 0;
    TRY(grammar_choose(parameter->choices, typed, &invocation->arena, &index));
    unsigned source = (unsigned)parameter->unit;
    invocation->removed_sources &= ~source;
    const char *name = parameter->choices->at(index).name;
    bool is_wanted = !strcmp(name, "true") || !strcmp(name, "hw");
    *(is_wanted ? &invocation->added_sources : &invocation->removed_sources) |= source;
    return NULL;
}

struct error *value_list(const struct parameter *parameter, const char *typed,
                         struct invocation *invocation) {
    const char **list = field_of(parameter, invocation);
    const char *plain = spelling_plain(&invocation->arena, typed);
    *list = *list ? arena_format(&invocation->arena, "%s,%s", *list, plain) : plain;
    return NULL;
}

struct error *value_is_off(const struct parameter *parameter, const char *typed,
                           struct invocation *invocation) {
    size_t index = 0;
    TRY(grammar_choose(parameter->choices, typed, &invocation->arena, &index));
    *(bool *)field_of(parameter, invocation) = !strcmp(parameter->choices->at(index).name, "off");
    return NULL;
}

struct error *value_text(const struct parameter *parameter, const char *typed,
                         struct invocation *invocation) {
    *(const char **)field_of(parameter, invocation) = typed;
    return NULL;
}

struct error *value_ranges(const struct parameter *parameter, const char *typed,
                           struct invocation *invocation) {
    if (!ranges_are_valid(typed))
        return error_usage("'%s' is not a list of numbers; write it as in 0-3,8", typed);
    return value_text(parameter, typed, invocation);
}

struct error *value_texts(const struct parameter *parameter, const char *typed,
                          struct invocation *invocation) {
    vector_push((string_vector *)field_of(parameter, invocation), typed);
    return NULL;
}

struct error *value_filters(const struct parameter *parameter, const char *typed,
                            struct invocation *invocation) {
    /* The key is a name like any other; the value is the program's text, and stays as it is. */
    struct arena *arena = &invocation->arena;
    size_t key_length = strcspn(typed, "!=");
    const char *key = spelling_name(arena, arena_copy(arena, typed, key_length));
    string_vector *filters = field_of(parameter, invocation);
    vector_push(filters, arena_format(arena, "%s%s", key, typed + key_length));
    return NULL;
}

struct error *value_names(const struct parameter *parameter, const char *typed,
                          struct invocation *invocation) {
    const char **list = field_of(parameter, invocation);
    const char *names = spelling_name(&invocation->arena, typed);
    *list = *list ? arena_format(&invocation->arena, "%s,%s", *list, names) : names;
    return NULL;
}

struct error *value_path(const struct parameter *parameter, const char *typed,
                         struct invocation *invocation) {
    const char **path = field_of(parameter, invocation);
    if (*path)
        return error_usage("given twice, as '%s' and '%s'; keep one", *path, typed);
    *path = spelling_path(&invocation->arena, typed);
    return NULL;
}

struct error *value_paths(const struct parameter *parameter, const char *typed,
                          struct invocation *invocation) {
    string_vector *paths = field_of(parameter, invocation);
    vector_push(paths, spelling_path(&invocation->arena, typed));
    return NULL;
}

static struct error *read_number(const struct parameter *parameter, const char *typed,
                                 struct arena *arena, double *number) {
    return spelling_number_within(arena, typed, parameter->minimum, parameter->maximum, number);
}

struct error *value_results(const struct parameter *parameter, const char *typed,
                            struct invocation *invocation) {
    if (!invocation->result_directory)
        return value_path(parameter, typed, invocation);
    if (invocation->second_directory)
        return error_usage("'%s' is a third result; give one, or two to compare", typed);
    invocation->second_directory = spelling_path(&invocation->arena, typed);
    return NULL;
}

struct error *value_percent(const struct parameter *parameter, const char *typed,
                            struct invocation *invocation) {
    struct percentage *percentage = field_of(parameter, invocation);
    size_t length = strlen(typed);
    length -= length > 1 && typed[length - 1] == '%';
    percentage->is_given = true;
    return read_number(parameter, arena_copy(&invocation->arena, typed, length), &invocation->arena,
                       &percentage->value);
}

static struct error *read_duration(const struct parameter *parameter, const char *typed,
                                   struct arena *arena, uint64_t *duration_ns) {
    double units = 0;
    TRY(read_number(parameter, typed, arena, &units));
    *duration_ns = (uint64_t)llround(units * (double)parameter->unit);
    return NULL;
}

struct error *value_duration(const struct parameter *parameter, const char *typed,
                             struct invocation *invocation) {
    return read_duration(parameter, typed, &invocation->arena, field_of(parameter, invocation));
}

struct error *value_moment(const struct parameter *parameter, const char *typed,
                           struct invocation *invocation) {
    TRY(value_duration(parameter, typed, invocation));
    uint64_t *moment_ns = field_of(parameter, invocation);
    *moment_ns = MAX(*moment_ns, 1);
    return NULL;
}

struct error *value_limit(const struct parameter *parameter, const char *typed,
                          struct invocation *invocation) {
    if (strcmp(spelling_name(&invocation->arena, typed), "unlimited") != 0)
        return value_duration(parameter, typed, invocation);
    *(uint64_t *)field_of(parameter, invocation) = 0;
    return NULL;
}

struct error *value_count(const struct parameter *parameter, const char *typed,
                          struct invocation *invocation) {
    const char *plain = spelling_name(&invocation->arena, typed);
    if (plain[strspn(plain, "0123456789")])
        return error_usage("'%s' is not one whole number; give digits only", typed);
    double count = 0;
    TRY(read_number(parameter, typed, &invocation->arena, &count));
    *(uint32_t *)field_of(parameter, invocation) = (uint32_t)count;
    return NULL;
}

struct error *value_row_limit(const struct parameter *parameter, const char *typed,
                              struct invocation *invocation) {
    const char *plain = spelling_name(&invocation->arena, typed);
    double rows = 0;
    if (strcmp(plain, "all") != 0) {
        /* "1.000" is a thousand to many, so a count has no point at all. */
        bool has_point = strpbrk(plain, ".,");
        if (!has_point)
            TRY(read_number(parameter, typed, &invocation->arena, &rows));
        if (has_point || rows != floor(rows))
            return error_usage("'%s' is not a whole number; give digits only, or 'all'", typed);
    }
    *(size_t *)field_of(parameter, invocation) = rows > 0 ? (size_t)rows : REPORT_ALL_ROWS;
    return NULL;
}

struct error *value_time_range(const struct parameter *parameter, const char *typed,
                               struct invocation *invocation) {
    return selection_parse_time_range(typed, field_of(parameter, invocation));
}

static struct error *set_sort(struct report_request *request, const char *column, bool ascending) {
    if (request->sort_column)
        return error_usage("rows are sorted by one column; keep either '%s' or '%s'",
                           request->sort_column, column);
    request->sort_column = column;
    request->sort_ascending = ascending;
    return NULL;
}

struct error *value_sort_down(const struct parameter *parameter, const char *typed,
                              struct invocation *invocation) {
    const char *column = spelling_plain(&invocation->arena, typed);
    return set_sort(field_of(parameter, invocation), column, false);
}

struct error *value_sort_up(const struct parameter *parameter, const char *typed,
                            struct invocation *invocation) {
    const char *column = spelling_plain(&invocation->arena, typed);
    return set_sort(field_of(parameter, invocation), column, true);
}

struct error *value_knob(const struct parameter *parameter, const char *typed,
                         struct invocation *invocation) {
    struct arena *arena = &invocation->arena;
    size_t name_length = strcspn(typed, "=");
    size_t index = 0;
    TRY(grammar_choose(parameter->choices, arena_copy(arena, typed, name_length), arena, &index));
    const struct parameter *knob = &knobs[index];
    if (!typed[name_length] || !typed[name_length + 1])
        return error_usage("%s needs a value; write %s=%s", knob->name, knob->name,
                           knob->value_name);
    struct error *cause = knob->read(knob, typed + name_length + 1, invocation);
    struct error *error = cause ? error_usage("%s: %s", knob->name, cause->message) : NULL;
    error_destroy(cause);
    return error;
}
