#include "base/interrupt.h"

#include "base/macros.h"

#include <stddef.h>

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};

static void (*remover)(void);
static struct sigaction earlier[COUNT_OF(ending_signals)];

void interrupt_hold(sigset_t *mask) {
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&held, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &held, mask);
}

void interrupt_release(const sigset_t *mask) {
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static void remove_and_die(int number) {
    remover();
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_guard(void (*remove)(void)) {
    remover = remove;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &earlier[i]);
        if (earlier[i].sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &(struct sigaction){.sa_handler = remove_and_die}, NULL);
    }
}

void interrupt_unguard(void) {
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &earlier[i], NULL);
}
