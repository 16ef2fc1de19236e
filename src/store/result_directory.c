#include "store/result_directory.h"

#include "base/file.h"
#include "base/order.h"
#include "store/format.h"
#include "store/job_manifest.h"
#include "store/name_template.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
        if (failure != EEXIST || !name_template_list(path, &names) || names.strings.count)
            return failure;
    }
    AUTO_FREE char *manifest_path = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    AUTO_FREE char *text = memory_format(RESULT_MANIFEST_PREFIX "%d\n%s", FORMAT_VERSION, job_line);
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

/* The numbers that are in use, highest first. */
static u32_vector list_numbers(const struct name_template *numbering, const char *suffix) {
    u32_vector numbers = {0};
    if (!numbering->digits)
        return numbers;
    CLEANUP(interner_deinit) struct interner names = {0};
    AUTO_FREE char *parent = name_template_fill(numbering->parent, suffix);
    name_template_list(parent, &names);
    VECTOR_FOR_EACH (name, &names.strings)
        if (name_template_number(numbering, *name) >= 0)
            vector_push(&numbers, (uint32_t)name_template_number(numbering, *name));
    vector_sort(&numbers, order_u32_falling);
    return numbers;
}

/* Lowers `*number` to where the job may have a directory already: its earliest that has room for
 * the rank, or one that is still bare. `*round` becomes that of a new one. */
static void look_back(const struct name_template *numbering, const char *suffix,
                      const u32_vector *numbers, const struct result_seat *seat, long *number,
                      uint32_t *round) {
    VECTOR_FOR_EACH (earlier, numbers) {
        AUTO_FREE char *path = name_template_path(numbering, *earlier, suffix);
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
    AUTO_FREE char *trimmed = name_template_trim(template);
    CLEANUP(name_template_deinit) struct name_template numbering = name_template_parse(trimmed);
    CLEANUP(vector_deinit) u32_vector numbers = list_numbers(&numbering, suffix);
    long unused = numbers.count ? (long)numbers.items[0] + 1 : 0, number = unused;
    uint32_t round = 0;
    if (seat)
        look_back(&numbering, suffix, &numbers, seat, &number, &round);
    for (;; number++) {
        AUTO_FREE char *candidate = name_template_path(&numbering, number, suffix);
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
