/* gcc's -fsave-optimization-record: [{generator}, [passes], [remarks]]. Few remarks are about
 * loops, and all would take gigabytes as a tree, so they are cut out one by one, and only those few
 * parsed.
 */
#include "records/gcc_analysis.h"
#include "records/record_input.h"

#include <jansson.h>
#include <string.h>

#define DEPTH_LIMIT 256
#define REMARK_SIZE_LIMIT (16 << 20)

enum section {
    SECTION_GENERATOR = 1,
    SECTION_PASSES,
    SECTION_REMARKS,
};

struct reader {
    struct record *record;
    struct gcc_analysis analysis;
    struct buffer object; /* the text of the one that is being cut out */
    struct buffer message;
    unsigned depth, section;
    bool in_string, is_escaped, in_object, has_ended;
};

static void reader_deinit(struct reader *reader) {
    gcc_analysis_deinit(&reader->analysis);
    buffer_deinit(&reader->object);
    buffer_deinit(&reader->message);
}

static struct error *malformed(void) {
    return error_damaged("is not an optimization record of gcc");
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key)) ?: "";
}

static uint32_t line_of(const json_t *location) {
    json_int_t line = json_integer_value(json_object_get(location, "line"));
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* A message is a list of strings, expressions and statements. */
static char *message_of(struct reader *reader, const json_t *remark) {
    const json_t *parts = json_object_get(remark, "message");
    reader->message.size = 0;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        buffer_append_text(&reader->message, json_string_value(part) ?: text_of(part, "expr"));
        buffer_append_text(&reader->message, text_of(part, "stmt"));
    }
    return buffer_text(&reader->message);
}

static uint32_t host_line_of(const json_t *remark) {
    const json_t *chain = json_object_get(remark, "inlining_chain");
    for (size_t i = json_array_size(chain); i-- > 0;) {
        uint32_t line = line_of(json_object_get(json_array_get(chain, i), "site"));
        if (line)
            return line;
    }
    return 0;
}

static void take_remark(struct reader *reader, const json_t *remark) {
    char *message = message_of(reader, remark);
    if (gcc_outcome_of(message) != GCC_NO_OUTCOME) {
        const json_t *location = json_object_get(remark, "location");
        struct recorded_loop loop = {text_of(remark, "function"), text_of(location, "file"),
                                     line_of(location), host_line_of(remark)};
        gcc_analysis_finish(&reader->analysis, reader->record, loop, message);
        return;
    }
    if (strstr(message, "=== analyze_loop_nest ==="))
        gcc_analysis_forget(&reader->analysis);
    /* Notes are appended to the failure before them. */
    bool is_failure = strcmp(text_of(remark, "kind"), "failure") == 0;
    for (const char *line; (line = strsep(&message, "\n")); is_failure = false)
        gcc_analysis_take(&reader->analysis, line, is_failure);
    const json_t *children = json_object_get(remark, "children");
    for (size_t i = 0; i < json_array_size(children); i++)
        take_remark(reader, json_array_get(children, i));
}

static bool mentions(const struct reader *reader, const char *words) {
    return memmem(reader->object.bytes, reader->object.size, words, strlen(words));
}

/* The reason that ends an analysis stands between it and the outcome, as a failure of its own. */
static bool is_wanted(const struct reader *reader) {
    if (reader->section == SECTION_GENERATOR)
        return true;
    return mentions(reader, "=== analyze_loop_nest ===") ||
           (!mentions(reader, "\"children\"") &&
            (mentions(reader, "\"failure\"") || mentions(reader, "loop vectorized")));
}

static struct error *take_object(struct reader *reader) {
    if (reader->object.size > REMARK_SIZE_LIMIT) {
        gcc_analysis_forget(&reader->analysis);
        return NULL;
    }
    if (!is_wanted(reader))
        return NULL;
    json_t *object = json_loadb((const char *)reader->object.bytes, reader->object.size, 0, NULL);
    if (!object)
        return malformed();
    if (reader->section == SECTION_GENERATOR)
        reader->record->compiler_version = arena_copy_string(
            &reader->record->arena, text_of(json_object_get(object, "generator"), "version"));
    else
        take_remark(reader, object);
    json_decref(object);
    return NULL;
}

static unsigned object_depth(const struct reader *reader) {
    return reader->section == SECTION_GENERATOR ? 1 : 2;
}

static struct error *open_level(struct reader *reader, uint8_t byte) {
    if (reader->depth == DEPTH_LIMIT)
        return error_damaged("is nested more than %d levels deep", DEPTH_LIMIT);
    reader->section += reader->depth == 1;
    if (!reader->in_object) {
        reader->in_object = reader->depth == object_depth(reader);
        if (reader->has_ended || (byte == '{') != reader->in_object)
            return malformed();
    }
    reader->depth++;
    return NULL;
}

static void keep(struct reader *reader, const uint8_t *begin, const uint8_t *end) {
    if (reader->object.size <= REMARK_SIZE_LIMIT)
        buffer_append(&reader->object, begin, (size_t)(end - begin));
}

static struct error *take_piece(struct reader *reader, struct span piece) {
    const uint8_t *begin = piece.bytes;
    const uint8_t *end = piece.bytes + piece.size;
    for (const uint8_t *at = begin; at < end; at++) {
        if (reader->in_string) {
            reader->in_string = reader->is_escaped || *at != '"';
            reader->is_escaped = !reader->is_escaped && *at == '\\';
        } else if (*at == '[' || *at == '{') {
            begin = reader->in_object ? begin : at;
            TRY(open_level(reader, *at));
        } else if (reader->depth && (*at == ']' || *at == '}')) {
            reader->has_ended = --reader->depth == 0;
            if (!reader->in_object || reader->depth != object_depth(reader))
                continue;
            keep(reader, begin, at + 1);
            TRY(take_object(reader));
            reader->object.size = 0;
            reader->in_object = false;
        } else if (reader->in_object) {
            reader->in_string = *at == '"';
        } else if (!strchr(", \t\r\n", *at)) {
            return malformed();
        }
    }
    if (reader->in_object)
        keep(reader, begin, end);
    return NULL;
}

struct error *gcc_json_read(struct record *record, struct record_input *input) {
    CLEANUP(reader_deinit) struct reader reader = {record};
    for (; record_input_fill(input); input->rest.size = 0)
        TRY(take_piece(&reader, input->rest));
    if (!reader.has_ended)
        return error_damaged("is cut short");
    if (reader.section < SECTION_REMARKS || !record->compiler_version || !*record->compiler_version)
        return malformed();
    return NULL;
}
