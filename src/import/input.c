#include "import/input.h"

#include "base/file.h"
#include "import/closed_formats.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPOOL_PIECE_SIZE (1 << 20)
#define SIZE_LIMIT_GB 1024

void input_deinit(input_vector *files) {
    VECTOR_FOR_EACH (file, files)
        munmap((void *)file->content.bytes, file->content.size);
    vector_deinit(files);
}

static struct error *read_error(const char *path) {
    return error_failure("cannot read %s: %s; check the file's name and permissions", path,
                         strerror(errno));
}

static struct error *check_size(const char *path, uint64_t size) {
    if (size <= (uint64_t)SIZE_LIMIT_GB << 30)
        return NULL;
    return error_failure("%s is past the limit of %d GB; record a shorter run, or at a lower rate",
                         path, SIZE_LIMIT_GB);
}

static struct error *map(input_vector *files, const char *path, int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return read_error(path);
    if (!status.st_size)
        return error_damaged("%s is empty, so it ends at offset 0; copy or record it again", path);
    TRY(check_size(path, (uint64_t)status.st_size));
    const void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return read_error(path);
    vector_push(files, (struct import_file){path,
                                            {bytes, (size_t)status.st_size},
                                            clock_timespec_ns(status.st_mtim)});
    return NULL;
}

static struct error *spool(input_vector *files, const char *path, int source) {
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    AUTO_FREE char *name = memory_format("%s/sonde-XXXXXX", folder);
    CLEANUP(file_close) int copy = mkostemp(name, O_CLOEXEC);
    bool is_good = copy >= 0 && unlink(name) == 0;
    AUTO_FREE uint8_t *piece = memory_allocate(SPOOL_PIECE_SIZE, 1);
    for (ssize_t size, total = 0; is_good && (size = read(source, piece, SPOOL_PIECE_SIZE));) {
        if (size < 0)
            return read_error(path);
        total += size;
        TRY(check_size(path, (uint64_t)total));
        is_good = file_write_all(copy, piece, (size_t)size);
    }
    if (!is_good)
        return error_failure("cannot keep a copy of %s in %s: %s; name another folder in TMPDIR",
                             path, folder, strerror(errno));
    return map(files, path, copy);
}

static struct error *explain_directory(const char *path) {
    TRY(closed_formats_check_directory(path));
    AUTO_FREE char *data = memory_format("%s/data.0", path);
    if (access(data, F_OK) == 0)
        return error_failure("%s is a directory from `perf record --threads`, which Sonde cannot "
                             "import; record without that option",
                             path);
    return error_failure("%s is a directory; name a file to import, or if it is a result of "
                         "Sonde's, read it with `sonde report -r %s`",
                         path, path);
}

struct error *input_add(input_vector *files, const char *path) {
    bool is_standard = strcmp(path, "-") == 0;
    CLEANUP(file_close)
    int descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    path = is_standard ? "standard input" : path;
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return read_error(path);
    if (S_ISDIR(status.st_mode))
        return explain_directory(path);
    if (S_ISREG(status.st_mode))
        return map(files, path, descriptor);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return spool(files, path, descriptor);
    return error_failure("%s is a device; name a file, or pipe one in", path);
}
