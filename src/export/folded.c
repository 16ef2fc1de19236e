#include "export/folded.h"

#include "base/clock.h"
#include "base/interner.h"
#include "base/notice.h"
#include "base/text.h"
#include "profile/call_tree.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

/* Functions that would be written alike count as one, so that no line appears twice. */
static uint32_t *name_functions(const struct result *result, struct interner *names) {
    uint32_t *name_ids = memory_allocate(result->functions.count, sizeof(uint32_t));
    CLEANUP(buffer_deinit) struct buffer name = {0};
    for (size_t function = 0; function < result->functions.count; function++) {
        name.size = 0;
        text_append_printable(&name, result->functions.items[function].name);
        for (size_t i = 0; i < name.size; i++)
            if (name.bytes[i] == ';')
                name.bytes[i] = ':';
        const char *text = name.size ? buffer_text(&name) : marker_name(MARKER_UNKNOWN);
        name_ids[function] = interner_add(names, text) - 1;
    }
    return name_ids;
}

struct error *folded_write(struct profile *profile, FILE *out) {
    profile_set_measure(profile, profile->lead);
    uint64_t unit = measure_table[profile->lead].unit == UNIT_TIME ? NS_PER_US : 1;
    TRY(profile_weigh(profile));
    if (!profile->total_ns) {
        AUTO_FREE char *reason = profile_explain_emptiness(profile);
        notice("%s", reason);
    }
    CLEANUP(interner_deinit) struct interner names = {0};
    AUTO_FREE uint32_t *name_ids = name_functions(profile->result, &names);
    assert(names.strings.items); /* every result has function 0 */
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(call_tree_init(&tree, profile, name_ids));

    CLEANUP(buffer_deinit) struct buffer path = {0};
    for (struct tree_step step = {0}; tree_advance(tree.links.items, &step) && !ferror(out);) {
        const struct call_node *node = &tree.nodes.items[step.node];
        const char *name = names.strings.items[node->function];
        if (step.leaving) {
            path.size -= strlen(name) + 1;
            continue;
        }
        buffer_append_text(&path, name);
        buffer_append_text(&path, ";");
        uint64_t count = (node->self_ns + unit / 2) / unit;
        if (count) {
            fwrite(path.bytes, 1, path.size - 1, out);
            fprintf(out, " %" PRIu64 "\n", count);
        }
    }
    return NULL;
}
