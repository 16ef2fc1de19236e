#include "export/export.h"

#include "export/folded.h"
#include "export/trace_json.h"
#include "profile/filter.h"
#include "profile/lookup.h"

struct export_format {
    struct export_topic topic;
    struct error *(*write)(struct profile *profile, FILE *out);
};

static const struct export_format formats[] = {
    {{"folded", "One line for each stack, for flame graph tools"}, folded_write},
    {{"trace-json", "States, waits, regions and tasks in time, for Perfetto"}, trace_json_write},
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
    return filter_check(&request->selection);
}

struct error *export_run(const struct result *result, const struct export_request *request,
                         FILE *out) {
    size_t index = 0;
    TRY(find_format(request, &index));
    CLEANUP(profile_deinit) struct profile profile = {0};
    TRY(profile_init(&profile, result, &request->selection));
    return formats[index].write(&profile, out);
}
