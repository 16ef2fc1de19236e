#include "export/export.h"

#include "base/file.h"
#include "base/notice.h"
#include "export/callgrind.h"
#include "export/database.h"
#include "export/flame_graph.h"
#include "export/folded.h"
#include "export/otf2.h"
#include "export/otf2_library.h"
#include "export/pprof.h"
#include "export/speedscope.h"
#include "export/trace_json.h"
#include "profile/filter.h"
#include "profile/lookup.h"

#include <string.h>
#include <unistd.h>

struct export_format {
    struct export_topic topic;
    struct error *(*write)(struct profile *profile, FILE *out);
    /* For a format that is a folder, in place of `write`: */
    struct error *(*write_folder)(struct profile *profile, const char *folder);
    struct error *(*check)(void); /* may be NULL */
    const char *binary_example;   /* a name for the file, if the format is not text */
    bool is_of_stacks;
};

static const struct export_format formats[] = {
    {{"folded", "One line for each stack, for flame graph tools"}, folded_write},
    {{"flamegraph", "A flame graph as one SVG file, which zooms and searches"},
     flame_graph_write,
     .is_of_stacks = true},
    {{"pprof", "Stacks with lines and addresses, for pprof"},
     pprof_write,
     .binary_example = "profile.pb.gz",
     .is_of_stacks = true},
    {{"speedscope", "The call tree, for speedscope"}, speedscope_write, .is_of_stacks = true},
    {{"callgrind", "Costs of lines and calls, for KCachegrind"},
     callgrind_write,
     .is_of_stacks = true},
    {{"sqlite", "Samples, stacks and functions as tables to query"},
     database_write,
     .binary_example = "profile.db",
     .is_of_stacks = true},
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

static struct error *explain_if_empty(struct profile *profile) {
    struct measure_list measures = measure_list_of(profile->result);
    for (size_t i = 0; i < measures.count; i++) {
        profile_set_measure(profile, measures.ids[i]);
        TRY(profile_weigh(profile));
        if (profile->total_ns)
            return NULL;
    }
    profile_set_measure(profile, MEASURE_CPU);
    AUTO_FREE char *reason = profile_explain_emptiness(profile);
    notice("%s", reason);
    return NULL;
}

struct error *export_run(const struct result *result, const struct export_request *request,
                         FILE *out) {
    size_t index = 0;
    TRY(find_format(request, &index));
    const struct export_format *format = &formats[index];
    if (format->binary_example && isatty(fileno(out)))
        return error_usage(
            "%s is a binary format, and cannot go to a terminal; name a file, as in '-o %s'",
            format->topic.name, format->binary_example);
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &request->selection));
    if (format->is_of_stacks)
        TRY(explain_if_empty(&profile));
    if (format->write_folder)
        return write_folder(format, &profile, request->path);
    return format->write(&profile, out);
}
