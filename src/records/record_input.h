/* A record's bytes, unpacked a piece at a time so that memory does not grow with the file. */
#pragma once

#include "records/record.h"

#include <zlib.h>

struct record_input {
    gzFile file;
    uint64_t total;
    struct span rest;    /* of the current piece; the reader takes bytes from its front */
    struct error *error; /* why the input ended early; whoever opened it takes this */
    uint8_t piece[1 << 15];
};

/* The error for a record past RECORD_SIZE_LIMIT. */
MUST_USE struct error *record_input_too_large(void);

/* False if no bytes are left. */
bool record_input_fill(struct record_input *input);
/* Replaces `line` by the next one, without its ending. A line that has none is an error. */
bool record_input_line(struct record_input *input, struct buffer *line);

/* Adds a line to a loop's messages, unless it is there already or they are long enough. */
void record_add_message(struct buffer *messages, const char *text, size_t length);

MUST_USE struct error *gcc_json_read(struct record *record, struct record_input *input);
MUST_USE struct error *gcc_text_read(struct record *record, struct record_input *input);
MUST_USE struct error *clang_yaml_read(struct record *record, struct record_input *input);
