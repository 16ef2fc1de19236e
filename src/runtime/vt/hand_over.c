/* libVT.so, which Intel MPI's `mpirun -trace` preloads. It records nothing. Before any code of an
 * MPI program has run, it replaces the process with Sonde, which starts the program again, without
 * this library (compat/trace_collector.c). Where that cannot be done, the program runs as it is.
 *
 * Shells and wrappers have no MPI, so they run untouched and pass the library on. */
#include "wire/hand_over.h"

#include "wire/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="
#define SONDE_FROM_HERE "/../../../bin/sonde"

/* Only its presence matters. */
__attribute__((weak)) void PMPI_Init(void);

static bool was_passed_over;

static void say_untraced(const char *reason) {
    const char *start = "sonde: " HAND_OVER_LIBRARY " does not trace this program: ";
    struct iovec parts[] = {{(char *)start, strlen(start)}, {(char *)reason, strlen(reason)}};
    (void)!writev(STDERR_FILENO, parts, 2);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *find_variable(char *const *environment, const char *name_and_sign) {
    for (; *environment; environment++)
        if (starts_with(*environment, name_and_sign))
            return *environment + strlen(name_and_sign);
    return NULL;
}

static bool is_this_library(const char *entry, size_t length) {
    const char *slash = memrchr(entry, '/', length), *name = slash ? slash + 1 : entry;
    return (size_t)(entry + length - name) == strlen(HAND_OVER_LIBRARY) &&
           starts_with(name, HAND_OVER_LIBRARY);
}

/* Whether the list has this library. The others go to `rest`, unless that is NULL. */
static bool sift_libraries(const char *list, char *rest) {
    bool is_listed = false;
    for (const char *start = rest; *(list += strspn(list, ": ")); list += strcspn(list, ": ")) {
        size_t length = strcspn(list, ": ");
        if (is_this_library(list, length))
            is_listed = true;
        else if (rest)
            rest = mempcpy(stpcpy(rest, rest == start ? "" : ":"), list, length);
    }
    return is_listed;
}

/* Python loads MPI too late to be seen here. */
static bool is_python_rank(const char *program, char *const *environment) {
    return starts_with(basename(program), "python") && find_variable(environment, "PMI_RANK=");
}

/* The kernel puts a script's interpreter, and perhaps an option for it, before the script. */
static char **skip_interpreter(char **arguments, const char *file) {
    struct stat named, running;
    if (stat(file, &named) != 0 || stat("/proc/self/exe", &running) != 0 ||
        (named.st_dev == running.st_dev && named.st_ino == running.st_ino))
        return arguments;
    for (size_t i = 1; i <= 2 && arguments[i]; i++)
        if (strcmp(arguments[i], file) == 0)
            return arguments + i;
    return arguments;
}

static bool find_sonde(char path[PATH_MAX]) {
    Dl_info self;
    if (!dladdr(&was_passed_over, &self) || !realpath(self.dli_fname, path))
        return false;
    char *end = strrchr(path, '/');
    if ((size_t)(end - path) + sizeof SONDE_FROM_HERE > PATH_MAX)
        return false;
    memcpy(end, SONDE_FROM_HERE, sizeof SONDE_FROM_HERE);
    return true;
}

static size_t count_words(char *const *words) {
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

/* Returns only if it fails. */
static void become_sonde(const char *file, char **command, char **environment, const char *list) {
    size_t word_count = count_words(command) + 3, entry_count = count_words(environment) + 1;
    size_t size = (word_count + entry_count) * sizeof(char *) + sizeof PRELOAD + strlen(list);
    char sonde[PATH_MAX];
    void *room = find_sonde(sonde)
                     ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : MAP_FAILED;
    if (room == MAP_FAILED)
        return;
    char **words = (char **)room, **entries = words + word_count, **next = entries;
    words[0] = HAND_OVER_LIBRARY;
    words[1] = (char *)file;
    for (size_t i = 0; command[i]; i++)
        words[i + 2] = command[i];
    for (; *environment; environment++)
        if (!starts_with(*environment, PRELOAD))
            *next++ = *environment;
    char *preload = (char *)(entries + entry_count), *rest = stpcpy(preload, PRELOAD);
    sift_libraries(list, rest);
    *next = *rest ? preload : NULL;
    execve(sonde, words, entries);
    munmap(room, size);
}

static void consider(char **arguments, char **environment) {
    const char *list = find_variable(environment, PRELOAD);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const char *file = (const char *)getauxval(AT_EXECFN);
    bool is_under_sonde = find_variable(environment, PRELOAD_CHANNEL_VARIABLE "=");
    if (!list || !sift_libraries(list, NULL) || !file || is_under_sonde)
        return;
    was_passed_over = !PMPI_Init && !is_python_rank(arguments[0], environment);
    if (was_passed_over)
        return;
    if (!getauxval(AT_BASE)) {
        say_untraced("it was started through the dynamic linker; put `sonde collect trace --` "
                     "before that\n");
        return;
    }
    become_sonde(file, skip_interpreter(arguments, file), environment, list);
    say_untraced("Sonde's bin/sonde cannot be run; leave the library in lib/sonde/compat\n");
}

/* The library is linked to be initialized first, so no constructor of the program runs twice. That
 * is before the C library has set `environ`. */
__attribute__((constructor)) static void start(int count, char **arguments, char **environment) {
    int saved_errno = errno;
    if (count > 0 && environment)
        consider(arguments, environment);
    errno = saved_errno;
}

static int is_mpi(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size, (void)context;
    const char *name = basename(library->dlpi_name);
    return starts_with(name, "libmpi.so") || starts_with(name, "libmpich.so");
}

/* Else the user would look for a trace, and not learn why there is none. */
__attribute__((destructor)) static void end(void) {
    int saved_errno = errno;
    if (was_passed_over && dl_iterate_phdr(is_mpi, NULL))
        say_untraced("it loaded MPI only after its start; put `sonde collect trace --` before it, "
                     "in place of -trace\n");
    errno = saved_errno;
}
