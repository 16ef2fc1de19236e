#include "store/job_manifest.h"

#include "base/file.h"
#include "store/journal_parts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LINE_START "job %016" PRIx64 " "

enum {
    /* After so long a silence, an equal key is a coincidence: Hydra's is only a port. */
    JOB_SILENCE_S = 600,
    /* Between the creation of a manifest and its text. */
    WRITING_STEPS = 500,
    WRITING_STEP_US = 10000,
};

char *job_manifest_line(const struct result_seat *seat, uint32_t round) {
    return memory_format(LINE_START "%" PRIu32 "\n", seat->job_key, round);
}

static time_t modified_s(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

/* The file server's clock has the last word, since this host's may be ahead of it. */
static bool is_long_ago(const char *directory, time_t moment_s) {
    return time(NULL) - moment_s > JOB_SILENCE_S &&
           (utimensat(AT_FDCWD, directory, NULL, 0) != 0 ||
            modified_s(directory) - moment_s > JOB_SILENCE_S);
}

static bool is_abandoned(const char *directory, const char *manifest) {
    if (!is_long_ago(directory, modified_s(manifest)))
        return false;
    AUTO_FREE char *journal = journal_part_path(directory, journal_first_part(directory));
    return is_long_ago(directory, modified_s(journal));
}

struct job_manifest job_manifest_read(const char *directory, const struct result_seat *seat) {
    AUTO_FREE char *path = memory_format("%s/" RESULT_MANIFEST_NAME, directory);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (int step = 0; step < WRITING_STEPS; step++, usleep(WRITING_STEP_US)) {
        if (!file_read(path, 4096, &text)) {
            bool is_bare = errno == ENOENT && access(directory, W_OK) == 0;
            return (struct job_manifest){is_bare ? SEAT_UNCLAIMED : SEAT_FOREIGN};
        }
        if (text.size || is_long_ago(directory, modified_s(path)))
            break;
    }
    AUTO_FREE char *start = memory_format("\n" LINE_START, seat->job_key);
    const char *line = strstr(buffer_text(&text), start);
    if (!line)
        return (struct job_manifest){SEAT_FOREIGN};
    AUTO_FREE char *journal = journal_part_path(directory, seat->rank);
    bool is_taken = access(journal, F_OK) == 0 || is_abandoned(directory, path);
    return (struct job_manifest){is_taken ? SEAT_TAKEN : SEAT_FREE,
                                 (uint32_t)strtoul(line + strlen(start), NULL, 10)};
}
