/* Prints a result's trace as CSV. Usage: list_trace DIRECTORY */
#include "store/trace_block.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const kinds[TRACE_KIND_COUNT] = {
    "call", "send",    "post",       "receive",    "complete",   "cancelled", "put",
    "get",  "barrier", "all-to-all", "one-to-all", "all-to-one", "other"};

static struct error *list_thread(const struct result *result, uint32_t thread) {
    const struct result_process *process =
        &result->processes.items[result->threads.items[thread].process];
    CLEANUP(trace_cursor_deinit) struct trace_cursor cursor;
    trace_cursor_init(&cursor, result, thread, 0);
    for (struct trace_event event; trace_cursor_next(&cursor, &event);) {
        const struct result_object *communicator = &result->objects.items[event.communicator];
        printf("%d,%" PRIu32 ",%s,%s,%" PRIu64 ",%" PRIu64 ",%d,%d,%" PRIu64 ",%" PRIu32
               ",%d,%" PRIu64 ",\"%s\"\n",
               (int)result->ranks.items[process->rank].number, thread,
               result->objects.items[event.function].name, kinds[event.kind], event.begin_ns,
               event.end_ns, (int)event.peer, (int)event.tag, event.bytes, event.request,
               event.continues, event.communicator ? communicator->address : 0,
               event.communicator ? communicator->name : "");
    }
    return trace_cursor_check(&cursor);
}

int main(int argc, char **argv) {
    struct result *result = NULL;
    struct error *error = result_load(argc > 1 ? argv[1] : ".", &result);
    puts("rank,thread,function,kind,begin,end,peer,tag,bytes,request,continues,id,members");
    for (uint32_t thread = 1; !error && thread < result->threads.count; thread++)
        error = list_thread(result, thread);
    int status = error != NULL;
    if (error)
        (void)fprintf(stderr, "%s\n", error->message);
    error_destroy(error);
    result_destroy(result);
    return status;
}
