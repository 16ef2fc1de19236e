#include "finalize/trace_share.h"

#include "base/text.h"
#include "store/job_files.h"
#include "store/result_database.h"

#include <inttypes.h>
#include <unistd.h>

/* Its bytes follow, as result.db stores them. A header with a count of 0 ends the file. */
struct block_header {
    uint64_t begin_ns, end_ns;
    uint32_t thread, count;
    uint64_t size;
};

#define BLOCK_SIZE_LIMIT (UINT64_C(64) << 20)

uint64_t trace_share_stamp(const struct result *result, const struct journal_part *part,
                           uint64_t journal_size) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, SONDE_VERSION " %" PRIu32 " %" PRIu64 " %zu %zu %zu", part->number,
                  journal_size, result->stacks.count, result->objects.count, result->threads.count);
    VECTOR_FOR_EACH (knot, &part->clock.knots)
        buffer_format(&text, " %" PRIu64 ":%" PRId64, knot->time_ns, knot->shift_ns);
    return text_hash(buffer_text(&text));
}

static char *path_of(const struct result *result, uint64_t stamp) {
    return memory_format("%s/" JOB_FOLDER_NAME "/trace-%016" PRIx64, result->directory, stamp);
}

static bool write_blocks(const struct result *result, size_t first_block, FILE *out) {
    const struct result_trace_block *blocks = result->trace_blocks.items;
    size_t count = result->trace_blocks.count - first_block;
    AUTO_FREE uint32_t *threads = memory_allocate(count, sizeof *threads);
    for (uint32_t thread = 1; thread < result->threads.count; thread++)
        for (uint32_t id = result->threads.items[thread].last_trace_block; id >= first_block;
             id = blocks[id].previous)
            threads[id - first_block] = thread;
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    for (size_t i = 0; i < count; i++) {
        const struct result_trace_block *block = &blocks[first_block + i];
        if (!database_read_stored(result->database, block->events, &bytes))
            return false;
        struct block_header header = {block->begin_ns, block->end_ns, threads[i], block->count,
                                      bytes.size};
        fwrite(&header, sizeof header, 1, out);
        fwrite(bytes.bytes, 1, bytes.size, out);
    }
    fwrite(&(struct block_header){0}, sizeof(struct block_header), 1, out);
    return !ferror(out);
}

bool trace_share_write(const struct result *result, uint64_t stamp, size_t first_block) {
    AUTO_FREE char *path = path_of(result, stamp);
    AUTO_FREE char *temporary = memory_format("%s.%d", path, getpid());
    FILE *out = fopen(temporary, "wxe");
    if (!out)
        return false;
    bool is_whole = write_blocks(result, first_block, out);
    if (fclose(out) == 0 && is_whole && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    return false;
}

FILE *trace_share_open(const struct result *result, uint64_t stamp) {
    AUTO_FREE char *path = path_of(result, stamp);
    return fopen(path, "re");
}

static struct error *read_blocks(FILE *share, struct result *result, uint64_t *event_count) {
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    for (struct block_header header; fread(&header, sizeof header, 1, share) == 1;) {
        if (!header.count)
            return NULL;
        if (header.thread >= result->threads.count || header.size > BLOCK_SIZE_LIMIT ||
            fread(buffer_reserve(&bytes, header.size), 1, header.size, share) != header.size)
            break;
        struct result_thread *thread = &result->threads.items[header.thread];
        struct result_trace_block block = {header.begin_ns, header.end_ns, header.count,
                                           .previous = thread->last_trace_block};
        TRY(database_add_stored(result->database, (struct span){bytes.bytes, header.size},
                                &block.events));
        thread->last_trace_block = (uint32_t)result->trace_blocks.count;
        vector_push(&result->trace_blocks, block);
        *event_count += header.count;
    }
    return error_damaged("a file in %s/" JOB_FOLDER_NAME " is damaged; remove that folder, and "
                         "finalize again",
                         result->directory);
}

struct error *trace_share_take(FILE *share, struct result *result, uint64_t *event_count) {
    struct error *error = read_blocks(share, result, event_count);
    fclose(share);
    return error;
}
