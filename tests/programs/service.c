/* A program to attach to. Two threads work from the start, and it obeys the letters on its input:
 * `t` runs a new thread to its end, and `q` or the end of input ends it. It says if a signal or a
 * failed call ever disturbed it. With `x`, only its first thread ends. */
#include "truth.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int disturbances;

static void disturb(int number) {
    disturbances += number != 0;
}

OUTLINE static void *old_thread(void *argument) {
    for (;;) {
        SPIN(2000000);
        disturbances += usleep(2000) != 0;
    }
    return argument;
}

OUTLINE static void *new_thread(void *argument) {
    SPIN_FOR(0.1);
    return argument;
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int number = 1; number < SIGRTMAX; number++)
        if (number != SIGCONT && number != SIGTSTP)
            sigaction(number, &(struct sigaction){.sa_handler = disturb}, NULL);
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        pthread_create(&thread, NULL, old_thread, NULL);
    truth("pid", getpid());
    for (char letter; read(STDIN_FILENO, &letter, 1) == 1 && letter != 'q';) {
        if (letter == 'x')
            pthread_exit(NULL);
        pthread_create(&thread, NULL, new_thread, NULL);
        pthread_join(thread, NULL);
        puts("done");
    }
    truth("disturbances", disturbances);
    return 0;
}
