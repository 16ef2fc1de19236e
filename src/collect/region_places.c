#include "collect/region_places.h"

void region_places_deinit(struct region_places *places) {
    map_deinit(&places->indexes);
    vector_deinit(&places->known);
}

struct region_place region_places_find(struct region_places *places,
                                       const struct annotations *annotations,
                                       const struct thread *opener, const struct joint *joint,
                                       uint64_t body_address) {
    struct frame_list stack = stack_table_get(&annotations->stacks, joint->opener);
    frame_code body = region_stacks_frame(opener->process, body_address);
    frame_code key = body ? body : stack.count ? stack.frames[0] : frame_make(0, MARKER_UNKNOWN);
    uint32_t index = map_get(&places->indexes, key);
    if (index)
        return places->known.items[index - 1];
    frame_code leaf =
        body ? body : region_stacks_opening(opener->process, key, joint->runtime_module);
    bool adds_leaf = !stack.count || leaf != stack.frames[0];
    CLEANUP(vector_deinit) u64_vector frames = {0};
    if (adds_leaf)
        vector_push(&frames, leaf);
    stack_table_append(&annotations->stacks, joint->opener, &frames);
    uint32_t object = recorder_add_object(annotations->tracker->recorder,
                                          (struct journal_object){.role = ROLE_REGION,
                                                                  .kind = "OpenMP Region",
                                                                  .thread = opener->id,
                                                                  .frames = frames.items,
                                                                  .frame_count = frames.count});
    vector_push(&places->known, (struct region_place){object, adds_leaf ? leaf : 0});
    map_set(&places->indexes, key, (uint32_t)places->known.count);
    return *vector_last(&places->known);
}
