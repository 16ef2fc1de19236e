#include "import/gmon.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "import/gmon_program.h"

#include <inttypes.h>
#include <math.h>

#define PROGRAM_MODULE 1
/* A row for each sample lets reports tell the sampling noise. Past this many, rows are heavier. */
#define ROW_LIMIT (1e7 / IMPORT_LIMIT_DIVISOR)

static frame_code frame_at(const struct elf_image *image, uint64_t address) {
    VECTOR_FOR_EACH (segment, &image->segments) {
        if (address - segment->address < segment->file_size)
            return frame_make(PROGRAM_MODULE, address - segment->address + segment->file_offset);
    }
    return frame_make(0, MARKER_UNKNOWN);
}

static void write_program(struct import *import, const struct gmon_program *program) {
    struct journal_writer *journal = import->recorder.journal;
    const struct elf_image *image = program->binary->image;
    AUTO_FREE char *real_path = realpath(program->path, NULL);
    journal_write_module(journal, &(struct journal_module){.id = PROGRAM_MODULE,
                                                           .kind = MODULE_FILE,
                                                           .path = real_path ?: program->path,
                                                           .build_id = image->build_id,
                                                           .file_size = image->file.size,
                                                           .modified_ns = image->modified_ns});
    import_add_sole_thread(import, file_base_name(program->path));
    CLEANUP(buffer_deinit) struct buffer command = {0};
    text_append_shell_word(&command, program->path);
    journal_write_fact(journal, FACT_COMMAND, "%s", buffer_text(&command));
    journal_write_fact(journal, FACT_LACKS_STACKS, "1");
    if (program->sum.rate_hz) {
        journal_write_fact(journal, FACT_INTERVAL_NS, "%" PRIu64,
                           (uint64_t)NS_PER_S / program->sum.rate_hz);
        journal_write_fact(journal, FACT_BIN_SIZE, "%u", gmon_bin_size(&program->sum));
    }
    recorder_note(&import->recorder,
                  "A gmon.out has no stacks and no time in shared libraries or the kernel, and "
                  "threads lose counts in it. Times by caller can only be estimated from the "
                  "counts; 'sonde collect calls' measures them.");
}

static struct error *write_samples(struct import *import, struct gmon_program *program) {
    if (!program->symbols.count)
        vector_push(&program->symbols, (struct gmon_symbol){.name = ""});
    CLEANUP(vector_deinit) gmon_shares shares = {0};
    gmon_symbols_apportion(&program->symbols, &program->sum, &shares);
    double samples = 0;
    VECTOR_FOR_EACH (share, &shares)
        samples += share->samples;
    VECTOR_FOR_EACH (share, &shares) {
        frame_code frame = frame_at(program->binary->image, share->address);
        double seconds =
            MIN(share->samples / program->sum.rate_hz, (double)(2 * IMPORT_CPU_LIMIT_S));
        uint64_t left_ns = (uint64_t)llround(seconds * NS_PER_S);
        uint64_t rows = (uint64_t)llround(share->samples * MIN(1, ROW_LIMIT / samples));
        for (rows = MAX(rows, 1); rows; rows--) {
            uint64_t weight_ns = left_ns / rows;
            TRY(import_add_sample(import, (struct sample){.thread = 1, .cpu = CPU_UNKNOWN},
                                  weight_ns, &frame, 1));
            left_ns -= weight_ns;
        }
    }
    return NULL;
}

static struct error *write_calls(struct import *import, const struct gmon_program *program) {
    struct journal_writer *journal = import->recorder.journal;
    const struct elf_image *image = program->binary->image;
    VECTOR_FOR_EACH (arc, &program->sum.arcs) {
        frame_code frames[] = {frame_at(image, arc->callee_address),
                               frame_at(image, arc->caller_address)};
        struct sample row = {.thread = 1,
                             .stack = journal_write_stack(journal, 1, frames, COUNT_OF(frames)),
                             .value = (uint32_t)arc->calls,
                             .value_high = (uint32_t)(arc->calls >> 32)};
        journal_write_row(journal, SERIES_CALLS, &row);
        TRY(import_make_room(import));
    }
    return NULL;
}

static struct error *read_gmon(struct import *import) {
    const struct import_options *options = import->options;
    const char *path = import->files->path;
    if (options->event || options->count_ns)
        return error_usage("%s is a gmon.out, to which --%s does not apply; leave it out", path,
                           options->event ? "event" : "ms-per-count");
    if (!options->program)
        return error_usage(
            "%s is a gmon.out, which does not name its program; add --program BINARY", path);
    CLEANUP(gmon_program_deinit) struct gmon_program program = {0};
    TRY(gmon_program_init(&program, options->program, &import->finalize->search_directories));
    for (size_t i = 0; i < import->file_count; i++)
        TRY(gmon_program_add(&program, import->files[i].path, import->files[i].content));
    write_program(import, &program);
    TRY(write_samples(import, &program));
    return write_calls(import, &program);
}

const struct import_format gmon_format = {
    .name = "gmon.out",
    .suffix = "gm",
    .analysis = "calls",
    .sums_files = true,
    .recognizes = gmon_has_magic,
    .read = read_gmon,
};
