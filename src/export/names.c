#include "export/names.h"

#include "base/file.h"
#include "base/text.h"

const char *names_printable(struct buffer *scratch, const char *text) {
    scratch->size = 0;
    text_append_printable(scratch, text);
    return buffer_text(scratch);
}

const char *names_of_function(const struct result_function *function) {
    return *function->name ? function->name : marker_name(MARKER_UNKNOWN);
}

const char *names_in_full(const struct result_function *function) {
    return *function->full_name ? function->full_name : names_of_function(function);
}

const char *names_of_run(const struct result *result) {
    const char *command = result_fact(result, FACT_COMMAND);
    return *command ? command : file_base_name(result->directory);
}
