#include "report/source_text.h"

#include "report/terminal.h"

#define TAB_WIDTH 8

void source_cache_deinit(struct source_cache *cache) {
    VECTOR_FOR_EACH (file, &cache->files) {
        buffer_deinit(&file->text);
        vector_deinit(&file->line_starts);
    }
    vector_deinit(&cache->files);
    map_deinit(&cache->indexes);
}

static void split_lines(struct source_file *file, struct span raw) {
    struct buffer *text = &file->text;
    for (size_t next = 0; next < raw.size; next++) {
        size_t start = text->size;
        vector_push(&file->line_starts, start);
        for (; next < raw.size && raw.bytes[next] != '\n'; next++) {
            uint8_t byte = raw.bytes[next];
            if (byte == '\t')
                terminal_repeat(text, " ", TAB_WIDTH - (text->size - start) % TAB_WIDTH);
            else if (byte != '\r' && byte != '\f' && byte != '\0')
                buffer_append(text, &byte, 1);
        }
        buffer_append(text, "", 1);
    }
}

struct error *source_cache_open(struct source_cache *cache, const struct result *result,
                                uint32_t id, const struct source_file **file) {
    if (!map_get(&cache->indexes, id)) {
        CLEANUP(buffer_deinit) struct buffer raw = {0};
        if (result->files.items[id].source)
            TRY(result_read_blob(result, result->files.items[id].source, &raw));
        vector_push(&cache->files, (struct source_file){0});
        split_lines(vector_last(&cache->files), buffer_span(&raw));
        map_set(&cache->indexes, id, (uint32_t)cache->files.count);
    }
    *file = &cache->files.items[map_get(&cache->indexes, id) - 1];
    return NULL;
}

const char *source_file_line(const struct source_file *file, uint32_t line) {
    if (line == 0 || line > file->line_starts.count)
        return "";
    return (const char *)file->text.bytes + file->line_starts.items[line - 1];
}
