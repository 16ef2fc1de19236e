#include "store/chunk_reader.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

enum {
    SEARCH_STEP = 65536,
    SILENCE_OF_THE_DEAD_S = 5
};

struct error *chunk_reader_init(struct chunk_reader *reader, const char *path) {
    *reader = (struct chunk_reader){.descriptor = file_open_regular(path)};
    if (reader->descriptor < 0)
        return error_damaged("cannot read the journal %s: %s; copy the whole result directory, or "
                             "collect again",
                             path, strerror(errno));
    reader->decompressor = ZSTD_createDCtx();
    return NULL;
}

void chunk_reader_deinit(struct chunk_reader *reader) {
    file_close(&reader->descriptor);
    ZSTD_freeDCtx(reader->decompressor);
    buffer_deinit(&reader->stored);
    buffer_deinit(&reader->records);
}

struct journal_status chunk_reader_status(const struct chunk_reader *reader) {
    struct journal_status status = reader->status;
    struct stat file = {0};
    int locked = flock(reader->descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
    if (!locked)
        flock(reader->descriptor, LOCK_UN);
    fstat(reader->descriptor, &file);
    status.size = MAX((uint64_t)file.st_size, status.offset);
    status.being_written =
        locked == EWOULDBLOCK || (locked && time(NULL) - file.st_mtime < SILENCE_OF_THE_DEAD_S);
    return status;
}

void chunk_reader_count_damage(struct chunk_reader *reader, uint64_t offset, uint64_t size) {
    if (size && !reader->status.damaged_bytes)
        reader->status.first_damage_offset = offset;
    reader->status.damaged_bytes += size;
}

static void skip_damage(struct chunk_reader *reader, uint64_t size) {
    chunk_reader_count_damage(reader, reader->status.offset, size);
    reader->status.offset += size;
}

/* Reads up to `size` bytes into `stored`. */
static void read_at(struct chunk_reader *reader, uint64_t offset, size_t size) {
    reader->stored.size = 0;
    ssize_t got =
        pread(reader->descriptor, buffer_reserve(&reader->stored, size), size, (off_t)offset);
    reader->stored.size = got > 0 ? (size_t)got : 0;
}

static bool parse_header(const uint8_t *bytes, struct chunk_header *header) {
    if (memcmp(bytes, CHUNK_MAGIC, sizeof header->magic) != 0)
        return false;
    memcpy(header, bytes, sizeof *header);
    return header->header_crc == chunk_header_crc(header) && header->raw_size <= CHUNK_SIZE_LIMIT &&
           header->stored_size <= CHUNK_SIZE_LIMIT;
}

static bool find_header(struct chunk_reader *reader) {
    for (size_t step = sizeof reader->header;; step = SEARCH_STEP) {
        read_at(reader, reader->status.offset, step);
        if (reader->stored.size < sizeof reader->header)
            return false;
        size_t start = 0, starts = reader->stored.size - sizeof reader->header + 1;
        while (start < starts && !parse_header(reader->stored.bytes + start, &reader->header))
            start++;
        skip_damage(reader, start);
        if (start < starts)
            return true;
    }
}

static bool decompress(struct chunk_reader *reader) {
    const struct chunk_header *header = &reader->header;
    if (chunk_crc(reader->stored.bytes, reader->stored.size) != header->payload_crc)
        return false;
    reader->records.size = 0;
    uint8_t *records = buffer_reserve(&reader->records, header->raw_size);
    reader->records.size = header->raw_size;
    return ZSTD_decompressDCtx(reader->decompressor, records, header->raw_size,
                               reader->stored.bytes, reader->stored.size) == header->raw_size;
}

bool chunk_reader_next(struct chunk_reader *reader) {
    while (find_header(reader)) {
        read_at(reader, reader->status.offset + sizeof reader->header, reader->header.stored_size);
        if (reader->stored.size < reader->header.stored_size)
            return false;
        if (decompress(reader)) {
            reader->chunk_offset = reader->status.offset;
            reader->status.offset += sizeof reader->header + reader->header.stored_size;
            return true;
        }
        /* Bytes may be missing as well as wrong, so the next header can be anywhere. */
        skip_damage(reader, sizeof reader->header);
    }
    return false;
}
