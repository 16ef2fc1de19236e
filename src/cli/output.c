#include "cli/output.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void output_ignore_signals(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static struct error *write_error(const struct output *output, int code) {
    if (!output->path)
        return error_failure("cannot write to standard output: %s; send it elsewhere, or use -o",
                             strerror(code));
    return error_failure("cannot write '%s': %s; name another file with -o", output->path,
                         strerror(code));
}

static char *sibling_path(const char *path, const char *name) {
    return memory_format("%.*s%s", (int)(file_base_name(path) - path), path, name);
}

static bool has_sibling(const char *path, const char *name) {
    AUTO_FREE char *sibling = sibling_path(path, name);
    return strcmp(file_base_name(path), name) != 0 && access(sibling, F_OK) == 0;
}

static bool belongs_to_result(const char *typed) {
    AUTO_FREE char *resolved = realpath(typed, NULL);
    const char *path = resolved ? resolved : typed, *name = file_base_name(path);
    uint32_t part = 0;
    if (strcmp(name, RESULT_MANIFEST_NAME) != 0 && strcmp(name, RESULT_DATABASE_NAME) != 0 &&
        !journal_part_number(name, &part))
        return false;
    AUTO_FREE char *directory = sibling_path(path, ".");
    AUTO_FREE char *journal = journal_part_path(directory, journal_first_part(directory));
    return has_sibling(path, RESULT_MANIFEST_NAME) || has_sibling(path, RESULT_DATABASE_NAME) ||
           has_sibling(path, file_base_name(journal));
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static const char *guarded_path;

static void remove_guarded(void) {
    unlink(guarded_path);
}

static void forget_temporary(struct output *output) {
    if (output->temporary_path)
        interrupt_unguard();
    free(output->temporary_path);
    output->temporary_path = NULL;
}

/* Gives -1 where a rename would not do: for a link, a device or a pipe, for a file that is
 * protected or someone else's, and in a directory that takes no new files. */
static int open_temporary(struct output *output) {
    struct stat status;
    bool exists = lstat(output->path, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) || status.st_nlink > 1 || status.st_uid != geteuid() ||
                   access(output->path, W_OK) != 0))
        return -1;
    char *path = sibling_path(output->path, ".sonde-XXXXXX");
    CLEANUP(interrupt_release) sigset_t mask;
    interrupt_hold(&mask);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        free(path);
        return -1;
    }
    fchmod(descriptor, exists ? status.st_mode & 0777 : new_file_mode());
    guarded_path = output->temporary_path = path;
    interrupt_guard(remove_guarded);
    return descriptor;
}

struct error *output_open(struct output *output, const char *path) {
    output_ignore_signals();
    if (!path || strcmp(path, "-") == 0) {
        *output = (struct output){stdout};
        return NULL;
    }
    *output = (struct output){.path = path};
    if (belongs_to_result(path))
        return error_usage("'%s' is part of a result; name another file with -o", path);

    int descriptor = open_temporary(output);
    /* Not truncated before the commit, so that a refused report leaves the file as it was. */
    if (descriptor < 0)
        descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        output->stream = fdopen(descriptor, "w");
    if (output->stream)
        return NULL;
    file_close(&descriptor);
    return write_error(output, errno);
}

void output_deinit(struct output *output) {
    if (output->path && output->stream)
        fclose(output->stream);
    if (output->temporary_path)
        unlink(output->temporary_path);
    forget_temporary(output);
    *output = (struct output){0};
}

static bool drop_old_tail(FILE *stream) {
    struct stat status;
    if (fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    return ftruncate(fileno(stream), ftello(stream)) == 0;
}

struct error *output_commit(struct output *output) {
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return errno == EPIPE ? NULL : write_error(output, errno ? errno : EIO);
    if (!output->path)
        return NULL;
    if (!output->temporary_path && !drop_old_tail(output->stream))
        return write_error(output, errno);

    FILE *stream = output->stream;
    output->stream = NULL;
    if (fclose(stream) != 0 ||
        (output->temporary_path && rename(output->temporary_path, output->path) != 0))
        return write_error(output, errno);
    forget_temporary(output);
    return NULL;
}

struct error *output_print(const char *text) {
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    fputs(text, output.stream);
    return output_commit(&output);
}
