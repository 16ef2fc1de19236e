#include "cli/rank.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/notice.h"
#include "base/text.h"
#include "collect/launch.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A rank that has not begun this long after another is taken to run without Sonde. */
#define PATIENCE_NS (2 * NS_PER_S)
#define SPEAKING_TIME_US 300000

static bool is_news(void *context, const char *message) {
    const struct rank *rank = context;
    AUTO_FREE char *name = memory_format("said-%016" PRIx64, text_hash(message));
    return job_files_claim(rank->directory, name) || !job_files_has(rank->directory, name);
}

struct error *rank_init(struct rank *rank, struct launcher_place place, const char *template,
                        const char *suffix) {
    *rank = (struct rank){.place = place};
    own_state_save(&rank->original);
    struct result_seat seat = {place.key, place.rank};
    TRY(result_directory_join(template, suffix, &seat, &rank->directory));
    rank->member = (struct job_member){rank->directory, place.rank, place.size};
    rank->joined_ns = clock_now_ns();
    job_files_create(rank->directory);
    notice_set_filter(is_news, rank);
    return NULL;
}

void rank_deinit(struct rank *rank) {
    notice_set_filter(NULL, NULL);
    free(rank->directory);
}

/* Without a directory to agree in, the first of a host's ranks speaks for those that fail with it.
 * The name of a socket is a claim that leaves nothing behind. */
static void tell_for_host(const struct rank *rank, const char *message) {
    struct sockaddr_un name = {AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "sonde/%" PRIx64 "/%" PRIx64,
             rank->place.key, text_hash(message));
    CLEANUP(file_close) int claim = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (bind(claim, (const struct sockaddr *)&name, sizeof name) != 0 && errno == EADDRINUSE)
        return;
    notice("%s", message);
    usleep(SPEAKING_TIME_US);
}

static void withdraw(const struct rank *rank) {
    AUTO_FREE char *journal = journal_part_path(rank->directory, rank->place.rank);
    unlink(journal);
    if (job_files_arrive(&rank->member, "failed")) {
        job_files_remove(rank->directory);
        result_directory_discard(rank->directory);
    }
}

struct error *rank_give_up(struct rank *rank, struct error *cause, char *const *command) {
    bool can_run = command && cause->kind != ERROR_NOT_FOUND && cause->kind != ERROR_NOT_EXECUTABLE;
    AUTO_FREE char *message = memory_format("%s. The program runs unprofiled", cause->message);
    if (can_run && rank->directory)
        notice("%s", message);
    else if (can_run)
        tell_for_host(rank, message);
    if (rank->directory)
        withdraw(rank);
    if (!can_run)
        return cause;
    error_destroy(cause);
    own_state_restore(&rank->original);
    return launch_in_place(command);
}

bool rank_end(const struct rank *rank) {
    return job_files_end(&rank->member, rank->joined_ns + PATIENCE_NS);
}

bool rank_claim_conclusion(const struct rank *rank, size_t part_count) {
    AUTO_FREE char *name = memory_format("concluded-%zu", part_count);
    if (!job_files_claim(rank->directory, name))
        return false;
    if (part_count == rank->place.size)
        job_files_remove(rank->directory);
    return true;
}
