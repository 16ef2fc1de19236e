/* Loading the TLS libraries would add milliseconds to every start of Sonde, so the server is a
 * program of its own, which takes the same command line. server_main.c is its other half. */
#include "base/installation.h"
#include "base/vector.h"
#include "cli/actions.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct error *action_serve(const struct invocation *invocation, int *exit_status) {
    (void)exit_status;
    AUTO_FREE char *server = installation_path("lib/sonde/sonde-server");
    CLEANUP(vector_deinit) VECTOR(char *) command = {0};
    vector_push(&command, server);
    for (char *const *word = invocation->words; *word; word++)
        vector_push(&command, *word);
    vector_push(&command, NULL);
    execv(server, command.items);
    return error_failure("Sonde's server %s cannot be started (%s); install Sonde whole, with "
                         "`make install`",
                         server, strerror(errno));
}
