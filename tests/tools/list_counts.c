/* list_counts RESULT [COUNTED]
 * Prints the counts of each source loop, with the stretches of COUNTED if that is given. */
#include "loops/loop_counts.h"
#include "result_tool.h"

#include <inttypes.h>

static void print_count(const char *function, const char *name, const struct loop_count *count) {
    printf("%s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64
           "\t%d\t%d\t%s\n",
           function, name, count->entries, count->iterations, count->self.single_flop,
           count->self.double_flop, count->self.loaded_bytes, count->self.stored_bytes,
           count->self.flop_is_bound, count->self.bytes_are_bound,
           count->reason ? count->reason : "");
}

static struct error *list(const struct result *result) {
    CLEANUP(source_loops_deinit) struct source_loops loops;
    TRY(source_loops_init(&loops, result));
    CLEANUP(loop_counts_deinit) struct loop_counts counts;
    loop_counts_init(&counts, &loops);
    puts("function\tname\tentries\titerations\tsingle\tdouble\tloaded\tstored\tflop_bound\t"
         "bytes_bound\treason");
    for (uint32_t id = 1; id < loops.loops.count; id++) {
        const struct source_loop *loop = &loops.loops.items[id];
        uint32_t function = loops.map.functions.items[loop->function].function;
        print_count(result->functions.items[function].name, loop->name, &counts.loops[id]);
    }
    return NULL;
}

static const char *counted_path;

static struct error *list_with_other_stretches(const struct result *result) {
    struct result *counted = NULL, mixed = *result;
    TRY(result_load(counted_path, &counted));
    mixed.stretches = counted->stretches;
    struct error *error = list(&mixed);
    result_destroy(counted);
    return error;
}

int main(int count, char **arguments) {
    counted_path = count > 2 ? arguments[2] : NULL;
    return result_tool_main(count, arguments, counted_path ? list_with_other_stretches : list);
}
