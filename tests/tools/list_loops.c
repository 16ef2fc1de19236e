/* Prints the versions of a result's source loops as CSV. Usage: list_loops DIRECTORY */
#include "loops/source_loops.h"
#include "result_tool.h"

#include <inttypes.h>
#include <stdio.h>

static void print_set(unsigned set, const char *const *names) {
    for (; set; set &= set - 1)
        printf("%s%s", names[__builtin_ctz(set)], set & (set - 1) ? " " : "");
    putchar(',');
}

static void print_version(const struct source_loops *loops, const struct loop_version *version) {
    static const char *const kinds[] = {"scalar", "body", "vector remainder", "remainder",
                                        "peeled"};
    static const char *const elements[] = {"int8", "int16", "int32", "int64", "float32", "float64"};
    static const char *const names[] = {"fma",  "gather",      "scatter", "masks", "division",
                                        "root", "conversions", "spills",  "calls"};
    const struct result *result = loops->map.result;
    const struct source_loop *loop = &loops->loops.items[version->source_loop];
    const struct mapped_function *function = &loops->map.functions.items[loop->function];
    const struct loop_traits *traits = &version->traits;
    printf("%" PRIu32 ",%" PRIu32 ",\"%s\",\"%s\",%" PRIu32 ",%" PRIx64 ",%s,%d,%s,%d,%d,%d,",
           version->source_loop, loop->parent, loop->name,
           result->functions.items[function->function].name, result->sites.items[loop->site].line,
           loop->address, kinds[version->kind], !version->machine_loop,
           vector_isa_name(traits->isa), traits->vector_bits, traits->lanes, traits->unroll);
    print_set(traits->elements, elements);
    print_set(traits->traits, names);
    printf("%d,%d,%d\n", loop->is_multiversioned, version->is_also_fallback, traits->is_doubtful);
}

static struct error *list(const struct result *result) {
    CLEANUP(source_loops_deinit) struct source_loops loops;
    TRY(source_loops_init(&loops, result));
    puts("loop,parent,name,function,line,address,kind,straight,isa,bits,lanes,unroll,elements,"
         "traits,multiversioned,fallback,doubtful");
    for (size_t i = 1; i < loops.versions.count; i++)
        print_version(&loops, &loops.versions.items[i]);
    return NULL;
}

int main(int argc, char **argv) {
    return result_tool_main(argc, argv, list);
}
