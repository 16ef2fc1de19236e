/* name_addresses FOLDER FILE STEP: finalizes a journal, made in the new FOLDER, that has a sample
 * at every STEP-th byte of FILE's code. For each, it prints a line of tab-separated fields: the
 * address, then the function, file and line of each inlined frame, innermost first. */
#include "base/notice.h"
#include "binary/elf_image.h"
#include "finalize/finalize.h"
#include "store/journal_writer.h"
#include "store/result_directory.h"

#include <inttypes.h>
#include <stdio.h>

static void check(struct error *error) {
    if (!error)
        return;
    notice("%s", error->message);
    error_destroy(error);
    fflush(NULL);
    _Exit(1);
}

static void write_journal(const char *directory, const char *path, uint64_t step) {
    struct elf_image *image = NULL;
    struct journal_writer *writer = NULL;
    check(elf_image_open(path, &image));
    check(journal_writer_create(directory, &writer));
    journal_write_module(writer, &(struct journal_module){.id = 1,
                                                          .kind = MODULE_FILE,
                                                          .path = path,
                                                          .held_path = "",
                                                          .root_path = "",
                                                          .build_id = image->build_id,
                                                          .file_size = image->file.size,
                                                          .modified_ns = image->modified_ns});
    journal_write_thread(
        writer, &(struct journal_thread){.id = 1, .process = 1, .name = "", .process_name = ""});
    VECTOR_FOR_EACH (segment, &image->segments) {
        uint64_t size = segment->executable ? MIN(segment->file_size, image->file.size) : 0;
        for (uint64_t offset = 0; offset < size; offset += step) {
            frame_code frame = frame_make(1, segment->file_offset + offset);
            journal_write_sample(writer, (struct sample){.weight_ns = 1000, .thread = 1}, &frame,
                                 1);
            if (journal_writer_is_full(writer))
                check(journal_flush(writer, &(struct journal_totals){0}));
        }
    }
    check(journal_flush(writer, &(struct journal_totals){.final = true}));
    journal_writer_destroy(writer);
    elf_image_destroy(image);
}

static void print_location(const struct result *result, const struct result_location *location) {
    printf("%" PRIx64, location->address);
    for (uint32_t id = location->site; id; id = result->sites.items[id].host) {
        const struct result_site *site = &result->sites.items[id];
        printf("\t%s\t%s\t%" PRIu32, result->functions.items[site->function].name,
               result->files.items[site->file].path, site->line);
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    uint64_t step = argc == 4 ? strtoull(argv[3], NULL, 10) : 0;
    if (!step) {
        notice("usage: name_addresses FOLDER FILE STEP");
        return 2;
    }
    AUTO_FREE char *directory = NULL;
    check(result_directory_create(argv[1], "hs", &directory));
    write_journal(directory, argv[2], step);
    struct result *result = NULL;
    check(finalize_open(directory, &(struct finalize_options){0}, &result));
    for (size_t id = 1; id < result->locations.count; id++)
        print_location(result, &result->locations.items[id]);
    for (size_t id = 1; id < result->notes.count; id++)
        notice("%s", result->notes.items[id].text);
    result_destroy(result);
    return 0;
}
