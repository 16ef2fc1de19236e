#include "report/compare_names.h"

#include "base/file.h"
#include "profile/key.h"
#include "report/compare_lines.h"

#include <inttypes.h>
#include <string.h>

#define THREAD_NAME_LENGTH 15

/* The name of the module or file that holds a function. */
typedef const char *home_reader(const struct result *result,
                                const struct result_function *function);

static const char *module_of(const struct result *result, const struct result_function *function) {
    return result->modules.items[function->module].name;
}

static const char *file_of(const struct result *result, const struct result_function *function) {
    return file_base_name(result->files.items[function->file].path);
}

struct couple {
    uint32_t homes[2];
    uint32_t shared; /* functions */
};

/* The homes of both results share one numbering. */
struct census {
    struct interner homes;
    u32_vector sizes[2]; /* by home: its functions in each result */
    VECTOR(struct couple) couples;
};

static void census_deinit(struct census *census) {
    interner_deinit(&census->homes);
    vector_deinit(&census->sizes[0]);
    vector_deinit(&census->sizes[1]);
    vector_deinit(&census->couples);
}

static void count_homes(struct census *census, const struct result *const *results,
                        home_reader *home_of) {
    for (size_t side = 0; side < 2; side++) {
        vector_resize(&census->sizes[side],
                      results[0]->functions.count + results[1]->functions.count + 1);
        VECTOR_FOR_EACH (function, &results[side]->functions)
            census->sizes[side]
                .items[interner_add(&census->homes, home_of(results[side], function))]++;
    }
}

/* Only homes that the other result lacks can have been renamed. */
static void count_couples(struct census *census, const struct result *const *results,
                          home_reader *home_of) {
    CLEANUP(interner_deinit) struct interner functions = {0};
    CLEANUP(map_deinit) struct map first_homes = {0};
    CLEANUP(map_deinit) struct map places = {0};
    for (size_t side = 0; side < 2; side++) {
        VECTOR_FOR_EACH (function, &results[side]->functions) {
            const char *home_name = home_of(results[side], function);
            uint32_t home = interner_find(&census->homes, home_name);
            if (!*home_name || census->sizes[!side].items[home])
                continue;
            uint32_t name = interner_add(&functions, function->name);
            uint32_t first =
                side ? map_get(&first_homes, name) : map_intern(&first_homes, name, home);
            if (!side || !first)
                continue;
            uint32_t place =
                map_intern(&places, map_pair(first, home), (uint32_t)census->couples.count + 1);
            if (place > census->couples.count)
                vector_push(&census->couples, (struct couple){{first, home}});
            census->couples.items[place - 1].shared++;
        }
    }
}

static int compare_couples(const void *left, const void *right) {
    const struct couple *first = left, *second = right;
    int order = COMPARE(second->shared, first->shared);
    return order ? order
                 : COMPARE(map_pair(first->homes[0], first->homes[1]),
                           map_pair(second->homes[0], second->homes[1]));
}

static void renaming_add(struct renaming *renaming, const char *earlier, const char *later) {
    if (interner_add(&renaming->earlier, earlier) > renaming->later.count)
        vector_push(&renaming->later, later);
}

static const char *renaming_apply(const struct renaming *renaming, const char *name) {
    uint32_t id = interner_find(&renaming->earlier, name);
    return id ? renaming->later.items[id - 1] : name;
}

/* Two homes are one if they share half of the functions of the smaller. */
static void find_renamed(struct compare_names *names, home_reader *home_of,
                         struct renaming *renaming) {
    CLEANUP(census_deinit) struct census census = {0};
    count_homes(&census, names->results, home_of);
    count_couples(&census, names->results, home_of);
    vector_sort(&census.couples, compare_couples);
    VECTOR_FOR_EACH (couple, &census.couples) {
        uint32_t *first = &census.sizes[0].items[couple->homes[0]];
        uint32_t *second = &census.sizes[1].items[couple->homes[1]];
        if (!*first || !*second || 2 * couple->shared < MIN(*first, *second))
            continue;
        *first = *second = 0;
        renaming_add(
            renaming, interner_string(&census.homes, couple->homes[0]),
            arena_copy_string(&names->arena, interner_string(&census.homes, couple->homes[1])));
    }
}

