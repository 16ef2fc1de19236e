#include "finalize/code_names.h"

#include "binary/address_range.h"

void code_names_deinit(struct code_names *names) {
    arena_deinit(&names->arena);
    vector_deinit(&names->ranges);
}

void code_names_add(struct code_names *names, const struct journal_code *code) {
    vector_push(&names->ranges,
                (struct journal_code){code->first, code->size,
                                      arena_copy_string(&names->arena, code->name)});
}

struct unnamed {
    frame_code frame;
    uint32_t location;
};

void code_names_apply(const struct code_names *names, struct namer *namer,
                      const u64_vector *frames) {
    struct result *result = namer->result;
    CLEANUP(vector_deinit) VECTOR(struct unnamed) sorted = {0};
    for (uint32_t id = 1; names->ranges.count && id < result->locations.count; id++)
        if (result->modules.items[result->locations.items[id].module].kind == MODULE_ANONYMOUS)
            vector_push(&sorted, (struct unnamed){frames->items[id], id});
    vector_sort(&sorted, address_compare);
    /* In the order of their records, so that a later name wins. */
    VECTOR_FOR_EACH (range, &names->ranges) {
        size_t low =
            address_rank(sorted.items, sorted.count, sizeof *sorted.items, range->first - 1);
        for (uint32_t site = 0;
             low < sorted.count && sorted.items[low].frame - range->first < range->size; low++) {
            site =
                site ? site : namer_generated_site(namer, frame_module(range->first), range->name);
            result->locations.items[sorted.items[low].location].site = site;
        }
    }
}
