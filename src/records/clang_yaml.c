/* clang's -fsave-optimization-record: a YAML document for each remark, from "--- !Kind" to "...".
 * A loop's reasons come first, each at the line that it is about, and then the loop's outcome. */
#include "base/text.h"
#include "records/record_input.h"

#include <string.h>
#include <yaml.h>

#define DEPTH_LIMIT 16

enum field {
    FIELD_OTHER,
    FIELD_PASS,
    FIELD_NAME,
    FIELD_FUNCTION,
    FIELD_LOCATION,
    FIELD_ARGUMENTS,
    FIELD_FILE,
    FIELD_LINE,
    FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = {"",         "Pass", "Name", "Function",
                                                     "DebugLoc", "Args", "File", "Line"};

struct level {
    bool is_mapping, has_key;
    enum field key;
};

struct reader {
    struct record *record;
    struct buffer line, document;
    struct buffer fields[FIELD_COUNT]; /* of the current document */
    struct level levels[DEPTH_LIMIT + 1];
    size_t depth;
    struct buffer reasons, reasons_function;
};

static void reader_deinit(struct reader *reader) {
    buffer_deinit(&reader->line);
    buffer_deinit(&reader->document);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        buffer_deinit(&reader->fields[i]);
    buffer_deinit(&reader->reasons);
    buffer_deinit(&reader->reasons_function);
}

static struct error *malformed(void) {
    return error_damaged("is not an optimization record of clang");
}

static void take_scalar(struct reader *reader, const char *text) {
    struct level *level = &reader->levels[reader->depth];
    level->has_key = level->is_mapping && !level->has_key;
    if (level->has_key) {
        level->key = FIELD_OTHER;
        for (enum field field = FIELD_PASS; field < FIELD_COUNT; field++)
            if (strcmp(text, field_names[field]) == 0)
                level->key = field;
        return;
    }
    enum field top = reader->levels[1].key;
    if (reader->depth == 1 || (reader->depth == 3 && top == FIELD_ARGUMENTS))
        buffer_append_text(&reader->fields[top], text);
    else if (reader->depth == 2 && top == FIELD_LOCATION)
        buffer_append_text(&reader->fields[level->key], text);
}

static struct error *take_event(struct reader *reader, const yaml_event_t *event) {
    switch (event->type) {
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        if (reader->depth == DEPTH_LIMIT)
            return error_damaged("is nested more than %d levels deep", DEPTH_LIMIT);
        reader->levels[reader->depth].has_key = false;
        reader->levels[++reader->depth] = (struct level){event->type == YAML_MAPPING_START_EVENT};
        return NULL;
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        reader->depth--;
        return NULL;
    case YAML_SCALAR_EVENT:
        take_scalar(reader, (const char *)event->data.scalar.value);
        return NULL;
    case YAML_ALIAS_EVENT:
        return malformed();
    default:
        return NULL;
    }
}

static struct error *parse_document(struct reader *reader) {
    for (size_t i = 0; i < FIELD_COUNT; i++)
        reader->fields[i].size = 0;
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_failure("cannot be read (out of memory)");
    yaml_parser_set_input_string(&parser, reader->document.bytes, reader->document.size);
    struct error *error = NULL;
    for (bool has_ended = false; !has_ended && !error;) {
        yaml_event_t event;
        error = yaml_parser_parse(&parser, &event) ? take_event(reader, &event) : malformed();
        has_ended = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return error;
}

static const char *field_text(struct reader *reader, enum field field) {
    return buffer_text(&reader->fields[field]);
}

static void add_loop(struct reader *reader, bool is_vectorized) {
    struct arena *arena = &reader->record->arena;
    unsigned long long line = strtoull(field_text(reader, FIELD_LINE), NULL, 10);
    if (line && line <= UINT32_MAX)
        vector_push(&reader->record->loops,
                    (struct recorded_loop){
                        .function = arena_copy_string(arena, field_text(reader, FIELD_FUNCTION)),
                        .file = arena_copy_string(arena, field_text(reader, FIELD_FILE)),
                        .line = (uint32_t)line,
                        .is_vectorized = is_vectorized,
                        .messages = arena_copy_string(arena, buffer_text(&reader->reasons))});
    reader->reasons.size = 0;
}

static void take_remark(struct reader *reader) {
    static const char preamble[] = "loop not vectorized: ";
    const char *name = field_text(reader, FIELD_NAME);
    const char *function = field_text(reader, FIELD_FUNCTION);
    const char *text = field_text(reader, FIELD_ARGUMENTS);
    bool is_vectorized = strcmp(name, "Vectorized") == 0;
    if (is_vectorized || strcmp(function, buffer_text(&reader->reasons_function)) != 0) {
        reader->reasons.size = reader->reasons_function.size = 0;
        buffer_append_text(&reader->reasons_function, function);
    }
    text += text_starts_with(text, preamble) ? strlen(preamble) : 0;
    bool is_summary = strcmp(name, "MissedDetails") == 0 || text_starts_with(name, "Interleav");
    if (!is_summary)
        record_add_message(&reader->reasons, text, strcspn(text, "\n"));
    /* A loop that passed the tests of legality ends with what became of interleaving it. */
    bool is_missed = text_starts_with(buffer_text(&reader->document), "--- !Missed");
    if (is_vectorized || strcmp(name, "Interleaved") == 0 || (is_missed && is_summary) ||
        text_starts_with(name, "MissedExplicitly") || strcmp(name, "AllDisabled") == 0)
        add_loop(reader, is_vectorized);
}

static struct error *take_line(struct reader *reader, const char *line) {
    struct buffer *document = &reader->document;
    if (!document->size && !*line)
        return NULL;
    if (text_starts_with(line, "--- !") != !document->size)
        return malformed();
    buffer_append_text(document, line);
    buffer_append_text(document, "\n");
    if (document->size > RECORD_PIECE_LIMIT)
        return error_damaged("has a remark of more than %d MB", RECORD_PIECE_LIMIT >> 20);
    if (strcmp(line, "...") != 0)
        return NULL;
    if (strstr(buffer_text(document), "loop-vectorize")) {
        TRY(parse_document(reader));
        if (strcmp(field_text(reader, FIELD_PASS), "loop-vectorize") == 0)
            take_remark(reader);
    }
    document->size = 0;
    return NULL;
}

struct error *clang_yaml_read(struct record *record, struct record_input *input) {
    CLEANUP(reader_deinit) struct reader reader = {record};
    while (record_input_line(input, &reader.line))
        TRY(take_line(&reader, buffer_text(&reader.line)));
    return reader.document.size ? error_damaged("is cut short") : NULL;
}
