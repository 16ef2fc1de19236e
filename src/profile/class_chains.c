#include "profile/class_chains.h"

#include "profile/tree_walk.h"

struct builder {
    struct class_chains *chains;
    struct classifier *classifier;
    uint32_t *starts;     /* by location: where its classes start in `classes`; 0 until it is met */
    u32_vector classes;   /* each location's end with 0 */
    VECTOR(bool) on_path; /* by class */
};

static const uint32_t *classes_of(struct builder *builder, uint32_t location) {
    if (!builder->starts[location]) {
        const struct profile *profile = builder->classifier->profile;
        builder->starts[location] = (uint32_t)builder->classes.count;
        struct subject subject = {location, profile_leaf_site(profile, location)};
        for (; subject.site; subject.site = profile->result->sites.items[subject.site].host)
            vector_push(&builder->classes, classifier_add(builder->classifier, &subject));
        vector_push(&builder->classes, 0);
        vector_resize(&builder->on_path, builder->classifier->examples.count + 1);
    }
    return &builder->classes.items[builder->starts[location]];
}

static uint32_t extend(struct builder *builder, uint32_t head, uint32_t location) {
    for (const uint32_t *class = classes_of(builder, location); *class; class ++) {
        if (builder->on_path.items[*class])
            continue;
        builder->on_path.items[*class] = true;
        vector_push(&builder->chains->links, (struct class_link){head, *class});
        head = (uint32_t)builder->chains->links.count - 1;
    }
    return head;
}

static void retract(struct builder *builder, uint32_t head, uint32_t caller_head) {
    const struct class_link *links = builder->chains->links.items;
    for (; head != caller_head; head = links[head].next)
        builder->on_path.items[links[head].class] = false;
}

void class_chains_init(struct class_chains *chains, struct classifier *classifier,
                       const bool *sampled) {
    const struct result *result = classifier->profile->result;
    const struct result_stack *stacks = result->stacks.items;
    *chains =
        (struct class_chains){.heads = memory_allocate(result->stacks.count, sizeof(uint32_t))};
    vector_resize(&chains->links, 1);

    AUTO_FREE struct tree_links *tree = memory_allocate(result->stacks.count, sizeof(*tree));
    for (uint32_t stack = (uint32_t)result->stacks.count - 1; stack; stack--)
        if (sampled[stack] || tree[stack].first_child)
            tree_attach(tree, stack, stacks[stack].parent);

    struct builder builder = {chains, classifier,
                              memory_allocate(result->locations.count, sizeof(uint32_t))};
    vector_resize(&builder.classes, 1);
    for (struct tree_step step = {0}; tree_advance(tree, &step);) {
        uint32_t caller_head = chains->heads[tree[step.node].parent];
        if (step.leaving)
            retract(&builder, chains->heads[step.node], caller_head);
        else
            chains->heads[step.node] = extend(&builder, caller_head, stacks[step.node].location);
    }
    free(builder.starts);
    vector_deinit(&builder.classes);
    vector_deinit(&builder.on_path);
}

void class_chains_deinit(struct class_chains *chains) {
    vector_deinit(&chains->links);
    free(chains->heads);
    chains->heads = NULL;
}
