/* A step of the build: writes the man pages into a folder, and prints the completion's table. */
#include "base/memory.h"
#include "manual/manual.h"

static bool write_page(const char *folder, const struct action *action) {
    AUTO_FREE char *path = action ? memory_format("%s/sonde-%s.1", folder, action->name)
                                  : memory_format("%s/sonde.1", folder);
    FILE *out = fopen(path, "w");
    if (out)
        manual_write_page(action, out);
    bool is_written = out && fclose(out) == 0;
    if (!is_written)
        perror(path);
    return is_written;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: write-manual FOLDER >TABLE\n", stderr);
        return 2;
    }
    bool is_written = write_page(arguments[1], NULL);
    for (size_t i = 0; is_written && i < action_count; i++)
        is_written = write_page(arguments[1], &actions[i]);
    manual_write_completion_table(stdout);
    return is_written && fflush(stdout) == 0 ? 0 : 1;
}
