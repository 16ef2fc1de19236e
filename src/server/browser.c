#include "server/browser.h"

#include "base/memory.h"
#include "base/notice.h"
#include "server/private_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Through a child that ends at once, so that the browser outlives the server and is never its
 * zombie. Returns an errno. */
static int start_detached(char *const *command) {
    pid_t child = fork();
    if (child < 0)
        return errno;
    if (child == 0) {
        setsid();
        int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
        for (int stream = STDIN_FILENO; nothing >= 0 && stream <= STDERR_FILENO; stream++)
            dup2(nothing, stream);
        _exit(posix_spawnp(&child, command[0], NULL, NULL, command, environ));
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

void browser_open(const char *url, const char *page_path) {
    const char *chosen = variable("BROWSER");
    if (!chosen && !variable("DISPLAY") && !variable("WAYLAND_DISPLAY"))
        return;
    AUTO_FREE char *program = chosen ? memory_format("%.*s", (int)strcspn(chosen, ":"), chosen)
                                     : memory_copy_string("xdg-open");
    AUTO_FREE char *page = memory_format("<!doctype html>\n<title>Sonde</title>\n"
                                         "<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n",
                                         url);
    struct error *error = private_folder_write(page_path, page);
    int cause = error ? 0 : start_detached((char *[]){program, (char *)page_path, NULL});
    if (error || cause)
        notice("warning: cannot start the browser '%s' (%s); open the address yourself", program,
               error ? error->message : strerror(cause));
    error_destroy(error);
}
