#include "store/result_directory.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/interner.h"
#include "base/order.h"
#include "base/spelling.h"
#include "base/text.h"
#include "store/format.h"
#include "store/job_manifest.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MANIFEST_PREFIX "sonde-result "
#define SUFFIX_FIELD "{at}"

/* A template, split around its run of @. */
struct numbering {
    char *parent;      /* with its final slash, or empty */
    char *before;      /* the name up to the number */
    int digits;        /* 0 if there is no @ */
    const char *after; /* the rest of the template */
};

static struct numbering numbering_init(const char *template) {
    /* One @ in a parent is part of its name (/home/me@site), and not a number. */
    const char *at = strchr(file_base_name(template), '@');
    if (!at)
        at = strstr(template, "@@");
    if (!at)
        return (struct numbering){.after = template};
    const char *name = at;
    while (name > template && name[-1] != '/')
        name--;
    int digits = (int)strspn(at, "@");
    return (struct numbering){memory_format("%.*s", (int)(name - template), template),
                              memory_format("%.*s", (int)(at - name), name), digits, at + digits};
}

static void numbering_deinit(struct numbering *numbering) {
    free(numbering->parent);
    free(numbering->before);
}

/* Matches a name against one component of a template, in which {at} stands for any suffix. Returns
 * the rest of the name, or NULL. */
static const char *match_part(const char *name, const char *part) {
    while (*part && *part != '/') {
        if (text_starts_with(part, SUFFIX_FIELD)) {
            part += strlen(SUFFIX_FIELD);
            while (islower((unsigned char)*name))
                name++;
        } else if (*part++ != *name++) {
            return NULL;
        }
    }
    return name;
}

/* The number in a name that the template could have made, or -1. */
static long number_in(const struct numbering *numbering, const char *name) {
    name = match_part(name, numbering->before);
    size_t digits = name ? strspn(name, "0123456789") : 0;
    if (!digits || digits > 9)
        return -1;
    const char *rest = match_part(name + digits, numbering->after);
    return rest && !*rest ? strtol(name, NULL, 10) : -1;
}

static bool list_directory(const char *path, struct interner *names) {
    DIR *directory = opendir(*path ? path : ".");
    if (!directory)
        return false;
    for (struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            interner_add(names, entry->d_name);
    closedir(directory);
    return true;
}

static char *with_suffix(const char *template, const char *suffix) {
    struct buffer path = {0};
    for (const char *field; (field = strstr(template, SUFFIX_FIELD));) {
        buffer_format(&path, "%.*s%s", (int)(field - template), template, suffix);
        template = field + strlen(SUFFIX_FIELD);
    }
    buffer_append_text(&path, template);
    return buffer_text(&path);
}

static char *without_final_slashes(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return memory_format("%.*s", (int)length, path);
}

/* Returns 0 or an errno: EEXIST if the directory has something in it. Of two collectors, the one
 * that creates the manifest wins. */
static int claim(char *path, const char *job_line) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        bool present = access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST;
        int failure = present ? 0 : errno;
        *slash = '/';
        if (failure)
            return failure;
    }
    if (mkdir(path, 0777) != 0) {
        CLEANUP(interner_deinit) struct interner names = {0};
        int failure = errno;
        if (failure != EEXIST || !list_directory(path, &names) || names.strings.count)
            return failure;
    }
    AUTO_FREE char *manifest_path = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    AUTO_FREE char *text = memory_format(MANIFEST_PREFIX "%d\n%s", FORMAT_VERSION, job_line);
    CLEANUP(file_close)
    int manifest = open(manifest_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (manifest < 0)
        return errno;
    if (file_write_all(manifest, text, strlen(text)))
        return 0;
    int failure = errno;
    result_directory_discard(path);
    return failure;
}

static char *candidate_path(const struct numbering *numbering, long number, const char *suffix) {
    if (!numbering->digits)
        return with_suffix(numbering->after, suffix);
    AUTO_FREE char *numbered = memory_format("%s%s%0*ld%s", numbering->parent, numbering->before,
                                             numbering->digits, number, numbering->after);
    return with_suffix(numbered, suffix);
}

/* The numbers that are in use, highest first. */
static u32_vector list_numbers(const struct numbering *numbering, const char *suffix) {
    u32_vector numbers = {0};
    if (!numbering->digits)
        return numbers;
    CLEANUP(interner_deinit) struct interner names = {0};
    AUTO_FREE char *parent = with_suffix(numbering->parent, suffix);
    list_directory(parent, &names);
    VECTOR_FOR_EACH (name, &names.strings)
        if (number_in(numbering, *name) >= 0)
            vector_push(&numbers, (uint32_t)number_in(numbering, *name));
    vector_sort(&numbers, order_u32_falling);
    return numbers;
}

/* Lowers `*number` to where the job may have a directory already: its earliest that has room for
 * the rank, or one that is still bare. `*round` becomes that of a new one. */
static void look_back(const struct numbering *numbering, const char *suffix,
                      const u32_vector *numbers, const struct result_seat *seat, long *number,
                      uint32_t *round) {
    VECTOR_FOR_EACH (earlier, numbers) {
        AUTO_FREE char *path = candidate_path(numbering, *earlier, suffix);
        struct job_manifest found = job_manifest_read(path, seat);
        if (found.state == SEAT_FREE || found.state == SEAT_UNCLAIMED)
            *number = *earlier;
        if (found.state == SEAT_TAKEN)
            *round = found.round + 1;
        if (found.state == SEAT_TAKEN || (found.state == SEAT_FREE && !found.round))
            return;
    }
}

