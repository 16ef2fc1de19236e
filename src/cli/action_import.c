#include "cli/actions.h"
#include "cli/output.h"
#include "store/result_directory.h"

struct error *action_import(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, NULL));
    const char *template =
        invocation->result_directory ? invocation->result_directory : RESULT_DEFAULT_TEMPLATE;
    AUTO_FREE char *directory = NULL;
    struct result *result = NULL;
    TRY(import_run(&invocation->import, &invocation->finalize, template, &directory, &result));
    struct report_request request = {.style = report_style_detect(output.stream)};
    struct error *error = invocation->quiet ? NULL : report_run(result, &request, output.stream);
    result_destroy(result);
    return error ? error : output_commit(&output);
}
