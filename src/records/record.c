#include "records/record.h"

#include "base/file.h"
#include "records/record_input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MESSAGE_LIMIT 200
#define MESSAGES_LIMIT 1000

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
        return record_input_too_large();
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
