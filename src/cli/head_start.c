#include "cli/head_start.h"

#include "base/file.h"

#include <signal.h>
#include <unistd.h>

/* Working ahead grows with the run, beside a program that may need the memory. Past this much in
 * all of Sonde, the rest waits for the program's end. */
#define MEMORY_LIMIT_BYTES (UINT64_C(28) << 20)

/* The file starts with three counts of pages: all, the resident, and those of them in files. */
static bool has_memory_to_spare(void) {
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!file_read("/proc/self/statm", 4096, &text))
        return true;
    char *rest = buffer_text(&text);
    uint64_t pages[3];
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        pages[i] = strtoull(rest, &rest, 10);
    return (pages[1] - pages[2]) * (uint64_t)getpagesize() < MEMORY_LIMIT_BYTES;
}

static struct error *ensure_finalizer(struct head_start *head_start) {
    if (head_start->finalizer)
        return NULL;
    return finalizer_create(head_start->directory, head_start->options, &head_start->finalizer);
}

static void *work_ahead(void *context) {
    struct head_start *head_start = context;
    /* A failure here is met again, and reported, when the program has ended. */
    error_destroy(ensure_finalizer(head_start));
    while (head_start->finalizer && !atomic_load(&head_start->stop)) {
        if (has_memory_to_spare())
            finalizer_advance(head_start->finalizer, &head_start->stop);
        sem_wait(&head_start->wakes);
    }
    return NULL;
}

void head_start_wake(void *context) {
    struct head_start *head_start = context;
    if (head_start->running) {
        sem_post(&head_start->wakes);
        return;
    }
    /* The thread inherits this mask, which leaves the signals to the collector. SIGBUS is its own:
     * it comes when a mapped file is cut short. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    sem_init(&head_start->wakes, 0, 0);
    head_start->running = pthread_create(&head_start->thread, NULL, work_ahead, head_start) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!head_start->running)
        sem_destroy(&head_start->wakes);
}

static void stop_thread(struct head_start *head_start) {
    if (!head_start->running)
        return;
    atomic_store(&head_start->stop, true);
    sem_post(&head_start->wakes);
    pthread_join(head_start->thread, NULL);
    sem_destroy(&head_start->wakes);
    head_start->running = false;
}

struct error *head_start_finish(struct head_start *head_start, struct result **result) {
    stop_thread(head_start);
    TRY(ensure_finalizer(head_start));
    return finalizer_finish(head_start->finalizer, result);
}

void head_start_deinit(struct head_start *head_start) {
    stop_thread(head_start);
    finalizer_destroy(head_start->finalizer);
    head_start->finalizer = NULL;
}
