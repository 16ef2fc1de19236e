#include "export/otf2.h"

#include "base/order.h"
#include "export/otf2_library.h"

#ifdef SONDE_OTF2_LIBRARY
#include "analysis/mpi_totals.h"
#include "base/file.h"
#include "base/notice.h"
#include "export/otf2_archive.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ARCHIVE_NAME "traces"
/* A list of all ranks has to fit into one chunk of definitions. */
#define BYTES_PER_RANK 10
#define RANK_LIMIT (OTF2_CHUNK_SIZE_MAX / BYTES_PER_RANK)

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

static void fail(struct otf2_archive *archive, const char *reason) {
    if (!archive->failure)
        archive->failure = memory_copy_string(reason);
}

bool otf2_archive_must_stop(struct otf2_archive *archive) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if (sigismember(&pending, ending_signals[i]))
            fail(archive, "interrupted");
    return archive->failure;
}

/* Every failure within the library passes through here, so no single call is checked. */
static OTF2_ErrorCode take_error(void *archive, const char *file, uint64_t line,
                                 const char *function, OTF2_ErrorCode code, const char *format,
                                 va_list arguments) {
    (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (code > OTF2_SUCCESS)
        fail(archive, otf2.Error_GetDescription(code));
    return code;
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *writer, bool is_final) {
    (void)context, (void)type, (void)location, (void)writer, (void)is_final;
    return OTF2_FLUSH;
}

/* A writer that is refused a second chunk writes out its first. */
static void *allocate_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, uint64_t size) {
    (void)context, (void)type, (void)location;
    if (*chunk)
        return NULL;
    return *chunk = memory_resize(NULL, size, 1);
}

static void free_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                       bool is_final) {
    (void)context, (void)type, (void)location, (void)is_final;
    free(*chunk);
    *chunk = NULL;
}

static struct error *write_ranks(struct otf2_archive *archive) {
    const struct result *result = archive->profile->result;
    const bool *passes = archive->profile->passes[SAMPLE_THREAD];
    CLEANUP(vector_deinit) u64_vector traced = {0};
    for (uint32_t thread = 1; thread < result->threads.count; thread++)
        if (result->threads.items[thread].last_trace_block && (!passes || passes[thread]))
            vector_push(&traced, map_pair(mpi_thread_rank(result, thread), thread));
    vector_sort(&traced, order_u64);
    CLEANUP(progress_end) struct progress progress = progress_begin("Writing the archive");
    size_t next = 0;
    for (uint32_t rank = 0; rank < archive->rank_count && !otf2_archive_must_stop(archive);
         rank++) {
        CLEANUP(vector_deinit) u32_vector threads = {0};
        for (; next < traced.count && traced.items[next] >> 32 == rank; next++)
            vector_push(&threads, (uint32_t)traced.items[next]);
        TRY(otf2_events_write(archive, rank, threads.items, threads.count));
        progress_update(&progress, rank, archive->rank_count);
    }
    return NULL;
}

static struct error *write_content(struct otf2_archive *archive) {
    static const OTF2_FlushCallbacks flushing = {always_flush};
    static const OTF2_MemoryCallbacks memory = {allocate_chunk, free_chunk};
    OTF2_Archive *handle = archive->handle;
    otf2.Archive_SetFlushCallbacks(handle, &flushing, NULL);
    otf2.Archive_SetMemoryCallbacks(handle, &memory, NULL);
    otf2.Archive_SetSerialCollectiveCallbacks(handle);
    otf2.Archive_SetCreator(handle, "Sonde " SONDE_VERSION);
    otf2.Archive_OpenEvtFiles(handle);
    TRY(write_ranks(archive));
    if (archive->failure)
        return NULL;
    otf2.Archive_CloseEvtFiles(handle);
    /* Readers expect each location to have definitions of its own, though there are none. */
    otf2.Archive_OpenDefFiles(handle);
    VECTOR_FOR_EACH (location, &archive->locations)
        if (!otf2_archive_must_stop(archive))
            otf2.Archive_CloseDefWriter(handle, otf2.Archive_GetDefWriter(handle, location->id));
    otf2.Archive_CloseDefFiles(handle);
    otf2_definitions_write(archive);
    return NULL;
}

