/* Prints a result's journals as a seed for tests/fuzz/journal.c. So that the seed stands alone,
 * small modules become part of it, and the others lose their folders.
 * Usage: unpack_journals DIRECTORY */
#include "../fuzz/target.h"
#include "base/file.h"
#include "store/chunk_reader.h"
#include "store/journal_parts.h"

#include <string.h>

#define EMBEDDED_SIZE_LIMIT 12000

static void rewrite_module(struct cursor *in, struct buffer *out) {
    struct journal_module module = journal_get_module(in);
    CLEANUP(buffer_deinit) struct buffer image = {0};
    bool embeds = module.kind == MODULE_FILE && file_read(module.path, EMBEDDED_SIZE_LIMIT, &image);
    module.kind = embeds ? MODULE_VDSO : module.kind;
    module.image = embeds ? buffer_span(&image) : (struct span){0};
    module.path = file_base_name(module.path);
    module.held_path = module.root_path = NULL;
    journal_put_module(out, &module);
}

static void print_chunk(struct span chunk) {
    CLEANUP(buffer_deinit) struct buffer out = {0};
    for (struct cursor records = cursor_at(chunk, 0); cursor_left(&records);) {
        uint64_t kind = cursor_uleb(&records);
        struct cursor in = cursor_at(cursor_span(&records), 0);
        CLEANUP(buffer_deinit) struct buffer body = {0};
        if (kind == RECORD_MODULE) {
            rewrite_module(&in, &body);
        } else if (kind == RECORD_FACT && strcmp(cursor_string(&in), FACT_HOST) == 0) {
            buffer_put_string(&body, FACT_HOST);
            buffer_put_string(&body, "host");
        } else {
            buffer_append(&body, in.data.bytes, in.data.size);
        }
        buffer_put_uleb(&out, kind);
        buffer_put_span(&out, buffer_span(&body));
    }
    buffer_append_text(&out, FUZZ_MARK);
    fwrite(out.bytes, 1, out.size, stdout);
}

int main(int argc, char **argv) {
    const char *directory = argc > 1 ? argv[1] : ".";
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_init(&parts, directory);
    VECTOR_FOR_EACH (part, &parts.list) {
        AUTO_FREE char *path = journal_part_path(directory, part->number);
        CLEANUP(chunk_reader_deinit) struct chunk_reader chunks;
        struct error *error = chunk_reader_init(&chunks, path);
        if (error) {
            fprintf(stderr, "%s\n", error->message);
            error_destroy(error);
            return 1;
        }
        while (chunk_reader_next(&chunks))
            print_chunk(buffer_span(&chunks.records));
        fputs(FUZZ_RANK_MARK, stdout);
    }
    return 0;
}
