/* Preloaded into the emulated Sonde, so that it can start an AArch64 program on a kernel that does
 * not know how. It runs qemu, and has LD_PRELOAD act on the program and not on the emulator. */
#include <string.h>
#include <unistd.h>

#define EMULATOR "/usr/bin/qemu-aarch64"

enum {
    WORD_LIMIT = 256
};

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int execvpe(const char *program, char *const *arguments, char *const *environment) {
    char *command[WORD_LIMIT] = {EMULATOR}, *variables[WORD_LIMIT] = {0};
    size_t words = 1, count = 0;
    for (; *environment && count < WORD_LIMIT - 1; environment++) {
        if (strncmp(*environment, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0) {
            command[words++] = "-E";
            command[words++] = *environment;
        } else {
            variables[count++] = *environment;
        }
    }
    command[words++] = (char *)program;
    while (*++arguments && words < WORD_LIMIT - 1)
        command[words++] = *arguments;
    return execve(EMULATOR, command, variables);
}
