/* The formats of `sonde import`, through finalizing to a report. The readers are given copies on
 * the heap, where ASan sees an overrun that a mapped file would hide. */
#include "import/folded.h"
#include "import/gmon.h"
#include "import/perf_data.h"
#include "target.h"

#include <string.h>

static void import(const struct import_format *format, struct span content, const char *program) {
    static const struct finalize_options finalize;
    AUTO_FREE uint8_t *copy = memory_allocate(content.size, 1);
    struct import_file file = {"input", {memcpy(copy, content.bytes, content.size), content.size}};
    if (!content.size || !format->recognizes(file.content))
        return;
    struct import import = {&(struct import_options){.program = program}, &finalize, &file, 1};
    fuzz_require(recorder_init(&import.recorder, fuzz_scratch(), 0));
    import.recorder.origin_ns = 0;
    bool is_read = fuzz_succeeds(import_write_journal(&import, format));
    recorder_deinit(&import.recorder);
    if (is_read)
        fuzz_report(fuzz_finalize(), content);
}

void fuzz_folded(struct span input) {
    import(&folded_format, input, NULL);
}

void fuzz_perf_data(struct span input) {
    import(&perf_data_format, input, NULL);
}

/* A gmon.out, FUZZ_MARK, and its program. */
void fuzz_gmon(struct span input) {
    struct span gmon;
    if (!fuzz_take_part(&input, FUZZ_MARK, &gmon))
        return;
    AUTO_FREE char *program = fuzz_write("program", input);
    import(&gmon_format, gmon, program);
}
