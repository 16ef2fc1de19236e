#include "target.h"

#include "base/file.h"
#include "base/notice.h"
#include "finalize/finalize.h"
#include "report/report.h"
#include "store/journal_format.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const struct fuzz_target fuzz_targets[] = {
    {"journal", fuzz_journal},     {"unwind", fuzz_unwind}, {"gmon", fuzz_gmon},
    {"perf_data", fuzz_perf_data}, {"folded", fuzz_folded}, {"records", fuzz_records},
    {"ring", fuzz_ring},           {"query", fuzz_query},
};
const size_t fuzz_target_count = COUNT_OF(fuzz_targets);

static char *scratch;

void fuzz_require(struct error *error) {
    if (!error)
        return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

bool fuzz_succeeds(struct error *error) {
    bool succeeded = !error;
    error_destroy(error);
    return succeeded;
}

static void require_file(bool is_good, const char *path) {
    fuzz_require(is_good ? NULL : error_failure("cannot write %s: %s", path, strerror(errno)));
}

const char *fuzz_scratch(void) {
    if (!scratch) {
        scratch = memory_format("%s/sonde-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
        require_file(mkdtemp(scratch), scratch);
    }
    return scratch;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void fuzz_remove_scratch(void) {
    if (scratch)
        require_file(nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0, scratch);
    free(scratch);
    scratch = NULL;
}

void fuzz_run(const struct fuzz_target *target, struct span input) {
    CLEANUP(buffer_deinit) struct buffer notices = {0};
    notice_divert(&notices);
    target->run(input);
    notice_divert(NULL);
    fuzz_remove_scratch();
}

bool fuzz_take_part(struct span *rest, const char *mark, struct span *part) {
    if (!rest->size)
        return false;
    const uint8_t *end = memmem(rest->bytes, rest->size, mark, strlen(mark));
    *part = (struct span){rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size};
    size_t taken = part->size + (end ? strlen(mark) : 0);
    *rest = (struct span){rest->bytes + taken, rest->size - taken};
    return true;
}

char *fuzz_write(const char *name, struct span content) {
    char *path = memory_format("%s/%s", fuzz_scratch(), name);
    CLEANUP(file_close) int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require_file(descriptor >= 0 && file_write_all(descriptor, content.bytes, content.size), path);
    return path;
}

FILE *fuzz_sink(void) {
    static FILE *sink;
    if (!sink)
        sink = fopen("/dev/null", "we");
    require_file(sink, "/dev/null");
    return sink;
}

struct result *fuzz_finalize(void) {
    static const struct finalize_options options = {.omits_source = true};
    struct finalizer *finalizer = NULL;
    struct result *result = NULL;
    if (fuzz_succeeds(finalizer_create(fuzz_scratch(), &options, &finalizer)))
        fuzz_succeeds(finalizer_finish(finalizer, &result));
    finalizer_destroy(finalizer);
    return result;
}

void fuzz_report(struct result *result, struct span input) {
    if (!result)
        return;
    CLEANUP(vector_deinit) string_vector names = {0};
    for (size_t i = 0; report_describe(i).name; i++)
        if (report_applies(i, result))
            vector_push(&names, report_describe(i).name);
    uint32_t choice = chunk_crc(input.bytes, input.size);
    struct report_request request = {.report =
                                         names.count ? names.items[choice % names.count] : NULL,
                                     .format = (enum report_format)((choice >> 16) % REPORT_HTML)};
    fuzz_succeeds(report_run(result, &request, fuzz_sink()));
    result_destroy(result);
}
