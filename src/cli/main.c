#include "cli/cli.h"

int main(int count, char **arguments) {
    return cli_run(count > 0 ? arguments + 1 : arguments);
}
