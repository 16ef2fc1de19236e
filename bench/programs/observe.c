/* Usage: observe FILE REPEATS PROGRAM [ARG...]
 * Runs a program, and writes a line to FILE for each run, with the fields of Observation in lab.py.
 * Under a profiler, it sees the moment when the program ends, and the profiler's own CPU time. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int observe(char **command, clockid_t parent_clock, FILE *file) {
    double parent_before_s = read_clock(parent_clock);
    double begin_s = read_clock(CLOCK_MONOTONIC);
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        perror(command[0]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status != 0)
        return -1;
    double end_s = read_clock(CLOCK_MONOTONIC);
    double user_s = (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec * 1e-6;
    return fprintf(file, "%.6f %.6f %.6f %ld %.6f\n", begin_s, end_s, user_s,
                   usage.ru_maxrss * 1024, read_clock(parent_clock) - parent_before_s);
}

int main(int argc, char **argv) {
    clockid_t parent_clock;
    if (argc < 4 || clock_getcpuclockid(getppid(), &parent_clock) != 0)
        return 2;
    FILE *file = fopen(argv[1], "we");
    if (!file)
        return 2;
    int written = 0;
    for (long left = strtol(argv[2], NULL, 10); left > 0 && written >= 0; left--)
        written = observe(argv + 3, parent_clock, file);
    return fclose(file) != 0 || written < 0;
}
