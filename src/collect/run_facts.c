#include "collect/run_facts.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/ranges.h"
#include "base/text.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static void write_cpu_field(struct journal_writer *journal, const char *key, const char *text,
                            const char *label) {
    const char *line = strstr(text, label), *value = line ? strstr(line, ": ") : NULL;
    if (value)
        journal_write_fact(journal, key, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
}

/* Only the first CPU's entry is read: the kernel takes its time over each. */
static void write_cpu(struct journal_writer *journal) {
    char text[4096] = "";
    CLEANUP(file_close) int descriptor = file_open_regular("/proc/cpuinfo");
    if (descriptor < 0 || read(descriptor, text, sizeof text - 1) <= 0)
        return;
    write_cpu_field(journal, FACT_CPU_MODEL, text, "\nmodel name");
    write_cpu_field(journal, FACT_CPU_FEATURES, text, "\nflags");
    write_cpu_field(journal, FACT_CPU_FEATURES, text, "\nFeatures"); /* AArch64's name for them */
}

void run_facts_write_machine(struct journal_writer *journal) {
    struct utsname system = {0};
    uname(&system);
    journal_write_fact(journal, FACT_HOST, "%s", system.nodename);
    journal_write_fact(journal, FACT_KERNEL, "%s", system.release);
    write_cpu(journal);
    AUTO_FREE char *directory = getcwd(NULL, 0);
    journal_write_fact(journal, FACT_DIRECTORY, "%s", directory ? directory : "");
    journal_write_fact(journal, FACT_START_UNIX_NS, "%" PRIu64, clock_read_ns(CLOCK_REALTIME));
    journal_write_fact(journal, FACT_SONDE_VERSION, "%s", SONDE_VERSION);
}

void run_facts_write_command(struct journal_writer *journal, char *const *command) {
    CLEANUP(buffer_deinit) struct buffer line = {0};
    text_append_command(&line, command);
    journal_write_fact(journal, FACT_COMMAND, "%s", buffer_text(&line));
}

static void write_cpu_list(struct journal_writer *journal, pid_t target) {
    cpu_set_t allowed;
    if (sched_getaffinity(target, sizeof allowed, &allowed) != 0)
        return;
    CLEANUP(vector_deinit) range_vector cpus = {0};
    for (uint32_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            ranges_add(&cpus, cpu, cpu);
    CLEANUP(buffer_deinit) struct buffer list = {0};
    ranges_append(&list, &cpus, SIZE_MAX);
    journal_write_fact(journal, FACT_CPU_LIST, "%s", buffer_text(&list));
}

void run_facts_write_job(struct journal_writer *journal, const struct collect_options *options,
                         pid_t target) {
    if (options->command && launcher_is_named(options->command[0])) {
        const char *name = file_base_name(options->command[0]);
        AUTO_FREE char *note = memory_format(
            "This covers only what %s itself started on this host; for all ranks on all hosts, "
            "put it first: `%s ... sonde collect %s -- PROGRAM`.",
            name, name, options->analysis->name);
        journal_write_note(journal, note);
    }
    if (!options->place.key)
        return;
    journal_write_fact(journal, FACT_RANK, "%" PRIu32, options->place.rank);
    journal_write_fact(journal, FACT_JOB_SIZE, "%" PRIu32, options->place.size);
    if (options->sampled_ranks)
        journal_write_fact(journal, FACT_SAMPLED_RANKS, "%s", options->sampled_ranks);
    if (!options->unsampled)
        write_cpu_list(journal, target);
}
