#include "export/export.h"

#include "base/file.h"
#include "base/notice.h"
#include "export/folded.h"
#include "export/otf2.h"
#include "export/otf2_library.h"
#include "export/trace_json.h"
#include "profile/filter.h"
#include "profile/lookup.h"

#include <string.h>

struct export_format {
    struct export_topic topic;
    struct error *(*write)(struct profile *profile, FILE *out);
    /* For a format that is a folder, in place of `write`: */
    struct error *(*write_folder)(struct profile *profile, const char *folder);
    struct error *(*check)(void); /* may be NULL */
};

static const struct export_format formats[] = {
    {{"folded", "One line for each stack, for flame graph tools"}, folded_write},
    {{"trace-json", "States, waits, tasks and MPI calls in time, for Perfetto"}, trace_json_write},
    {{"otf2", "An MPI trace, as a folder for Vampir, Scalasca and ViTE"},
     NULL,
     otf2_write,
     otf2_library_load},
};

struct export_topic export_describe(size_t index) {
    return index < COUNT_OF(formats) ? formats[index].topic : (struct export_topic){0};
}

static struct error *find_format(const struct export_request *request, size_t *index) {
    if (!request->format)
        return error_usage("export needs a format, as in 'sonde export %s'", formats[0].topic.name);
    const char *names[COUNT_OF(formats)];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        names[i] = formats[i].topic.name;
    return lookup_name("export format", request->format, names, COUNT_OF(formats), index);
}

struct error *export_check(const struct export_request *request) {
    size_t index = 0;
    TRY(find_format(request, &index));
    if (formats[index].write_folder && request->path &&
        (!*request->path || strcmp(request->path, "-") == 0))
        return error_usage(
            "%s is a folder of files, and cannot go to standard output; name a new folder with -o",
            formats[index].topic.name);
    TRY(filter_check(&request->selection));
    return formats[index].check ? formats[index].check() : NULL;
}

bool export_makes_folder(const struct export_request *request) {
    size_t index = 0;
    error_destroy(find_format(request, &index));
    return formats[index].write_folder;
}

static struct error *write_folder(const struct export_format *format, struct profile *profile,
                                  const char *path) {
    if (path)
        return format->write_folder(profile, path);
    AUTO_FREE char *directory = realpath(profile->result->directory, NULL);
    AUTO_FREE char *folder =
        memory_format("%s-%s", directory ? file_base_name(directory) : "sonde", format->topic.name);
    TRY(format->write_folder(profile, folder));
    notice("wrote the folder %s", folder);
    return NULL;
}

struct error *export_run(const struct result *result, const struct export_request *request,
                         FILE *out) {
    size_t index = 0;
    TRY(find_format(request, &index));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &request->selection));
    if (formats[index].write_folder)
        return write_folder(&formats[index], &profile, request->path);
    return formats[index].write(&profile, out);
}