/* A gap in the numbers stays one. */
static bool is_worth_trying(const char *path, const struct result_seat *seat) {
    return job_manifest_read(path, seat).state != SEAT_FOREIGN;
}

/* Returns 0 or an errno, as claim does. */
static int take_seat(char *path, const struct result_seat *seat, uint32_t round) {
    AUTO_FREE char *line = job_manifest_line(seat, round);
    int failure = claim(path, line);
    if (failure != EEXIST || job_manifest_read(path, seat).state != SEAT_FREE)
        return failure;
    /* One that was made before this rank came would lack it. */
    AUTO_FREE char *database = memory_format("%s/" RESULT_DATABASE_NAME, path);
    unlink(database);
    return 0;
}

struct error *result_directory_join(const char *template, const char *suffix,
                                    const struct result_seat *seat, char **path) {
    if (!*template)
        return error_usage("the result directory's name is empty; give -r a name");
    AUTO_FREE char *trimmed = without_final_slashes(template);
    CLEANUP(numbering_deinit) struct numbering numbering = numbering_init(trimmed);
    CLEANUP(vector_deinit) u32_vector numbers = list_numbers(&numbering, suffix);
    long unused = numbers.count ? (long)numbers.items[0] + 1 : 0, number = unused;
    uint32_t round = 0;
    if (seat)
        look_back(&numbering, suffix, &numbers, seat, &number, &round);
    for (;; number++) {
        AUTO_FREE char *candidate = candidate_path(&numbering, number, suffix);
        if (number < unused && !is_worth_trying(candidate, seat))
            continue;
        int failure = seat ? take_seat(candidate, seat, round) : claim(candidate, "");
        if (!failure) {
            *path = memory_copy_string(candidate);
            return NULL;
        }
        if (failure != EEXIST)
            return error_failure("cannot create the result directory %s: %s; name a place that "
                                 "you can write to with -r DIR",
                                 candidate, strerror(failure));
        if (!numbering.digits)
            return error_failure("%s already exists, and Sonde never overwrites; remove it, choose "
                                 "another name, or number the results with -r %s@@@",
                                 candidate, candidate);
    }
}

struct error *result_directory_create(const char *template, const char *suffix, char **path) {
    return result_directory_join(template, suffix, NULL, path);
}

void result_directory_discard(const char *path) {
    static const char *const names[] = {RESULT_JOURNAL_NAME, RESULT_MANIFEST_NAME};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *file = memory_format("%s/%s", path, names[i]);
        unlink(file);
    }
    rmdir(path);
}

/* When the result was started, or 0 if this is none. */
static uint64_t start_time_ns(const char *path) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    struct stat status;
    if (stat(manifest, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (file_read(manifest, 4096, &text) && !text_starts_with(buffer_text(&text), MANIFEST_PREFIX))
        return 0;
    return clock_timespec_ns(status.st_mtim) + 1;
}

/* The newest result in `parent`, among those that fit `numbering` if that is given; or NULL. */
static char *newest_in(const char *parent, const struct numbering *numbering) {
    CLEANUP(interner_deinit) struct interner names = {0};
    list_directory(parent, &names);
    const char *below = numbering ? strchrnul(numbering->after, '/') : "";
    char *newest = NULL;
    uint64_t newest_ns = 0;
    VECTOR_FOR_EACH (name, &names.strings) {
        if (numbering && number_in(numbering, *name) < 0)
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
    list_directory(parent, &names);
    VECTOR_FOR_EACH (other, &names.strings) {
        AUTO_FREE char *path = memory_format("%s%s", parent, *other);
        if (start_time_ns(path))
            spelling_consider(&nearest, *other);
    }
    if (nearest.best)
        return error_failure("there is no result %s; did you mean %s%s?", typed, parent,
                             nearest.best);
    return error_failure("there is no result %s; check the path, or make one with "
                         "`sonde collect hotspots -- PROGRAM`",
                         typed);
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
    if (text_starts_with(buffer_text(&text), MANIFEST_PREFIX))
        version = strtol(buffer_text(&text) + strlen(MANIFEST_PREFIX), NULL, 10);
    if (version < 1)
        return error_failure("%s is not a Sonde result, or its " RESULT_MANIFEST_NAME
                             " is damaged; in a "
                             "result, that file is the one line \"" MANIFEST_PREFIX "%d\"",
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
        found = without_final_slashes(inside ? parent : typed);
    } else if (errno == EACCES) {
        return error_failure("cannot read %s: %s; ask its owner for access", typed,
                             strerror(errno));
    } else {
        AUTO_FREE char *trimmed = without_final_slashes(typed);
        CLEANUP(numbering_deinit) struct numbering numbering = numbering_init(trimmed);
        found = numbering.digits ? newest_in(numbering.parent, &numbering) : NULL;
        if (!found)
            return explain_missing(trimmed);
    }
    TRY(check_manifest(found));
    *path = memory_copy_string(found);
    return NULL;
}
