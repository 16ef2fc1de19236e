/* Anchors come first: lines whose text occurs once in each version or, without the source, the
 * first lines of functions. Equal neighbours of an anchor then move with it. What is left between
 * them was edited in place, as far as both versions have lines there. */
#include "report/compare_lines.h"

#include "base/file.h"
#include "base/interner.h"

#include <string.h>

#define LINE_LIMIT (1U << 20)
#define REPEATED UINT32_MAX

/* Of each version, by line: the id of what identifies it, or 0; and its partner, or 0. */
struct versions {
    struct interner texts;
    u32_vector ids[2], partners[2];
};

static void versions_deinit(struct versions *versions) {
    interner_deinit(&versions->texts);
    for (size_t side = 0; side < 2; side++) {
        vector_deinit(&versions->ids[side]);
        vector_deinit(&versions->partners[side]);
    }
}

static bool is_named(const struct result *result, uint32_t file, const char *name) {
    return strcmp(file_base_name(result->files.items[file].path), name) == 0;
}

/* False unless just one file of that name was saved, and can be read. */
static bool read_source(const struct result *result, const char *name, struct buffer *text) {
    uint32_t blob = 0;
    for (uint32_t file = 1; file < result->files.count; file++) {
        if (!result->files.items[file].source || !is_named(result, file, name))
            continue;
        if (blob)
            return false;
        blob = result->files.items[file].source;
    }
    struct error *error = blob ? result_read_blob(result, blob, text) : NULL;
    bool is_read = blob && !error;
    error_destroy(error);
    return is_read;
}

static void identify_by_text(struct interner *texts, struct buffer *source, u32_vector *ids) {
    vector_push(ids, 0);
    for (char *rest = buffer_text(source); rest && ids->count < LINE_LIMIT;) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "\r")] = '\0';
        vector_push(ids, interner_add(texts, line + strspn(line, " \t")));
    }
}

static void identify_by_function(struct interner *texts, const struct result *result,
                                 const char *name, u32_vector *ids) {
    vector_resize(ids, 1);
    VECTOR_FOR_EACH (site, &result->sites)
        if (site->line >= ids->count && site->line < LINE_LIMIT &&
            is_named(result, site->file, name))
            vector_resize(ids, site->line + 1);
    VECTOR_FOR_EACH (function, &result->functions)
        if (function->line && function->line < ids->count && is_named(result, function->file, name))
            ids->items[function->line] = interner_add(texts, function->name);
}

static void join(struct versions *versions, uint32_t first, uint32_t second) {
    versions->partners[0].items[first] = second;
    versions->partners[1].items[second] = first;
}

static void join_unique(struct versions *versions) {
    size_t count = versions->texts.strings.count + 1;
    AUTO_FREE uint32_t *places = memory_allocate(2 * count, sizeof *places);
    for (size_t side = 0; side < 2; side++) {
        for (uint32_t line = 1; line < versions->ids[side].count; line++) {
            uint32_t *place = &places[2 * (size_t)versions->ids[side].items[line] + side];
            *place = *place ? REPEATED : line;
        }
    }
    for (size_t id = 1; id < count; id++) {
        uint32_t first = places[2 * id], second = places[2 * id + 1];
        if (first && second && first != REPEATED && second != REPEATED)
            join(versions, first, second);
    }
}

static void join_if_free(struct versions *versions, uint32_t first, uint32_t second,
                         bool only_equal) {
    if (second && second < versions->ids[1].count && !versions->partners[0].items[first] &&
        !versions->partners[1].items[second] &&
        (!only_equal || versions->ids[0].items[first] == versions->ids[1].items[second]))
        join(versions, first, second);
}

static void spread_down(struct versions *versions, bool only_equal) {
    const u32_vector *partners = &versions->partners[0];
    for (uint32_t line = 1; line < partners->count; line++)
        if (line == 1 || partners->items[line - 1])
            join_if_free(versions, line, partners->items[line - 1] + 1, only_equal);
}

static void spread_up(struct versions *versions) {
    const u32_vector *partners = &versions->partners[0];
    for (uint32_t line = (uint32_t)partners->count - 1; line > 1; line--)
        if (partners->items[line])
            join_if_free(versions, line - 1, partners->items[line] - 1, true);
}

void compare_lines_map(const struct result *const results[2], const char *const files[2],
                       u32_vector *lines) {
    CLEANUP(versions_deinit) struct versions versions = {0};
    CLEANUP(buffer_deinit) struct buffer first = {0};
    CLEANUP(buffer_deinit) struct buffer second = {0};
    bool has_source =
        read_source(results[0], files[0], &first) && read_source(results[1], files[1], &second);
    for (size_t side = 0; side < 2; side++) {
        if (has_source)
            identify_by_text(&versions.texts, side ? &second : &first, &versions.ids[side]);
        else
            identify_by_function(&versions.texts, results[side], files[side], &versions.ids[side]);
        vector_resize(&versions.partners[side], versions.ids[side].count);
    }
    join_unique(&versions);
    if (has_source) {
        spread_down(&versions, true);
        spread_up(&versions);
    }
    spread_down(&versions, false);
    *lines = versions.partners[0];
    versions.partners[0] = (u32_vector){0};
}
