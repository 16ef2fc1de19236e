#include "base/text.h"
#include "cli/actions.h"
#include "cli/output.h"
#include "collect/control.h"
#include "store/result_directory.h"

struct error *action_command(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    enum control_verb verb = (enum control_verb)invocation->subject_index;
    if (invocation->label && verb != CONTROL_MARK)
        return error_usage("--label names a mark; leave it out of 'sonde command %s'",
                           invocation->subject);
    AUTO_FREE char *directory = NULL;
    AUTO_FREE char *answer = NULL;
    TRY(result_directory_find(invocation->result_directory, &directory));
    TRY(control_send(directory, verb, invocation->label, &answer));
    CLEANUP(buffer_deinit) struct buffer line = {0};
    text_append_printable(&line, directory);
    buffer_append_text(&line, ": ");
    text_append_printable(&line, answer);
    buffer_append_text(&line, "\n");
    return output_print(buffer_text(&line));
}
