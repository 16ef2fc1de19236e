#include "collect/launcher.h"

#include "base/file.h"
#include "base/text.h"
#include "track/proc_files.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Names the place that an outer Sonde has taken. */
#define TAKEN_VARIABLE "SONDE_JOB"

enum {
    ANCESTOR_LIMIT = 32
};

/* Finds `prefix` at the start of one of the words, each of which ends in a NUL. Returns the rest of
 * that word, or NULL. */
static const char *find_word(struct span words, const char *prefix) {
    const char *word = (const char *)words.bytes;
    for (size_t left = words.size, length; left; word += length + 1, left -= length + 1) {
        length = strnlen(word, left);
        if (length == left)
            break;
        if (strncmp(word, prefix, strlen(prefix)) == 0)
            return word + strlen(prefix);
    }
    return NULL;
}

static const char *variable(struct span environment, const char *name) {
    AUTO_FREE char *prefix = name ? memory_format("%s=", name) : NULL;
    return prefix ? find_word(environment, prefix) : NULL;
}

/* Slurm's batch, external and interactive steps have numbers of ten digits, which are none here. */
static bool read_number(struct span environment, const char *name, uint32_t *number) {
    const char *text = variable(environment, name);
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (!digits || digits > 9 || text[digits])
        return false;
    *number = (uint32_t)strtoul(text, NULL, 10);
    return true;
}

static void append_variable(struct buffer *key, const char *name) {
    const char *value = getenv(name);
    if (value)
        buffer_format(key, "%s=%s ", name, value);
}

/* The namespace has only 16 bits of its own in Open MPI 4, but the transports' key is random. */
static void identify_pmix(struct span environment, struct buffer *key) {
    (void)environment;
    append_variable(key, "PMIX_NAMESPACE");
    append_variable(key, "OMPI_MCA_ess_base_jobid");
    append_variable(key, "OMPI_MCA_orte_precondition_transports");
}

static void append_option(struct buffer *key, struct span words, const char *option) {
    const char *rest = find_word(words, option);
    if (rest && !*rest && (const uint8_t *)rest + 1 < words.bytes + words.size)
        buffer_format(key, "%s %s ", option, rest + 1);
}

/* MPICH exports no job id. Its proxies are told where mpirun listens, and a rank descends from
 * one. */
static void identify_hydra(struct span environment, struct buffer *key) {
    (void)environment;
    append_variable(key, "I_MPI_HYDRA_UUID");
    struct proc_status status = {.parent_pid = (uint32_t)getppid()};
    CLEANUP(buffer_deinit) struct buffer words = {0};
    for (int i = 0; i < ANCESTOR_LIMIT && !key->size; i++) {
        uint32_t pid = status.parent_pid;
        if (!proc_read(pid, "cmdline", &words) || !proc_read_status(pid, &status))
            return;
        if (!strstr(file_base_name(buffer_text(&words)), "pmi_proxy"))
            continue;
        append_option(key, buffer_span(&words), "--control-port");
        append_option(key, buffer_span(&words), "--pgid");
    }
}

/* A batch script and an interactive shell have a SLURM_PROCID too, but are no ranks. */
static void identify_slurm(struct span environment, struct buffer *key) {
    uint32_t step = 0;
    if (!read_number(environment, "SLURM_STEP_ID", &step) || getenv("SLURM_PTY_PORT"))
        return;
    append_variable(key, "SLURM_JOB_ID");
    append_variable(key, "SLURM_STEP_ID");
    append_variable(key, "SLURM_RESTART_COUNT");
    append_variable(key, "SLURM_SRUN_COMM_PORT");
}

/* mpirun may start its daemons through srun, whose variables the ranks then inherit; and srun sets
 * those of PMI and PMIx. Hence the order. */
static const struct launcher {
    const char *rank, *size, *local_size;
    /* Leaves the key empty if the variables are not this launcher's after all. */
    void (*identify)(struct span environment, struct buffer *key);
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", identify_pmix},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", identify_hydra},
    {"PMI_ID", NULL, "MPI_LOCALNRANKS", identify_hydra},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, identify_slurm},
    {"PMIX_RANK", NULL, NULL, identify_pmix},
};

static bool read_place(struct span environment, const struct launcher *launcher,
                       struct launcher_place *place) {
    *place = (struct launcher_place){0};
    read_number(environment, launcher->size, &place->size);
    read_number(environment, launcher->local_size, &place->local_size);
    return read_number(environment, launcher->rank, &place->rank) &&
           (!place->size || place->rank < place->size);
}

/* The list is such as "16(x3),8", and its first host is among the fullest. */
static uint32_t slurm_local_size(void) {
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    return list ? (uint32_t)strtoul(list, NULL, 10) : 0;
}

static struct launcher_place find_place(struct span environment) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        struct launcher_place place;
        CLEANUP(buffer_deinit) struct buffer key = {0};
        if (read_place(environment, &launchers[i], &place))
            launchers[i].identify(environment, &key);
        if (!key.size)
            continue;
        buffer_format(&key, "%" PRIu32, place.size);
        place.key = text_hash(buffer_text(&key)) | 1;
        if (!place.local_size)
            place.local_size = slurm_local_size();
        return place;
    }
    return (struct launcher_place){0};
}

static char *name_place(struct launcher_place place) {
    return memory_format("%016" PRIx64 ":%" PRIu32, place.key, place.rank);
}

struct launcher_place launcher_peek_place(void) {
    CLEANUP(buffer_deinit) struct buffer environment = {0};
    for (char **entry = environ; *entry; entry++)
        buffer_append(&environment, *entry, strlen(*entry) + 1);
    struct launcher_place place = find_place(buffer_span(&environment));
    AUTO_FREE char *name = name_place(place);
    const char *taken = getenv(TAKEN_VARIABLE);
    return taken && strcmp(taken, name) == 0 ? (struct launcher_place){0} : place;
}

struct launcher_place launcher_take_place(void) {
    struct launcher_place place = launcher_peek_place();
    AUTO_FREE char *name = name_place(place);
    if (place.key)
        setenv(TAKEN_VARIABLE, name, true);
    return place;
}

bool launcher_read_place(struct span environment, struct launcher_place *place) {
    for (size_t i = 0; launchers[i].identify != identify_slurm; i++)
        if (read_place(environment, &launchers[i], place))
            return true;
    return false;
}

bool launcher_is_named(const char *program) {
    static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun"};
    const char *name = file_base_name(program);
    size_t length = strcspn(name, ".");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}
