#include "cli/cli.h"
#include "compat/compat.h"

int main(int count, char **arguments) {
    if (count < 1)
        return cli_run(arguments);
    const struct compat_command *command = compat_find(arguments[0]);
    return command ? command->run(command, arguments + 1) : cli_run(arguments + 1);
}
