#include "collect/event_library.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

static struct {
    bool was_tried, works;
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
    __typeof__(pfm_get_event_next) *get_event_next;
} library;

#define FIND(name) (library.name = (__typeof__(library.name))dlsym(handle, "pfm_" #name))

bool event_library_exists(void) {
    if (library.was_tried)
        return library.works;
    library.was_tried = true;
    void *handle = dlopen(EVENT_LIBRARY, RTLD_NOW);
    library.works = handle && FIND(initialize) && FIND(get_os_event_encoding) &&
                    FIND(get_pmu_info) && FIND(get_event_info) && FIND(get_event_attr_info) &&
                    FIND(get_event_next) && library.initialize() == PFM_SUCCESS;
    return library.works;
}

struct event_code event_library_encode(const char *name) {
    struct perf_event_attr attributes = {0};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    if (!event_library_exists() ||
        library.get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS)
        return (struct event_code){0};
    return (struct event_code){
        true, attributes.type, {attributes.config, attributes.config1, attributes.config2}};
}

static void list_event(int index, event_visitor *visit, void *context) {
    pfm_event_info_t event = {.size = sizeof event};
    if (library.get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (library.get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        AUTO_FREE char *name = memory_format("%s:%s", event.name, mask.name);
        visit(context, name, mask.desc ? mask.desc : "");
    }
    if (!has_masks)
        visit(context, event.name, event.desc ? event.desc : "");
}

void event_library_list(event_visitor *visit, void *context) {
    /* A later library knows more models than this header does. */
    enum {
        MODEL_LIMIT = 4 * PFM_PMU_MAX
    };
    for (int model = 0; event_library_exists() && model < MODEL_LIMIT; model++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (library.get_pmu_info((pfm_pmu_t)model, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index >= 0; index = library.get_event_next(index))
            list_event(index, visit, context);
    }
}
