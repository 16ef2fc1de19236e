/* list_reasons DIRECTORY: prints a line of tab-separated fields for each source loop of a result:
 * its function, its line, whether it has a vector version, and the inferred reason's kind, text and
 * remedy. */
#include "loops/loop_reasons.h"
#include "result_tool.h"

#include <inttypes.h>
#include <stdio.h>

static struct error *list(const struct result *result) {
    static const char *const kinds[REASON_COUNT] = {
        "unknown",    "low optimization", "outer loop",        "call",
        "early exit", "dependence",       "ordered reduction", "aliasing",
        "stride",     "control flow",     "not profitable"};
    CLEANUP(arena_deinit) struct arena arena = {0};
    CLEANUP(source_loops_deinit) struct source_loops loops;
    TRY(source_loops_init(&loops, result));
    for (uint32_t id = 1; id < loops.loops.count; id++) {
        const struct source_loop *loop = &loops.loops.items[id];
        struct loop_reason reason = loop_reason_infer(&loops, id, &arena);
        printf("%s\t%" PRIu32 "\t%d\t%s\t%s\t%s\n",
               result->functions.items[loops.map.functions.items[loop->function].function].name,
               result->sites.items[loop->site].line, loop->has_vector_version, kinds[reason.kind],
               reason.text, reason.remedy);
    }
    return NULL;
}

int main(int argc, char **argv) {
    return result_tool_main(argc, argv, list);
}
