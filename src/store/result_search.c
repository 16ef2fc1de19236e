/* Finds the result that the user means. */
#include "base/clock.h"
#include "base/file.h"
#include "base/spelling.h"
#include "base/text.h"
#include "store/format.h"
#include "store/name_template.h"
#include "store/result_directory.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

/* When the result was started, or 0 if this is none. */
static uint64_t start_time_ns(const char *path) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    struct stat status;
    if (stat(manifest, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (file_read(manifest, 4096, &text) &&
        !text_starts_with(buffer_text(&text), RESULT_MANIFEST_PREFIX))
        return 0;
    return clock_timespec_ns(status.st_mtim) + 1;
}

/* The newest result in `parent`, among those that fit `numbering` if that is given; or NULL. */
static char *newest_in(const char *parent, const struct name_template *numbering) {
    CLEANUP(interner_deinit) struct interner names = {0};
    name_template_list(parent, &names);
    const char *below = numbering ? strchrnul(numbering->after, '/') : "";
    char *newest = NULL;
    uint64_t newest_ns = 0;
    VECTOR_FOR_EACH (name, &names.strings) {
        if (numbering && name_template_number(numbering, *name) < 0)
            continue;
        AUTO_FREE char *path = memory_format("%s%s%s", parent, *name, below);
        uint64_t time_ns = start_time_ns(path);
        if (time_ns > newest_ns ||
            (newest && time_ns == newest_ns && strverscmp(path, newest) > 0)) {
            free(newest);
            newest = memory_copy_string(path);
            newest_ns = time_ns;
        }
    }
    return newest;
}

static struct error *explain_missing(const char *typed) {
    const char *name = file_base_name(typed);
    AUTO_FREE char *parent = memory_format("%.*s", (int)(name - typed), typed);
    CLEANUP(interner_deinit) struct interner names = {0};
    struct nearest nearest = {.typed = name};
    const char *with_extension = NULL;
    name_template_list(parent, &names);
    VECTOR_FOR_EACH (other, &names.strings) {
        AUTO_FREE char *path = memory_format("%s%s", parent, *other);
        if (!start_time_ns(path))
            continue;
        if (text_starts_with(*other, name) && (*other)[strlen(name)] == '.')
            with_extension = *other;
        spelling_consider(&nearest, *other);
    }
    const char *meant = with_extension ? with_extension : nearest.best;
    if (meant)
        return error_failure("there is no result %s; did you mean %s%s?", typed, parent, meant);
    bool is_trace = text_ends_with(name, ".stf");
    return error_failure("there is no result %s; check the path, or make one with "
                         "`%s -- PROGRAM`",
                         typed,
                         is_trace ? "mpirun -np N sonde collect trace" : "sonde collect hotspots");
}

static struct error *check_manifest(const char *path) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!file_read(manifest, 4096, &text)) {
        if (errno == EACCES)
            return error_failure("cannot read %s: %s; ask its owner for access", path,
                                 strerror(errno));
        AUTO_FREE char *parent = memory_format("%s/", path);
        AUTO_FREE char *inside = newest_in(parent, NULL);
        if (inside)
            return error_failure("%s is not a Sonde result, but holds one; try -r %s", path,
                                 inside);
        return error_failure("%s is not a Sonde result (it has no " RESULT_MANIFEST_NAME
                             "); name a "
                             "directory that `sonde collect` made",
                             path);
    }
    long version = 0;
    if (text_starts_with(buffer_text(&text), RESULT_MANIFEST_PREFIX))
        version = strtol(buffer_text(&text) + strlen(RESULT_MANIFEST_PREFIX), NULL, 10);
    if (version < 1)
        return error_failure("%s is not a Sonde result, or its " RESULT_MANIFEST_NAME
                             " is damaged; in a "
                             "result, that file is the one line \"" RESULT_MANIFEST_PREFIX "%d\"",
                             path, FORMAT_VERSION);
    if (version > FORMAT_VERSION)
        return error_failure("%s has format version %ld, from a newer Sonde; this one reads up to "
                             "version %d, so upgrade Sonde to open it",
                             path, version, FORMAT_VERSION);
    return NULL;
}

struct error *result_directory_find(const char *typed, char **path) {
    AUTO_FREE char *found = NULL;
    struct stat status;
    if (!typed) {
        found = start_time_ns(".") ? memory_copy_string(".") : newest_in("", NULL);
        if (!found)
            return error_failure("there is no result in this directory; name one with -r DIR, or "
                                 "make one with `sonde collect hotspots -- PROGRAM`");
    } else if (stat(typed, &status) == 0) {
        AUTO_FREE char *copy = memory_copy_string(typed);
        const char *parent = dirname(copy);
        bool inside = !S_ISDIR(status.st_mode) && start_time_ns(parent);
        found = name_template_trim(inside ? parent : typed);
    } else if (errno == EACCES) {
        return error_failure("cannot read %s: %s; ask its owner for access", typed,
                             strerror(errno));
    } else {
        AUTO_FREE char *trimmed = name_template_trim(typed);
        CLEANUP(name_template_deinit) struct name_template numbering = name_template_parse(trimmed);
        found = numbering.digits ? newest_in(numbering.parent, &numbering) : NULL;
        if (!found)
            return explain_missing(trimmed);
    }
    TRY(check_manifest(found));
    *path = memory_copy_string(found);
    return NULL;
}
