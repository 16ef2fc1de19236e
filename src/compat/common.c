/* What all the commands of compat.h do alike. */
#include "base/notice.h"
#include "cli/cli.h"
#include "collect/launcher.h"
#include "compat/compat.h"
#include "finalize/finalize.h"
#include "store/result_directory.h"

#include <dirent.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void compat_note(const char *format, ...) {
    if (launcher_peek_place().rank)
        return;
    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    notice("%s", message);
    free(message);
}

void compat_introduce(const struct compat_command *command) {
    AUTO_FREE char *introduction = compat_introduction(command);
    compat_note("%s", introduction);
}

int compat_fail(struct error *error) {
    int status = error->kind == ERROR_USAGE ? 2 : 1;
    notice("%s", error->message);
    error_destroy(error);
    return status;
}

void compat_tell_status(int status) {
    if (status)
        notice("the program ended with status %d, which --return-app-exitcode would pass on",
               status);
}

void compat_warn(const struct result *result) {
    for (size_t i = 1; i < result->notes.count; i++)
        if (!finalize_note_is_hint(&result->notes.items[i]))
            notice("warning: %s", result->notes.items[i].text);
}

static const char *maker_by_name(const char *name) {
    static const struct {
        const char *extension, *maker;
    } marks[] = {
        {".vtune", "VTune"},       {".vtuneproj", "VTune"},    {".amplxe", "VTune"},
        {".amplxeproj", "VTune"},  {".advixe", "Advisor"},     {".advixeproj", "Advisor"},
        {".advixeexp", "Advisor"}, {".advixeexpz", "Advisor"}, {".stf", "Trace Collector"},
    };
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(marks); i++)
        if (strcmp(extension, marks[i].extension) == 0)
            return marks[i].maker;
    return NULL;
}

static bool is_result(const char *path) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, path);
    return access(manifest, F_OK) == 0;
}

/* A trace is a file, so one that lies in a folder says nothing about the folder. */
static const char *maker_of_folder(const char *path) {
    DIR *folder = is_result(path) ? NULL : opendir(path);
    if (!folder)
        return NULL;
    const char *maker = NULL;
    for (const struct dirent *entry; !maker && (entry = readdir(folder));)
        if (entry->d_type != DT_DIR && !strstr(entry->d_name, ".stf"))
            maker = maker_by_name(entry->d_name);
    closedir(folder);
    return maker;
}

struct error *compat_refuse_closed_format(const char *path) {
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return NULL;
    const char *maker = S_ISDIR(status.st_mode) ? maker_of_folder(path) : maker_by_name(path);
    if (!maker)
        return NULL;
    return error_failure("%s was written by Intel's %s, in a closed format that Sonde cannot read; "
                         "collect again with Sonde",
                         path, maker);
}

int compat_open_browser(const char *path) {
    struct error *error = compat_refuse_closed_format(path);
    if (error)
        return compat_fail(error);
    path = path ? path : ".";
    struct stat status;
    bool holds_results = stat(path, &status) == 0 && S_ISDIR(status.st_mode) && !is_result(path);
    AUTO_FREE char *option =
        memory_format("--%s=%s", holds_results ? "data-directory" : "open", path);
    return cli_run((char *[]){"serve", option, holds_results ? "--browser" : NULL, NULL});
}
