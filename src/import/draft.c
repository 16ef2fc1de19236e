#include "import/draft.h"

#include "base/memory.h"
#include "store/result_directory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    HIDDEN_MANIFEST,
    MANIFEST,
    JOURNAL,
    DATABASE,
    DATABASE_PART,
    FILE_COUNT
};

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

/* It changes only while those signals are blocked. */
static struct {
    char *directory, *files[FILE_COUNT];
    struct sigaction earlier[COUNT_OF(fatal_signals)];
} draft;

static void remove_draft(void) {
    for (size_t i = 0; i < FILE_COUNT; i++)
        unlink(draft.files[i]);
    rmdir(draft.directory);
}

static void remove_and_die(int number) {
    remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static void block_signals(sigset_t *earlier) {
    sigset_t fatal;
    sigemptyset(&fatal);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaddset(&fatal, fatal_signals[i]);
    pthread_sigmask(SIG_BLOCK, &fatal, earlier);
}

static void restore_mask(const sigset_t *mask) {
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static struct error *move(size_t from, size_t to) {
    if (rename(draft.files[from], draft.files[to]) == 0)
        return NULL;
    return error_failure("cannot write %s: %s; name another place with -r DIR", draft.directory,
                         strerror(errno));
}

struct error *draft_begin(const char *template, const char *suffix, char **path) {
    CLEANUP(restore_mask) sigset_t mask;
    block_signals(&mask);
    TRY(result_directory_create(template, suffix, path));
    draft.directory = *path;
    draft.files[HIDDEN_MANIFEST] = memory_format("%s/" RESULT_MANIFEST_NAME ".part", *path);
    draft.files[MANIFEST] = memory_format("%s/" RESULT_MANIFEST_NAME, *path);
    draft.files[JOURNAL] = memory_format("%s/" RESULT_JOURNAL_NAME, *path);
    draft.files[DATABASE] = memory_format("%s/" RESULT_DATABASE_NAME, *path);
    draft.files[DATABASE_PART] = memory_format("%s.%d.part", draft.files[DATABASE], getpid());
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        sigaction(fatal_signals[i], NULL, &draft.earlier[i]);
        if (draft.earlier[i].sa_handler != SIG_IGN)
            sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = remove_and_die}, NULL);
    }
    struct error *error = move(MANIFEST, HIDDEN_MANIFEST);
    return error ? draft_end(error) : NULL;
}

struct error *draft_end(struct error *error) {
    CLEANUP(restore_mask) sigset_t mask;
    block_signals(&mask);
    if (!error)
        error = move(HIDDEN_MANIFEST, MANIFEST);
    if (error)
        remove_draft();
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &draft.earlier[i], NULL);
    for (size_t i = 0; i < FILE_COUNT; i++)
        free(draft.files[i]);
    return error;
}
