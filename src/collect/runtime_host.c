#include "collect/runtime_host.h"

#include "base/clock.h"
#include "base/vector.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FEWEST_STACK_WORDS = 24,
    MOST_STACK_WORDS = 256,
    CRAMPED_STACK_WORDS = 4
};

struct error *runtime_find_library(char **path) {
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *library = memory_format("%s/lib/sonde/" PRELOAD_LIBRARY_NAME,
                                            program ? dirname(dirname(program)) : "..");
    if (access(library, R_OK) != 0)
        return error_failure("Sonde's runtime %s cannot be read (%s); install Sonde whole, with "
                             "`make install`",
                             library, strerror(errno));
    if (strpbrk(library, ": "))
        return error_failure("Sonde's runtime %s cannot be preloaded; install Sonde under a path "
                             "without spaces or colons",
                             library);
    *path = memory_copy_string(library);
    return NULL;
}

static int find_loader(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct preload_settings *settings = context;
    struct stat status;
    if (object->dlpi_addr != getauxval(AT_BASE) || stat(object->dlpi_name, &status) != 0)
        return 0;
    settings->loader_device = status.st_dev;
    settings->loader_inode = status.st_ino;
    return 1;
}

/* Only what is touched takes memory, but all of it counts against `ulimit -v`. */
static uint32_t choose_stack_words(uint32_t cpu_count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < UINT64_C(8) << 30)
        return CRAMPED_STACK_WORDS;
    return MIN(FEWEST_STACK_WORDS + cpu_count, MOST_STACK_WORDS);
}

struct error *runtime_host_init(struct runtime_host *host, const struct runtime_request *request) {
    *host = (struct runtime_host){0};
    AUTO_FREE char *library = NULL;
    TRY(runtime_find_library(&library));
    uint32_t stack_words = choose_stack_words(request->cpu_count);
    int id = shmget(IPC_PRIVATE, channel_size(stack_words), IPC_CREAT | SHM_NORESERVE | 0600);
    struct channel *channel = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
    int failure = errno;
    /* Linux lets others attach to a removed segment, for as long as it has a user. */
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    if (channel == MAP_FAILED)
        return error_failure("there is no System V shared memory for Sonde's runtime (%s); check "
                             "`ipcs -l` and `ulimit -v`",
                             strerror(failure));

    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    if (getrandom(&channel->token, sizeof channel->token, GRND_NONBLOCK) < 0)
        channel->token = clock_read_ns(CLOCK_REALTIME);
    channel->version = CHANNEL_VERSION;
    channel->stack_word_count = stack_words;
    channel->pid_namespace = namespace.st_ino;
    channel->state = CHANNEL_PAUSED;
    host->interval_ns = clock_tick_ns();
    if (request->interval_ns > host->interval_ns)
        channel->interval_ns = host->interval_ns = request->interval_ns;

    struct preload_settings *preload = &host->preload;
    snprintf(preload->library, sizeof preload->library, "%s", library);
    snprintf(preload->channel, sizeof preload->channel, PRELOAD_CHANNEL_VARIABLE "=%d:%" PRIu64, id,
             channel->token);
    dl_iterate_phdr(find_loader, preload);
    channel->preload = *preload;
    host->channel = channel;
    host->events = channel_events(channel);
    host->stacks = channel_stacks(channel);
    return NULL;
}

void runtime_host_deinit(struct runtime_host *host) {
    if (host->channel) {
        host->channel->state = CHANNEL_CLOSED;
        shmdt(host->channel);
    }
    host->channel = NULL;
}

enum preload_verdict runtime_host_judge(const struct runtime_host *host, const char *program) {
    const char *search_path = getenv("PATH");
    return preload_judge(&host->preload, program, search_path ? search_path : "/bin:/usr/bin");
}

char **runtime_host_environment(const struct runtime_host *host, enum preload_verdict verdict) {
    /* Under another Sonde, the program is to report to this one. */
    CLEANUP(vector_deinit) VECTOR(char *) own = {0};
    for (char **entry = environ; *entry; entry++)
        if (!preload_find((char *[]){*entry, NULL}, PRELOAD_CHANNEL_VARIABLE))
            vector_push(&own, *entry);
    vector_push(&own, NULL);
    void *room = memory_allocate(preload_room(&host->preload, own.items), 1);
    return preload_environment(&host->preload, verdict, own.items, room);
}
