#include "collect/run_facts.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <inttypes.h>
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
    for (char *const *word = command; *word; word++) {
        buffer_append_text(&line, word == command ? "" : " ");
        text_append_shell_word(&line, *word);
    }
    journal_write_fact(journal, FACT_COMMAND, "%s", buffer_text(&line));
}
