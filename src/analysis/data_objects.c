#include "analysis/data_objects.h"

#include "profile/data_keys.h"
#include "profile/grouping.h"

#include <string.h>

bool data_objects_exist(const struct result *result) {
    VECTOR_FOR_EACH (object, &result->objects)
        if (object->role == ROLE_DATA)
            return true;
    return false;
}

bool data_objects_is_memory(const struct result *result, uint32_t id) {
    return id && strcmp(result->objects.items[id].kind, DATA_KIND_NONE) != 0;
}

const char *data_objects_allocator(const struct result *result, uint32_t id) {
    uint32_t site = result->objects.items[id].site;
    return site ? result->functions.items[result->sites.items[site].function].name : "";
}

static int compare_objects(const void *left, const void *right) {
    const struct data_object *first = left, *second = right;
    int order = COMPARE(second->time_ns, first->time_ns);
    return order ? order : COMPARE(first->id, second->id);
}

struct error *data_objects_init(struct data_objects *data, struct profile *profile) {
    *data = (struct data_objects){0};
    CLEANUP(grouping_deinit) struct grouping grouping = {0};
    TRY(grouping_init(&grouping, profile, &(struct key_list){{&key_table[KEY_DATA_OBJECT]}, 1},
                      GROUPING_SELF));
    data->total_ns = grouping.total_ns;
    VECTOR_FOR_EACH (group, &grouping.groups) {
        struct subject subject = grouping_subject(&grouping, group);
        uint32_t id = (uint32_t)data_key_id(profile, &subject);
        vector_push(&data->objects, (struct data_object){id, group->self_ns});
        if (!data_objects_is_memory(profile->result, id))
            *(id ? &data->no_access_ns : &data->unknown_ns) += group->self_ns;
    }
    vector_sort(&data->objects, compare_objects);
    return NULL;
}

void data_objects_deinit(struct data_objects *data) {
    vector_deinit(&data->objects);
}
