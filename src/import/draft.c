#include "import/draft.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "store/result_directory.h"
#include "store/unfinished.h"

#include <errno.h>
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

/* It changes only while interrupts are held. */
static struct { char *directory, *files[FILE_COUNT]; } draft;

static void remove_draft(void) {
    for (size_t i = 0; i < FILE_COUNT; i++)
        unlink(draft.files[i]);
    rmdir(draft.directory);
}

static struct error *move(size_t from, size_t to) {
    if (rename(draft.files[from], draft.files[to]) == 0)
        return NULL;
    return error_failure("cannot write %s: %s; name another place with -r DIR", draft.directory,
                         strerror(errno));
}

struct error *draft_begin(const char *template, const char *suffix, char **path) {
    CLEANUP(interrupt_release) sigset_t mask;
    interrupt_hold(&mask);
    TRY(result_directory_create(template, suffix, path));
    draft.directory = *path;
    draft.files[HIDDEN_MANIFEST] = memory_format("%s/" RESULT_MANIFEST_NAME ".part", *path);
    draft.files[MANIFEST] = memory_format("%s/" RESULT_MANIFEST_NAME, *path);
    draft.files[JOURNAL] = memory_format("%s/" RESULT_JOURNAL_NAME, *path);
    draft.files[DATABASE] = memory_format("%s/" RESULT_DATABASE_NAME, *path);
    draft.files[DATABASE_PART] = unfinished_path(draft.files[DATABASE]);
    interrupt_guard(remove_draft);
    struct error *error = move(MANIFEST, HIDDEN_MANIFEST);
    return error ? draft_end(error) : NULL;
}

struct error *draft_end(struct error *error) {
    CLEANUP(interrupt_release) sigset_t mask;
    interrupt_hold(&mask);
    if (!error)
        error = move(HIDDEN_MANIFEST, MANIFEST);
    if (error)
        remove_draft();
    interrupt_unguard();
    for (size_t i = 0; i < FILE_COUNT; i++)
        free(draft.files[i]);
    return error;
}
