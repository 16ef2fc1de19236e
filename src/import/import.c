#include "import/import.h"

#include "base/clock.h"
#include "base/text.h"
#include "import/closed_formats.h"
#include "import/draft.h"
#include "import/folded.h"
#include "import/gmon.h"
#include "import/input.h"
#include "import/perf_data.h"

#include <inttypes.h>
#include <string.h>

/* Folded stacks have no signature, and so come last. */
static const struct import_format *const formats[] = {
    &gmon_format,
    &perf_data_format,
    &folded_format,
};

struct error *import_damage(const struct import_file *file, uint64_t offset, const char *format,
                            ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = memory_format_list(format, arguments);
    va_end(arguments);
    return error_damaged("%s is damaged at offset %" PRIu64 ": %s; copy or record it again",
                         file->path, offset, cause);
}

struct error *import_make_room(struct import *import) {
    struct journal_writer *journal = import->recorder.journal;
    return journal_writer_is_full(journal) ? journal_flush(journal, &import->totals) : NULL;
}

struct error *import_add_sample(struct import *import, struct sample sample, uint64_t weight_ns,
                                const frame_code *frames, size_t frame_count) {
    if (weight_ns > IMPORT_CPU_LIMIT_S * NS_PER_S - import->totals.cpu_ns)
        return error_failure("%s holds more than %" PRIu64 " s of CPU time, which is the limit of "
                             "an import; check that it is intact",
                             import->files->path, IMPORT_CPU_LIMIT_S);
    do {
        sample.weight_ns = (uint32_t)MIN(weight_ns, SPAN_LIMIT_NS);
        journal_write_sample(import->recorder.journal, sample, frames, frame_count);
        import->totals.cpu_ns += sample.weight_ns;
        weight_ns -= sample.weight_ns;
        sample.count = 0;
        TRY(import_make_room(import));
    } while (weight_ns);
    return NULL;
}

void import_add_sole_thread(struct import *import, const char *name) {
    journal_write_thread(
        import->recorder.journal,
        &(struct journal_thread){.id = 1, .process = 1, .name = name, .process_name = name});
}

static bool starts_with(struct span content, const char *signature) {
    return content.size >= strlen(signature) &&
           memcmp(content.bytes, signature, strlen(signature)) == 0;
}

static struct error *explain_unknown(const struct import_file *file) {
    static const char *const packed[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "BZh",
                                         "PK\x03\x04"};
    for (size_t i = 0; i < COUNT_OF(packed); i++)
        if (starts_with(file->content, packed[i]))
            return error_failure("%s is compressed; unpack it first, or into `sonde import -`",
                                 file->path);
    if (starts_with(file->content, "\177ELF"))
        return error_usage("%s is a program, not a profile; name it with --program", file->path);
    return error_damaged("%s has an unknown format at offset 0; Sonde imports perf.data, gmon.out "
                         "and folded stacks, whose lines read `main;solve 120`",
                         file->path);
}

static struct error *recognize(const input_vector *files, const struct import_format **format) {
    VECTOR_FOR_EACH (file, files) {
        TRY(closed_formats_check_file(file->path));
        size_t index = 0;
        while (index < COUNT_OF(formats) && !formats[index]->recognizes(file->content))
            index++;
        if (index == COUNT_OF(formats))
            return explain_unknown(file);
        if (*format && *format != formats[index])
            return error_usage("%s is %s and %s is %s; import them one at a time",
                               files->items->path, (*format)->name, file->path,
                               formats[index]->name);
        *format = formats[index];
        if (files->count > 1 && !(*format)->sums_files)
            return error_usage("%s is %s, which cannot be summed with other files; import them one "
                               "at a time",
                               file->path, (*format)->name);
    }
    return NULL;
}

struct error *import_write_journal(struct import *import, const struct import_format *format) {
    struct journal_writer *journal = import->recorder.journal;
    CLEANUP(buffer_deinit) struct buffer paths = {0};
    VECTOR_FOR_EACH (path, &import->options->paths) {
        buffer_append_text(&paths, paths.size ? " " : "");
        text_append_shell_word(&paths, *path);
    }
    journal_write_fact(journal, FACT_ANALYSIS, "%s", format->analysis);
    journal_write_fact(journal, FACT_SONDE_VERSION, "%s", SONDE_VERSION);
    journal_write_fact(journal, FACT_IMPORTED_FORMAT, "%s", format->name);
    journal_write_fact(journal, FACT_IMPORTED_FILES, "%s", buffer_text(&paths));
    TRY(format->read(import));
    import->totals.final = true;
    return journal_flush(journal, &import->totals);
}

static struct error *fill(struct import *import, const struct import_format *format,
                          const char *directory, struct result **result) {
    struct error *error = recorder_init(&import->recorder, directory, 0);
    import->recorder.origin_ns = 0;
    if (!error)
        error = import_write_journal(import, format);
    recorder_deinit(&import->recorder);
    TRY(error);

    struct finalizer *finalizer = NULL;
    TRY(finalizer_create(directory, import->finalize, &finalizer));
    error = finalizer_finish(finalizer, result);
    finalizer_destroy(finalizer);
    return error ? error : result_save(*result);
}

struct error *import_run(const struct import_options *options,
                         const struct finalize_options *finalize, const char *template,
                         char **directory, struct result **result) {
    *result = NULL;
    CLEANUP(input_deinit) input_vector files = {0};
    VECTOR_FOR_EACH (path, &options->paths)
        TRY(input_add(&files, *path));
    const struct import_format *format = NULL;
    TRY(recognize(&files, &format));
    if (!format)
        return error_usage("the file is missing; write 'sonde import FILE'");

    TRY(draft_begin(template, format->suffix, directory));
    struct import import = {options, finalize, files.items, files.count};
    struct error *error = draft_end(fill(&import, format, *directory, result));
    if (error) {
        result_destroy(*result);
        *result = NULL;
    }
    return error;
}