static struct error *write_error(const char *folder, const char *reason) {
    return error_failure("cannot write '%s': %s; name another folder with -o", folder, reason);
}

static struct error *write_archive(struct otf2_archive *archive, const char *temporary,
                                   const char *folder) {
    otf2.Error_RegisterCallback(take_error, archive);
    uint64_t definitions_size =
        MAX(OTF2_CHUNK_SIZE_MIN, (uint64_t)archive->rank_count * BYTES_PER_RANK);
    archive->handle =
        otf2.Archive_Open(temporary, ARCHIVE_NAME, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          definitions_size, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    struct error *error = archive->handle ? write_content(archive) : NULL;
    otf2.Archive_Close(archive->handle);
    otf2.Error_RegisterCallback(NULL, NULL);
    if (!error && otf2_archive_must_stop(archive))
        error = write_error(folder, archive->failure);
    if (!error && rename(temporary, folder) != 0)
        error = write_error(folder, strerror(errno));
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static struct error *write_beside(struct otf2_archive *archive, const char *folder) {
    AUTO_FREE char *temporary =
        memory_format("%.*s.sonde-XXXXXX", (int)(file_base_name(folder) - folder), folder);
    if (!mkdtemp(temporary))
        return write_error(folder, strerror(errno));
    mode_t mask = umask(0);
    umask(mask);
    chmod(temporary, 0777 & ~mask);
    struct error *error = write_archive(archive, temporary, folder);
    if (error)
        nftw(temporary, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return error;
}

/* A signal that would end Sonde waits until what is half-made has been removed. */
static struct error *write_uninterrupted(struct otf2_archive *archive, const char *folder) {
    sigset_t held, before;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&held, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before);
    struct error *error = write_beside(archive, folder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static bool is_taken(const char *folder) {
    struct stat status;
    if (lstat(folder, &status) != 0)
        return false;
    DIR *listing = S_ISDIR(status.st_mode) ? opendir(folder) : NULL;
    if (!listing)
        return true;
    size_t entries = 0;
    for (struct dirent *entry; !entries && (entry = readdir(listing));)
        entries += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return entries;
}

struct error *otf2_write(struct profile *profile, const char *folder) {
    const struct result *result = profile->result;
    TRY(otf2_library_load());
    if (result->trace_blocks.count <= 1)
        return error_failure("this result has no MPI trace; 'mpirun -np N sonde collect trace -- "
                             "PROGRAM' records one");
    AUTO_FREE char *path = memory_copy_string(folder);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    if (is_taken(path))
        return error_failure("'%s' exists, and is never overwritten; name a new folder with -o",
                             path);
    uint64_t rank_count = result_number(result, FACT_JOB_SIZE);
    VECTOR_FOR_EACH (rank, &result->ranks)
        rank_count = MAX(rank_count, (uint64_t)rank->number + 1);
    if (rank_count > RANK_LIMIT)
        return error_failure("the job has %" PRIu64 " ranks, and OTF2 holds at most %" PRIu64
                             "; 'sonde export trace-json' has no such limit",
                             rank_count, (uint64_t)RANK_LIMIT);
    CLEANUP(otf2_definitions_deinit)
    struct otf2_archive archive = {
        .profile = profile,
        .rank_count = (uint32_t)rank_count,
        .meanings = memory_allocate(result->objects.count, sizeof(struct otf2_meaning)),
    };
    TRY(write_uninterrupted(&archive, path));
    if (archive.omitted)
        notice("warning: %" PRIu64 " messages and collectives appear only as calls, since their "
               "communicator or partner is not known",
               archive.omitted);
    return NULL;
}
#else
struct error *otf2_write(struct profile *profile, const char *folder) {
    (void)profile, (void)folder;
    return otf2_library_load();
}
#endif
