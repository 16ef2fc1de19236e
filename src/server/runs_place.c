#include "server/runs_place.h"

#include "base/order.h"
#include "store/journal_parts.h"
#include "track/proc_files.h"

char *run_place_template(const struct run_place *place) {
    return memory_format("%s%s", place->directory, place->is_wrapped ? "/@" : "");
}

static u32_vector list_collectors(const struct run_place *place) {
    u32_vector numbers = {0};
    vector_push(&numbers, 0); /* proc_list begins at 1 */
    if (place->is_wrapped)
        proc_list(place->directory, &numbers);
    vector_sort(&numbers, order_u32);
    return numbers;
}

/* NULL unless that collector has begun to record. */
static char *result_of(const struct run_place *place, uint32_t number) {
    AUTO_FREE char *path = place->is_wrapped ? memory_format("%s/%u", place->directory, number)
                                             : memory_copy_string(place->directory);
    return journal_parts_exist(path) ? memory_copy_string(path) : NULL;
}

char *run_place_first_result(const struct run_place *place) {
    CLEANUP(vector_deinit) u32_vector numbers = list_collectors(place);
    char *result = NULL;
    for (size_t i = 0; i < numbers.count && !result; i++)
        result = result_of(place, numbers.items[i]);
    return result;
}

struct error *run_place_control(const struct run_place *place, enum control_verb verb,
                                char **answer) {
    CLEANUP(vector_deinit) u32_vector numbers = list_collectors(place);
    struct error *last = error_failure("this run is not collecting, so it can only be stopped");
    *answer = NULL;
    VECTOR_FOR_EACH (number, &numbers) {
        AUTO_FREE char *result = result_of(place, *number);
        if (!result || (*answer && verb == CONTROL_STATUS))
            continue;
        AUTO_FREE char *reply = NULL;
        error_destroy(last);
        last = control_send(result, verb, NULL, *answer ? &reply : answer);
    }
    if (!*answer)
        return last;
    error_destroy(last);
    return NULL;
}
