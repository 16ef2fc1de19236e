#include "records/record_input.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Real records pack about 25 to 1, and gzip reaches 1,000 to 1. */
#define PACKING_LIMIT 200
#define PACKING_SLACK_BYTES (1 << 20)

#define MESSAGE_LIMIT 200
#define MESSAGES_LIMIT 1000

static struct error *too_large(void) {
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
        return too_large();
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

void record_add_message(struct buffer *messages, const char *text, size_t length) {
    length = MIN(length, MESSAGE_LIMIT);
    while (length && strchr(" .:", text[length - 1]))
        length--;
    if (!length || messages->size > MESSAGES_LIMIT ||
        (messages->size && memmem(messages->bytes, messages->size, text, length)))
        return;
    if (messages->size)
        buffer_append_text(messages, "\n");
    buffer_append(messages, text, length);
}

void record_deinit(struct record *record) {
    arena_deinit(&record->arena);
    vector_deinit(&record->loops);
}

struct error *record_read(struct record *record, const char *path, enum record_format format) {
    static struct error *(*const readers[])(struct record *, struct record_input *) = {
        [RECORD_GCC_JSON] = gcc_json_read,
        [RECORD_GCC_TEXT] = gcc_text_read,
        [RECORD_CLANG_YAML] = clang_yaml_read,
    };
    CLEANUP(file_close) int descriptor = file_open_regular(path);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return error_failure("cannot be read (%s)", strerror(errno));
    if (status.st_size > RECORD_SIZE_LIMIT)
        return too_large();
    if (!status.st_size && format != RECORD_GCC_JSON)
        return NULL;
    struct record_input input = {.file = gzdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "r")};
    if (!input.file)
        return error_failure("cannot be read (%s)", strerror(errno));
    struct error *error = readers[format](record, &input);
    gzclose(input.file);
    if (!input.error)
        return error;
    error_destroy(error);
    return input.error;
}
