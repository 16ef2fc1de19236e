/* A library that counts locks, to preload or to link. It locks before any constructor of Sonde's
 * wrappers has run. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_long locks;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_mutex_lock(pthread_mutex_t *mutex) {
    static int (*_Atomic next)(pthread_mutex_t *);
    if (!next)
        next = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_lock");
    locks++;
    return next(mutex);
}

__attribute__((constructor)) static void lock_early(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    printf("early: %d\n", pthread_mutex_lock(&mutex));
    printf("early: %d\n", pthread_mutex_trylock(&mutex));
}

__attribute__((destructor)) static void report(void) {
    printf("locks: %ld\n", locks);
}
