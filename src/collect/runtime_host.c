#include "collect/runtime_host.h"

#include "arch/cycle_counter.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/vector.h"
#include "collect/analysis.h"
#include "collect/library_folder.h"
#include "wire/stream.h"

#include <errno.h>
#include <inttypes.h>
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
    CRAMPED_STACK_WORDS = 4,
    STREAM_WORDS = 256, /* 1 GB of annotations may wait to be read */
    CRAMPED_STREAM_WORDS = 8,
};

#define ITT_LIBRARY_NAME "libsonde-itt.so"

static const struct {
    enum source source;
    const char *name;
} wrappers[] = {
    {SOURCE_WAITS, "waits"}, {SOURCE_OPENMP, "openmp"}, {SOURCE_MPI, "mpi"},
    {SOURCE_CALLS, "calls"}, {SOURCE_IO, "io"},         {SOURCE_LOOPS, "loops"},
};

struct error *runtime_find_library(char **path) {
    AUTO_FREE char *folder = NULL;
    TRY(library_folder_find(&folder));
    AUTO_FREE char *library = memory_format("%s/" PRELOAD_LIBRARY_NAME, folder);
    if (access(library, R_OK) != 0)
        return error_failure("Sonde's runtime %s cannot be read (%s); install Sonde whole, with "
                             "`make install`",
                             library, strerror(errno));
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
bool runtime_is_cramped(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < UINT64_C(16) << 30;
}

static uint32_t choose_stack_words(uint32_t cpu_count) {
    if (runtime_is_cramped())
        return CRAMPED_STACK_WORDS;
    return MIN(FEWEST_STACK_WORDS + cpu_count, MOST_STACK_WORDS);
}

/* Linux lets others attach to a removed segment, for as long as it has a user. */
void *runtime_create_segment(size_t size, int *id) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    void *segment = *id < 0 ? MAP_FAILED : shmat(*id, NULL, 0);
    int failure = errno;
    if (*id >= 0)
        shmctl(*id, IPC_RMID, NULL);
    errno = failure;
    return segment == MAP_FAILED ? NULL : segment;
}

static bool has_steady_cycle_counter(void) {
    CLEANUP(buffer_deinit) struct buffer name = {0};
    return file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", 64,
                     &name) &&
           strcmp(buffer_text(&name), CYCLE_COUNTER_CLOCK_SOURCE "\n") == 0;
}

/* Without the segment, every annotation is counted as lost. */
static void create_streams(struct runtime_host *host, struct channel *channel) {
    uint32_t words = runtime_is_cramped() ? CRAMPED_STREAM_WORDS : STREAM_WORDS;
    void *segment = runtime_create_segment(stream_pool_size(words), &channel->stream_segment);
    if (segment)
        host->streams = stream_pool(segment, words);
    channel->stream_word_count = host->streams.word_count;
    channel->counts_cycles = host->counts_cycles = has_steady_cycle_counter();
    channel->collector_pid = (uint32_t)getpid();
}

static void name_libraries(struct preload_settings *preload, const char *library,
                           unsigned sources) {
    int folder_length = (int)(file_base_name(library) - library);
    CLEANUP(buffer_deinit) struct buffer list = {0};
    /* An allocator that the user preloads passes no call on, so its wrappers must come first. */
    if (sources & SOURCE_HEAP)
        buffer_format(&list, "%.*s" PRELOAD_LIBRARY_PREFIX "heap.so:", folder_length, library);
    preload->leading_length = (uint32_t)list.size;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (sources & wrappers[i].source)
            buffer_format(&list, "%.*s" PRELOAD_LIBRARY_PREFIX "%s.so:", folder_length, library,
                          wrappers[i].name);
    snprintf(preload->wrappers, sizeof preload->wrappers, "%s", buffer_text(&list));
    snprintf(preload->library, sizeof preload->library, "%s", library);
    snprintf(preload->variables[1], PATH_MAX, "SONDE_RUNTIME=%s", library);
    snprintf(preload->variables[2], PATH_MAX, "INTEL_LIBITTNOTIFY64=%.*s" ITT_LIBRARY_NAME,
             folder_length, library);
    snprintf(preload->variables[3], PATH_MAX, "INTEL_JIT_PROFILER64=%.*s" ITT_LIBRARY_NAME,
             folder_length, library);
}

struct error *runtime_host_init(struct runtime_host *host, const struct runtime_request *request) {
    *host = (struct runtime_host){0};
    AUTO_FREE char *library = NULL;
    TRY(runtime_find_library(&library));
    uint32_t stack_words = choose_stack_words(request->cpu_count);
    int id = -1;
    struct channel *channel = runtime_create_segment(channel_size(stack_words), &id);
    if (!channel)
        return error_failure("there is no System V shared memory for Sonde's runtime (%s); check "
                             "`ipcs -l` and `ulimit -v`",
                             strerror(errno));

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
    create_streams(host, channel);
    name_libraries(preload, library, request->sources);
    snprintf(preload->variables[0], PATH_MAX, PRELOAD_CHANNEL_VARIABLE "=%d:%" PRIu64, id,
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
    if (host->streams.state)
        shmdt(host->streams.state);
    *host = (struct runtime_host){0};
}

enum preload_verdict runtime_host_judge(const struct runtime_host *host, const char *program) {
    const char *search_path = getenv("PATH");
    return preload_judge(&host->preload, program, search_path ? search_path : "/bin:/usr/bin");
}

static bool is_ours_to_set(const struct runtime_host *host, const char *entry) {
    for (size_t i = 0; i < PRELOAD_VARIABLE_COUNT; i++)
        if (preload_same_variable(host->preload.variables[i], entry))
            return true;
    return false;
}

char **runtime_host_environment(const struct runtime_host *host, enum preload_verdict verdict) {
    /* Under another Sonde, or beside VTune, the program is to report to this one. */
    CLEANUP(vector_deinit) VECTOR(char *) own = {0};
    for (char **entry = environ; *entry; entry++)
        if (!is_ours_to_set(host, *entry))
            vector_push(&own, *entry);
    vector_push(&own, NULL);
    void *room = memory_allocate(preload_room(&host->preload, own.items), 1);
    return preload_environment(&host->preload, verdict, own.items, room);
}

void *runtime_host_blocks(const struct runtime_host *host, uint64_t first, uint64_t count) {
    const struct pool *pool = &host->streams;
    if (first >= (uint64_t)pool->word_count * POOL_WORD_UNITS || !count ||
        count > POOL_WORD_UNITS - first % POOL_WORD_UNITS)
        return NULL;
    return pool_unit(pool, first);
}

/* /proc shows the present, which is the stack's moment too unless a library went in between. */
void runtime_host_find_mappings(const struct runtime_host *host, struct tracker *tracker,
                                struct task_id task, uint64_t time_ns) {
    const struct thread *thread = tracker_find_task(tracker, task);
    if (!thread || time_ns < thread->process->mappings_read_ns)
        return;
    struct process *process = thread->process;
    process->mappings_read_ns = recorder_now_ns(tracker->recorder);
    CLEANUP(address_space_deinit) struct address_space before = {0};
    address_space_copy(&before, &process->space);
    tracker_read_mappings(tracker, process);
    if (host->channel->unloads != host->unloads_at_gather)
        address_space_copy(&process->space, &before);
}
