/* Journals, through finalizing to a report. FUZZ_RANK_MARK divides the input into files, and
 * FUZZ_MARK a file into the records of its chunks. These are compressed and given checksums here,
 * except a part that starts as a chunk does, which is written as it is. */
#include "store/journal_format.h"
#include "store/result_directory.h"
#include "target.h"

#include <string.h>
#include <zstd.h>

enum {
    RANK_LIMIT = 8
};

static void append_chunk(struct buffer *file, struct span records) {
    static ZSTD_CCtx *compressor;
    if (!compressor)
        compressor = ZSTD_createCCtx();
    struct chunk_header header = {CHUNK_MAGIC, 1, .raw_size = (uint32_t)records.size};
    if (records.size >= sizeof header.magic &&
        memcmp(records.bytes, CHUNK_MAGIC, sizeof header.magic) == 0) {
        buffer_append(file, records.bytes, records.size);
        return;
    }
    size_t room = ZSTD_compressBound(records.size);
    uint8_t *chunk = buffer_reserve(file, sizeof header + room);
    header.stored_size = (uint32_t)ZSTD_compressCCtx(compressor, chunk + sizeof header, room,
                                                     records.bytes, records.size, 1);
    header.payload_crc = chunk_crc(chunk + sizeof header, header.stored_size);
    header.header_crc = chunk_header_crc(&header);
    memcpy(chunk, &header, sizeof header);
    file->size += sizeof header + header.stored_size;
}

struct result *fuzz_finalize_input(struct span input) {
    struct span chunks;
    for (int rank = 0; rank < RANK_LIMIT && fuzz_take_part(&input, FUZZ_RANK_MARK, &chunks);
         rank++) {
        CLEANUP(buffer_deinit) struct buffer file = {0};
        for (struct span records; fuzz_take_part(&chunks, FUZZ_MARK, &records);)
            append_chunk(&file, records);
        AUTO_FREE char *name = memory_format(RESULT_JOURNAL_PREFIX "%d", rank);
        free(fuzz_write(name, buffer_span(&file)));
    }
    return fuzz_finalize();
}

void fuzz_journal(struct span input) {
    fuzz_report(fuzz_finalize_input(input), input);
}
