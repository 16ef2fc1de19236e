#include "import/perf_stream.h"

#include "base/notice.h"

#include <zstd.h>

enum {
    FIRST_OWN_RECORD = 64,
    RECORD_OF_TRACING_DATA = 66,
    RECORD_OF_ROUND = 68,
    RECORD_OF_HARDWARE_TRACE = 71,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
    OWN_RECORD_LIMIT = 128,
    HEADER_SIZE = sizeof(struct perf_event_header),
    BLOCK_SIZE = 1 << 19,
    /* A round that is longer than either is ended early, which bounds the memory. */
    ROUND_BLOCK_LIMIT = 1024,
    ROUND_RECORD_LIMIT = 1 << 22,
    /* A real record differs from the last at least in its time, and so packs to over a byte. */
    RECORDS_PER_PACKED_BYTE = 16,
    SPARE_PACKED_RECORDS = 100000,
};

struct queued {
    struct perf_record record;
    uint64_t sequence;
};

typedef VECTOR(uint8_t *) block_list;

struct stream {
    struct perf_header *header;
    perf_stream_receiver *receive;
    void *context;
    VECTOR(struct queued) queue;
    uint64_t sequence, newest_ns, settled_ns;
    size_t round_record_count;

    ZSTD_DStream *decompressor;
    uint8_t *block; /* that is being filled */
    size_t filled, parsed;
    uint64_t packed_size, unpacked_count;
    block_list spare, of_this_round, of_last_round; /* full ones, which records may point into */
};

static void free_blocks(block_list *blocks) {
    VECTOR_FOR_EACH (block, blocks)
        free(*block);
    vector_deinit(blocks);
}

static void stream_deinit(struct stream *stream) {
    vector_deinit(&stream->queue);
    ZSTD_freeDStream(stream->decompressor);
    free(stream->block);
    free_blocks(&stream->spare);
    free_blocks(&stream->of_this_round);
    free_blocks(&stream->of_last_round);
}

static void move_blocks(block_list *from, block_list *to) {
    VECTOR_FOR_EACH (block, from)
        vector_push(to, *block);
    from->count = 0;
}

static int compare_queued(const void *left, const void *right) {
    const struct queued *first = left, *second = right;
    int order = COMPARE(first->record.time_ns, second->record.time_ns);
    return order ? order : COMPARE(first->sequence, second->sequence);
}

/* Delivers all that the round before held, and what is no newer. */
static struct error *end_round(struct stream *stream) {
    vector_sort(&stream->queue, compare_queued);
    size_t kept = 0;
    VECTOR_FOR_EACH (entry, &stream->queue) {
        if (entry->record.time_ns <= stream->settled_ns)
            TRY(stream->receive(stream->context, &entry->record));
        else
            stream->queue.items[kept++] = *entry;
    }
    stream->queue.count = kept;
    stream->settled_ns = stream->newest_ns;
    stream->round_record_count = 0;
    move_blocks(&stream->of_last_round, &stream->spare);
    move_blocks(&stream->of_this_round, &stream->of_last_round);
    return NULL;
}

static struct error *take(struct stream *stream, struct span bytes, uint64_t offset) {
    const struct import_file *file = stream->header->file;
    uint32_t type = perf_record_header(bytes).type;
    if (!type || type >= OWN_RECORD_LIMIT)
        return import_damage(file, offset, "a record has the unknown type %u", type);
    if (type == RECORD_OF_ROUND)
        return end_round(stream);
    if (type >= FIRST_OWN_RECORD)
        return perf_header_take(stream->header, bytes)
                   ? NULL
                   : import_damage(file, offset, "its description of the run is malformed");
    struct perf_record record = {.bytes = bytes, .offset = offset};
    const char *fault = perf_layout_identify(stream->header, &record);
    if (fault)
        return import_damage(file, offset, "%s", fault);
    stream->newest_ns = MAX(stream->newest_ns, record.time_ns);
    vector_push(&stream->queue, (struct queued){record, stream->sequence++});
    bool is_long = ++stream->round_record_count == ROUND_RECORD_LIMIT ||
                   stream->of_this_round.count >= ROUND_BLOCK_LIMIT;
    return is_long ? end_round(stream) : NULL;
}

