#include "profile/wait_keys.h"

#include "profile/lookup.h"

#include <string.h>

static const struct result_object *
object_in(const struct profile *profile, const struct subject *subject, enum sample_column column) {
    return &profile->result->objects.items[subject->columns[column]];
}

static bool function_matches(const struct result *result, uint64_t function, const char *typed) {
    return function &&
           lookup_match_function(&result->functions.items[function], typed) != MATCH_NONE;
}

uint64_t wait_key_object_id(const struct profile *profile, const struct subject *subject) {
    return profile->object_namesakes[subject->columns[SAMPLE_OBJECT]];
}

union cell wait_key_object(const struct profile *profile, const struct subject *subject) {
    return cell_text(subject->columns[SAMPLE_OBJECT]
                         ? object_in(profile, subject, SAMPLE_OBJECT)->name
                         : "[no object]");
}

union cell wait_key_kind(const struct profile *profile, const struct subject *subject) {
    return cell_text(object_in(profile, subject, SAMPLE_OBJECT)->kind);
}

uint64_t wait_key_holder_id(const struct profile *profile, const struct subject *subject) {
    uint32_t site = profile_own_frame(profile, subject->columns[SAMPLE_HOLDER]).site;
    return profile->result->sites.items[site].function;
}

union cell wait_key_holder(const struct profile *profile, const struct subject *subject) {
    return cell_text(profile->result->functions.items[wait_key_holder_id(profile, subject)].name);
}

bool wait_key_holder_matches(const struct profile *profile, const struct subject *subject,
                             const char *typed) {
    return function_matches(profile->result, wait_key_holder_id(profile, subject), typed);
}

uint64_t wait_key_region_id(const struct profile *profile, const struct subject *subject) {
    return profile->object_namesakes[subject->columns[SAMPLE_REGION]];
}

union cell wait_key_region(const struct profile *profile, const struct subject *subject) {
    return cell_text(subject->columns[SAMPLE_REGION]
                         ? object_in(profile, subject, SAMPLE_REGION)->name
                         : "[no region]");
}

bool wait_key_region_matches(const struct profile *profile, const struct subject *subject,
                             const char *typed) {
    struct subject place = {.site = object_in(profile, subject, SAMPLE_REGION)->site};
    const struct result *result = profile->result;
    return function_matches(result, result->sites.items[place.site].function, typed) ||
           key_table[KEY_SOURCE_LINE].also_matches(profile, &place, typed);
}
