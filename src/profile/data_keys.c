#include "profile/data_keys.h"

#include "base/file.h"
#include "profile/lookup.h"

#include <string.h>

const char *data_key_object_name(const struct result *result, uint32_t object) {
    return object ? result->objects.items[object].name : "[unknown]";
}

uint64_t data_key_id(const struct profile *profile, const struct subject *subject) {
    return profile->object_namesakes[subject->columns[SAMPLE_DATA]];
}

union cell data_key_name(const struct profile *profile, const struct subject *subject) {
    return cell_text(data_key_object_name(profile->result, subject->columns[SAMPLE_DATA]));
}

union cell data_key_kind(const struct profile *profile, const struct subject *subject) {
    return cell_text(profile->result->objects.items[subject->columns[SAMPLE_DATA]].kind);
}

bool data_key_matches(const struct profile *profile, const struct subject *subject,
                      const char *typed) {
    const struct result *result = profile->result;
    const struct result_object *object = &result->objects.items[subject->columns[SAMPLE_DATA]];
    if (!object->site)
        return *object->name == '/' && strcmp(file_base_name(object->name), typed) == 0;
    uint32_t function = result->sites.items[object->site].function;
    return lookup_match_function(&result->functions.items[function], typed) != MATCH_NONE ||
           key_table[KEY_SOURCE_LINE].also_matches(profile, &(struct subject){.site = object->site},
                                                   typed);
}
