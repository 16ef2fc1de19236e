#include "records/record_input.h"

#include <string.h>

/* Real records pack about 25 to 1, and gzip reaches 1,000 to 1. */
#define PACKING_LIMIT 200
#define PACKING_SLACK_BYTES (1 << 20)

struct error *record_input_too_large(void) {
    return error_damaged("is larger than %d MB", RECORD_SIZE_LIMIT >> 20);
}

static struct error *check_piece(struct record_input *input, int size) {
    int code = Z_OK;
    gzerror(input->file, &code);
    if (code == Z_BUF_ERROR)
        return error_damaged("is cut short");
    if (size < 0 || code != Z_OK)
        return error_damaged("is damaged");
    if (input->total > RECORD_SIZE_LIMIT)
        return record_input_too_large();
    if (input->total > PACKING_SLACK_BYTES + (uint64_t)gzoffset(input->file) * PACKING_LIMIT)
        return error_damaged("unpacks to more than %d times its size", PACKING_LIMIT);
    if (memchr(input->piece, 0, (size_t)size))
        return error_damaged("is not text");
    return NULL;
}

bool record_input_fill(struct record_input *input) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (input->rest.size || input->error)
        return !input->error;
    int size = gzread(input->file, input->piece, sizeof input->piece);
    size_t skipped =
        !input->total && size >= 3 && !memcmp(input->piece, byte_order_mark, 3) ? 3 : 0;
    input->total += (uint64_t)MAX(size, 0);
    input->error = check_piece(input, size);
    if (!input->error)
        input->rest = (struct span){input->piece + skipped, (size_t)size - skipped};
    return input->rest.size;
}

bool record_input_line(struct record_input *input, struct buffer *line) {
    line->size = 0;
    while (record_input_fill(input)) {
        const uint8_t *end = memchr(input->rest.bytes, '\n', input->rest.size);
        size_t size = end ? (size_t)(end - input->rest.bytes) + 1 : input->rest.size;
        buffer_append(line, input->rest.bytes, size);
        input->rest = (struct span){input->rest.bytes + size, input->rest.size - size};
        if (line->size > RECORD_PIECE_LIMIT) {
            input->error = error_damaged("has a line of more than %d MB", RECORD_PIECE_LIMIT >> 20);
        } else if (end) {
            line->size -= line->size > 1 && line->bytes[line->size - 2] == '\r' ? 2 : 1;
            return true;
        }
    }
    if (line->size && !input->error)
        input->error = error_damaged("is cut short");
    return false;
}
