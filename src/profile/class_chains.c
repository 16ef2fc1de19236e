#include "profile/class_chains.h"

#include "profile/large_array.h"
#include "profile/loop_keys.h"
#include "profile/tree_walk.h"

/* The walk runs this far ahead, so that the cache misses of its steps overlap. */
#define BATCH_STEPS 256

struct builder {
    struct class_chains *chains;
    struct classifier *classifier;
    const struct result *result;
    const bool *sampled;
    uint32_t function;
    struct tree_links *tree;
    uint32_t *starts;     /* by location: where its classes start in `classes`; 0 until it is met */
    u32_vector classes;   /* a location's frames, innermost first; then END_OF_FRAMES */
    VECTOR(bool) on_path; /* by class; always true for 0, the class of frames that do not count */
    uint32_t head;        /* the last link on the path */
};

#define END_OF_FRAMES UINT32_MAX

static const uint32_t *classes_of(struct builder *builder, uint32_t location) {
    if (!builder->starts[location]) {
        const struct result_site *sites = builder->result->sites.items;
        builder->starts[location] = (uint32_t)builder->classes.count;
        struct subject frame = {location,
                                profile_leaf_site(builder->classifier->profile, location)};
        bool by_loop = key_list_has(&builder->classifier->keys, KEY_LOOP);
        for (; frame.site; frame.site = sites[frame.site].host) {
            bool counts = !builder->function || sites[frame.site].function == builder->function;
            do
                vector_push(&builder->classes,
                            counts ? classifier_add(builder->classifier, &frame) : 0);
            while (by_loop && loop_key_step_out(builder->classifier->profile, &frame));
        }
        vector_push(&builder->classes, END_OF_FRAMES);
        if (builder->on_path.count <= builder->classifier->examples.count)
            vector_resize(&builder->on_path, 2 * builder->classifier->examples.count);
    }
    return &builder->classes.items[builder->starts[location]];
}

static void enter(struct builder *builder, uint32_t stack) {
    struct class_chains *chains = builder->chains;
    const uint32_t *classes = classes_of(builder, builder->result->stacks.items[stack].location);
    for (size_t i = 0; classes[i] != END_OF_FRAMES; i++) {
        if (!builder->on_path.items[classes[i]])
            vector_push(&chains->classes, classes[i]);
        builder->on_path.items[classes[i]] = true;
    }
    if (builder->sampled[stack] || builder->tree[builder->tree[stack].first_child].next_sibling) {
        vector_push(&chains->links,
                    (struct class_link){builder->head, (uint32_t)chains->classes.count, *classes});
        builder->head = chains->heads[stack] = (uint32_t)chains->links.count - 1;
    }
}

static void leave(struct builder *builder, uint32_t stack) {
    const struct class_chains *chains = builder->chains;
    if (!chains->heads[stack])
        return;
    const struct class_link *link = &chains->links.items[builder->head];
    for (uint32_t i = link[-1].end; i < link->end; i++)
        builder->on_path.items[chains->classes.items[i]] = false;
    builder->head = link->next;
}

static void take_steps(struct builder *builder, const struct tree_step *steps, size_t count) {
    const struct result *result = builder->result;
    uint32_t locations[BATCH_STEPS];
    size_t entered = 0;
    for (size_t i = 0; i < count; i++) {
        locations[entered] = result->stacks.items[steps[i].node].location;
        entered += !steps[i].leaving;
        __builtin_prefetch(&builder->chains->heads[steps[i].node]);
    }
    for (size_t i = 0; i < entered; i++) {
        uint32_t site = result->locations.items[locations[i]].site;
        __builtin_prefetch(&builder->classes.items[builder->starts[locations[i]]]);
        __builtin_prefetch(&builder->classifier->profile->leaf_sites[site]);
        __builtin_prefetch(&result->sites.items[site]);
    }
    for (size_t i = 0; i < count; i++) {
        if (steps[i].leaving)
            leave(builder, steps[i].node);
        else
            enter(builder, steps[i].node);
    }
}

void class_chains_init(struct class_chains *chains, struct classifier *classifier,
                       const bool *sampled, uint32_t function) {
    const struct result *result = classifier->profile->result;
    *chains = (struct class_chains){
        .heads = large_array_allocate(result->stacks.count, sizeof(uint32_t))};
    vector_resize(&chains->classes, 1);
    vector_push(&chains->links, (struct class_link){.end = 1});

    AUTO_FREE struct tree_links *tree = large_array_allocate(result->stacks.count, sizeof(*tree));
    for (uint32_t stack = (uint32_t)result->stacks.count - 1; stack; stack--)
        if (sampled[stack] || tree[stack].first_child)
            tree_attach(tree, stack, result->stacks.items[stack].parent);

    AUTO_FREE uint32_t *starts = large_array_allocate(result->locations.count, sizeof(uint32_t));
    struct builder builder = {chains, classifier, result, sampled, function, tree, starts};
    vector_resize(&builder.classes, 1);
    vector_push(&builder.on_path, true);
    struct tree_step step = {0}, steps[BATCH_STEPS];
    for (size_t count = BATCH_STEPS; count == BATCH_STEPS;) {
        for (count = 0; count < BATCH_STEPS && tree_advance(tree, &step); count++)
            steps[count] = step;
        take_steps(&builder, steps, count);
    }
    if (sampled[0] && !function)
        chains->links.items[0].leaf_class = classifier_add(classifier, &(struct subject){0});
    vector_deinit(&builder.classes);
    vector_deinit(&builder.on_path);
}

void class_chains_deinit(struct class_chains *chains) {
    vector_deinit(&chains->links);
    vector_deinit(&chains->classes);
    free(chains->heads);
    chains->heads = NULL;
}
