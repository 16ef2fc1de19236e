#include "collect/access_sites.h"

/* Reading a longer function would hold up the collector. */
#define FUNCTION_SIZE_LIMIT (UINT64_C(1) << 20)

void access_sites_deinit(struct access_sites *sites) {
    VECTOR_FOR_EACH (function, &sites->functions)
        access_function_deinit(function);
    vector_deinit(&sites->functions);
    vector_deinit(&sites->recipes);
    map_deinit(&sites->function_indexes);
    map_deinit(&sites->witnessed);
    for (size_t i = 0; i < COUNT_OF(sites->recipe_indexes); i++)
        map_deinit(&sites->recipe_indexes[i]);
}

/* Unwind data tells where a function begins, even in a stripped module. NULL without it. */
static const struct access_function *
find_function(struct access_sites *sites, const struct mapped_module *module, uint64_t address) {
    struct frame_entry entry;
    if (!module->frames || !frame_index_find(module->frames, address, &entry))
        return NULL;
    uint32_t index =
        map_intern(&sites->function_indexes, frame_make(module->id, entry.begin_address),
                   (uint32_t)sites->functions.count + 1);
    if (index > sites->functions.count) {
        struct span code = elf_image_bytes_at(module->image, entry.begin_address);
        uint64_t size = MIN(entry.end_address - entry.begin_address, FUNCTION_SIZE_LIMIT);
        code.size = MIN(code.size, size);
        vector_resize(&sites->functions, index);
        access_function_init(vector_last(&sites->functions), module->image->machine, code,
                             entry.begin_address);
    }
    return &sites->functions.items[index - 1];
}

static struct access_target unexplained(const struct access_sample *sample) {
    return (struct access_target){sample->in_kernel ? RECIPE_KERNEL : RECIPE_UNKNOWN};
}

struct access_target access_sites_find(struct access_sites *sites,
                                       const struct address_space *space,
                                       const struct access_sample *sample) {
    if (!sample->abi)
        return unexplained(sample);
    uint64_t counter = sample->registers.values[sample->abi->program_counter], address;
    const struct mapping *mapping = address_space_find(space, counter);
    if (!mapping || !mapping->module->image)
        return unexplained(sample);
    frame_code frame = mapping_frame(mapping, counter);
    if (!elf_image_address_of(mapping->module->image, frame_offset(frame), &address))
        return unexplained(sample);
    uint32_t index = map_intern(&sites->recipe_indexes[sample->in_kernel], frame,
                                (uint32_t)sites->recipes.count + 1);
    if (index > sites->recipes.count) {
        const struct access_function *function = find_function(sites, mapping->module, address);
        vector_push(&sites->recipes, function
                                         ? access_recipe_make(function, address, sample->in_kernel)
                                         : (struct access_recipe){unexplained(sample).kind});
    }
    const struct access_recipe *recipe = &sites->recipes.items[index - 1];
    struct access_target target = {recipe->kind};
    if (recipe->kind == RECIPE_ADDRESS)
        target.address = access_recipe_apply(recipe, &sample->registers, counter - address);
    if (sample->abi->word_size == 4)
        target.address = (uint32_t)target.address;
    if (recipe->is_partial)
        target.witnessed = map_get(&sites->witnessed, frame + (recipe->instruction - address));
    return target;
}

void access_sites_witness(struct access_sites *sites, frame_code instruction, uint32_t object) {
    map_set(&sites->witnessed, instruction, object);
}