/* The start of a record that the old block ends in moves to the new one. */
static void begin_block(struct stream *stream) {
    uint8_t *block = stream->spare.count ? stream->spare.items[--stream->spare.count]
                                         : memory_resize(NULL, BLOCK_SIZE, 1);
    stream->filled -= stream->parsed;
    if (stream->block) {
        memcpy(block, stream->block + stream->parsed, stream->filled);
        vector_push(stream->queue.count ? &stream->of_this_round : &stream->spare, stream->block);
    }
    stream->block = block;
    stream->parsed = 0;
}

static struct error *take_decompressed(struct stream *stream, uint64_t offset) {
    while (stream->filled - stream->parsed >= HEADER_SIZE) {
        struct span bytes = {stream->block + stream->parsed, HEADER_SIZE};
        bytes.size = perf_record_header(bytes).size;
        if (bytes.size < HEADER_SIZE || perf_record_header(bytes).type >= FIRST_OWN_RECORD)
            return import_damage(stream->header->file, offset, "compressed records are malformed");
        if (bytes.size > stream->filled - stream->parsed)
            break;
        if (++stream->unpacked_count >
            SPARE_PACKED_RECORDS + stream->packed_size * RECORDS_PER_PACKED_BYTE)
            return import_damage(stream->header->file, offset,
                                 "it unpacks to more than %d records for each byte",
                                 RECORDS_PER_PACKED_BYTE);
        stream->parsed += bytes.size;
        TRY(take(stream, bytes, offset));
    }
    return NULL;
}

/* All compressed records are one stream, which they cut anywhere. */
static struct error *decompress(struct stream *stream, struct span packed, uint64_t offset) {
    if (!stream->decompressor)
        stream->decompressor = ZSTD_createDStream();
    if (!stream->decompressor)
        return error_failure("out of memory");
    stream->packed_size += packed.size;
    ZSTD_inBuffer in = {packed.bytes, packed.size};
    do {
        if (!stream->block || stream->filled == BLOCK_SIZE)
            begin_block(stream);
        ZSTD_outBuffer out = {stream->block, BLOCK_SIZE, stream->filled};
        size_t status = ZSTD_decompressStream(stream->decompressor, &out, &in);
        if (ZSTD_isError(status))
            return import_damage(stream->header->file, offset,
                                 "a record cannot be decompressed (%s)", ZSTD_getErrorName(status));
        stream->filled = out.pos;
        TRY(take_decompressed(stream, offset));
    } while (in.pos < in.size || stream->filled == BLOCK_SIZE);
    return NULL;
}

static struct error *read_record(struct stream *stream, struct cursor *in) {
    const struct import_file *file = stream->header->file;
    size_t offset = in->offset;
    struct perf_event_header header = {.size = HEADER_SIZE};
    if (cursor_left(in) >= HEADER_SIZE)
        header = perf_record_header((struct span){in->data.bytes + offset, HEADER_SIZE});
    if (header.size < HEADER_SIZE)
        return import_damage(file, offset, "a record claims a size of %u", header.size);
    struct span bytes = cursor_bytes(in, header.size);
    struct cursor body = cursor_at(bytes, HEADER_SIZE);
    struct span packed = {0};
    if (header.type == RECORD_OF_TRACING_DATA)
        cursor_bytes(in, cursor_unsigned(&body, 4));
    else if (header.type == RECORD_OF_HARDWARE_TRACE)
        cursor_bytes(in, cursor_unsigned(&body, 8));
    else if (header.type == RECORD_COMPRESSED)
        packed = cursor_bytes(&body, cursor_left(&body));
    else if (header.type == RECORD_COMPRESSED_PADDED)
        packed = cursor_bytes(&body, cursor_unsigned(&body, 8));
    if (in->failed || body.failed)
        return import_damage(file, offset, "a record is cut short");
    return packed.size ? decompress(stream, packed, offset) : take(stream, bytes, offset);
}

struct error *perf_stream_read(struct perf_header *header, perf_stream_receiver *receive,
                               void *context) {
    CLEANUP(stream_deinit) struct stream stream = {header, receive, context};
    CLEANUP(progress_end) struct progress progress = progress_begin("Reading samples");
    struct cursor in = cursor_at((struct span){header->file->content.bytes, header->records_end},
                                 header->records_begin);
    for (size_t count = 1; cursor_left(&in); count++) {
        TRY(read_record(&stream, &in));
        if (count % 256 == 0)
            progress_update(&progress, in.offset, header->records_end);
    }
    if (stream.parsed < stream.filled)
        return import_damage(header->file, header->records_end,
                             "its compressed records are cut short");
    stream.settled_ns = UINT64_MAX;
    return end_round(&stream);
}
