/* A library to preload: an allocator with one lock, which a signal handler must not call. */
#include "truth.h"
#include <pthread.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long allocations;

void *malloc(size_t size) {
    pthread_mutex_lock(&lock);
    allocations++;
    SPIN(1000);
    void *block = __libc_malloc(size);
    pthread_mutex_unlock(&lock);
    return block;
}

void free(void *block) {
    pthread_mutex_lock(&lock);
    __libc_free(block);
    pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) static void report(void) {
    truth("allocations", (double)allocations);
}
