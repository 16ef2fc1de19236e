#include "cli/collection.h"

#include "base/notice.h"

struct collect_options collection_options(const struct invocation *invocation) {
    const struct analysis *analysis = &analyses[invocation->subject_index];
    return (struct collect_options){
        .analysis = analysis,
        .sources = (analysis->sources | invocation->added_sources) & ~invocation->removed_sources,
        .command = invocation->command,
        .target_pid = invocation->target_pid,
        .target_name = invocation->target_name,
        .sampler = invocation->sampler,
        .event_config = invocation->event_config,
        .window = invocation->window,
        .selection = invocation->selection,
        .quiet = invocation->quiet,
        .interval_ns =
            invocation->interval_ns ? invocation->interval_ns : analysis->default_interval_ns,
        .exact_block_size = invocation->exact_block_size,
        .follow_children = !invocation->no_follow_child,
        .wait_children = invocation->wait_children,
    };
}

/* Standard error has no buffer, so the summary is composed first and written in one piece. */
struct error *collection_print_summary(const struct result *result) {
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    struct report_request request = {.style = report_style_detect(stderr)};
    struct error *error = report_run(result, &request, memory ? memory : stderr);
    if (memory && fclose(memory) == 0)
        fwrite(text, 1, size, stderr);
    return error;
}

void collection_mention(struct error *error) {
    if (error)
        notice("%s", error->message);
    error_destroy(error);
}

void collection_mention_unsaved(struct error *error, const char *directory) {
    if (error)
        notice("%s. What was recorded is kept; 'sonde finalize -r %s' tries again", error->message,
               directory);
    error_destroy(error);
}
