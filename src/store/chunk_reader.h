/* Finds, checks and decompresses the chunks of a journal file. */
#pragma once

#include "store/journal_format.h"
#include "store/journal_reader.h"

struct chunk_reader {
    int descriptor;
    struct journal_status status;
    struct ZSTD_DCtx_s *decompressor;
    struct buffer stored;
    /* The chunk that was read last. */
    uint64_t chunk_offset;
    struct chunk_header header;
    struct buffer records;
};

MUST_USE struct error *chunk_reader_init(struct chunk_reader *reader, const char *path);
void chunk_reader_deinit(struct chunk_reader *reader);

/* False if no whole chunk follows. Damage before the chunk is skipped and counted. */
bool chunk_reader_next(struct chunk_reader *reader);
void chunk_reader_count_damage(struct chunk_reader *reader, uint64_t offset, uint64_t size);
/* With the file's size and its writer's state as they are now. */
struct journal_status chunk_reader_status(const struct chunk_reader *reader);
