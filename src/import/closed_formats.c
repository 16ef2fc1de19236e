#include "import/closed_formats.h"

#include "base/file.h"

#include <dirent.h>
#include <fnmatch.h>

static const struct closed_format {
    const char *patterns[6];
    const char *tool, *analysis;
} formats[] = {
    {{"*.vtune", "*.vtuneproj", "*.amplxe", "*.amplxeproj", "*.tb[5-7]"}, "VTune", "hotspots"},
    {{"*.advixe", "*.advixeproj", "*.advixeexp", "*.advixeexpz"}, "Advisor", "survey"},
    {{"*.stf", "*.stf.*"}, "Trace Analyzer", "trace"},
    {{"aps_result_*"}, "Application Performance Snapshot", "performance-snapshot"},
};

static struct error *check_name(const char *path, const char *name) {
    for (const struct closed_format *format = formats; format < formats + COUNT_OF(formats);
         format++)
        for (const char *const *pattern = format->patterns; *pattern; pattern++)
            if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
                return error_failure("%s is from Intel's %s, whose format is closed, so Sonde "
                                     "cannot import it; run the program again with `sonde collect "
                                     "%s`",
                                     path, format->tool, format->analysis);
    return NULL;
}

struct error *closed_formats_check_file(const char *path) {
    return check_name(path, file_base_name(path));
}

struct error *closed_formats_check_directory(const char *path) {
    AUTO_FREE char *resolved = realpath(path, NULL);
    TRY(check_name(path, file_base_name(resolved ? resolved : path)));
    DIR *listing = opendir(path);
    if (!listing)
        return NULL;
    struct error *error = NULL;
    for (const struct dirent *entry; !error && (entry = readdir(listing));)
        error = check_name(path, entry->d_name);
    closedir(listing);
    return error;
}