void compare_names_init(struct compare_names *names, const struct result *const results[2]) {
    *names = (struct compare_names){{results[0], results[1]}};
    find_renamed(names, module_of, &names->modules);
    find_renamed(names, file_of, &names->files);
    for (size_t i = 0; i < names->modules.later.count; i++)
        renaming_add(
            &names->programs,
            arena_format(&names->arena, "%.*s", THREAD_NAME_LENGTH,
                         names->modules.earlier.strings.items[i]),
            arena_format(&names->arena, "%.*s", THREAD_NAME_LENGTH, names->modules.later.items[i]));
}

static void renaming_deinit(struct renaming *renaming) {
    interner_deinit(&renaming->earlier);
    vector_deinit(&renaming->later);
}

void compare_names_deinit(struct compare_names *names) {
    arena_deinit(&names->arena);
    renaming_deinit(&names->modules);
    renaming_deinit(&names->files);
    renaming_deinit(&names->programs);
    interner_deinit(&names->mapped_files);
    VECTOR_FOR_EACH (lines, &names->line_maps)
        vector_deinit(lines);
    vector_deinit(&names->line_maps);
}

const char *compare_names_filter(struct compare_names *names, size_t side, const char *filter) {
    const struct {
        enum key_id key;
        const struct renaming *renaming;
    } keys[] = {{KEY_MODULE, &names->modules},
                {KEY_PROCESS, &names->programs},
                {KEY_THREAD, &names->programs},
                {KEY_SOURCE_FILE, &names->files}};
    size_t length = strcspn(filter, "!=");
    const char *value = filter + length + strspn(filter + length, "!=");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = key_table[keys[i].key].name;
        if (strlen(key) != length || strncasecmp(filter, key, length) != 0)
            continue;
        const struct renaming *renaming = keys[i].renaming;
        for (size_t j = 0; j < renaming->later.count; j++) {
            const char *both[2] = {renaming->earlier.strings.items[j], renaming->later.items[j]};
            if (strcmp(value, both[!side]) == 0)
                return arena_format(&names->arena, "%.*s%s", (int)(value - filter), filter,
                                    both[side]);
        }
    }
    return filter;
}

const char *compare_names_module(const struct compare_names *names, const char *name) {
    return renaming_apply(&names->modules, name);
}

const char *compare_names_program(const struct compare_names *names, const char *name) {
    return renaming_apply(&names->programs, name);
}

const char *compare_names_file(const struct compare_names *names, const char *name) {
    return renaming_apply(&names->files, name);
}

uint64_t compare_names_line(struct compare_names *names, const char *file, uint64_t line) {
    uint32_t id = interner_add(&names->mapped_files, file);
    if (id > names->line_maps.count) {
        vector_resize(&names->line_maps, id);
        const char *files[2] = {file, compare_names_file(names, file)};
        compare_lines_map(names->results, files, vector_last(&names->line_maps));
    }
    const u32_vector *lines = &names->line_maps.items[id - 1];
    return line < lines->count ? lines->items[line] : line;
}

bool compare_names_place(struct compare_names *names, const char *name, struct buffer *out) {
    const char *colon = strrchr(name, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits) {
        buffer_append_text(out, name);
        return true;
    }
    const char *start = name;
    for (const char *at; (at = strstr(start, " at ")) && at < colon;)
        start = at + strlen(" at ");
    AUTO_FREE char *file = memory_format("%.*s", (int)(colon - start), start);
    uint64_t line = compare_names_line(names, file, strtoull(colon + 1, NULL, 10));
    if (line)
        buffer_format(out, "%.*s%s:%" PRIu64 "%s", (int)(start - name), name,
                      compare_names_file(names, file), line, colon + 1 + digits);
    else
        buffer_append_text(out, name);
    return line != 0;
}
