/* `sonde env`: shell code that puts the commands of src/compat, and Sonde itself, within reach. */
#include "base/buffer.h"
#include "base/installation.h"
#include "base/text.h"
#include "cli/actions.h"
#include "cli/output.h"

#include <string.h>

/* The folders go first, and the old entries follow without them. */
static void append_list(struct buffer *list, const char *const *folders, const char *old) {
    for (const char *const *folder = folders; *folder; folder++)
        buffer_format(list, "%s%s", list->size ? ":" : "", *folder);
    for (const char *entry = old && *old ? old : NULL; entry;) {
        size_t length = strcspn(entry, ":");
        bool is_listed = false;
        for (const char *const *folder = folders; *folder; folder++)
            is_listed |= strlen(*folder) == length && strncmp(*folder, entry, length) == 0;
        if (!is_listed)
            buffer_format(list, ":%.*s", (int)length, entry);
        entry = entry[length] ? entry + length + 1 : NULL;
    }
}

/* csh expands its history even between quotes. */
static void append_csh_word(struct buffer *out, const char *word) {
    buffer_append_text(out, "'");
    for (; *word; word++)
        if (strchr("'!", *word))
            buffer_format(out, "'\\%c'", *word);
        else
            buffer_format(out, "%s%c", *word == '\n' ? "\\" : "", *word);
    buffer_append_text(out, "'");
}

static void append_setting(struct buffer *code, const char *name, const char *const *folders,
                           bool for_csh) {
    CLEANUP(buffer_deinit) struct buffer list = {0};
    CLEANUP(buffer_deinit) struct buffer word = {0};
    append_list(&list, folders, getenv(name));
    (for_csh ? append_csh_word : text_append_shell_word)(&word, buffer_text(&list));
    buffer_format(code, for_csh ? "setenv %s %s;\n" : "export %s=%s;\n", name, buffer_text(&word));
}

struct error *action_env(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    AUTO_FREE char *prefix = installation_prefix();
    if (!prefix)
        return error_failure("Sonde cannot tell where it is installed; mount /proc");
    if (strchr(prefix, ':'))
        return error_failure("%s has a colon, which PATH cannot hold; move Sonde", prefix);
    AUTO_FREE char *compat = memory_format("%s/lib/sonde/compat", prefix);
    AUTO_FREE char *bin = memory_format("%s/bin", prefix);
    AUTO_FREE char *entry = memory_format(":%s:", bin);
    const char *old = getenv("PATH");
    AUTO_FREE char *entries = memory_format(":%s:", old ? old : "");
    /* Moving /usr/bin to the front would hide the user's own compilers and MPI. */
    const char *commands[] = {compat, strstr(entries, entry) ? NULL : bin, NULL};
    CLEANUP(buffer_deinit) struct buffer code = {0};
    append_setting(&code, "PATH", commands, invocation->for_csh);
    append_setting(&code, "LD_LIBRARY_PATH", (const char *[]){compat, NULL}, invocation->for_csh);
    return output_print(buffer_text(&code));
}
