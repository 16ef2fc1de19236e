/* An observer turns one source's events into rows: waits, say. It is called in order of time, among
 * the samples. Threads are given by the tracker's ids, and times are those of collect/. */
#pragma once

#include "base/vector.h"
#include "store/format.h"

struct access_sample;
struct annotated_thread;
struct annotation;
struct thread;

/* Any may be NULL but `destroy`. */
struct observer {
    void (*destroy)(void *self);
    /* A wrapper's event, STREAM_GAP or STREAM_EXIT. Every observer sees every one. */
    void (*event)(void *self, const struct annotated_thread *thread,
                  const struct annotation *event);
    /* Adds what it knows of `row->thread` at this moment. */
    void (*label)(void *self, struct sample *row);
    /* Sets the `data` of a sample that is about to be stored. */
    void (*find_data)(void *self, const struct thread *thread, const struct access_sample *sample,
                      struct sample *row);
    /* May change a thread's stack, which runs from the leaf, before it is stored. */
    void (*edit_stack)(void *self, uint32_t thread, u64_vector *frames);
    /* The thread has ended. A last event of its destructors may still follow. */
    void (*thread_exit)(void *self, uint32_t thread, uint64_t time_ns);
    /* Its stream has been read to the end. */
    void (*stream_end)(void *self, const struct annotated_thread *thread);
    /* A pause is about to begin or end. Nothing of a pause may be stored. */
    void (*pause)(void *self, bool paused, uint64_t time_ns);
    /* The runtime has reported a mapping that dates from this time, which may be long past. */
    void (*mapped)(void *self, uint32_t pid, uint64_t time_ns);
    /* All up to this time has been delivered. */
    void (*drained)(void *self, uint64_t time_ns);
    /* The run is over. `stream_end` of the remaining threads and a final `flush` follow. */
    void (*conclude)(void *self, uint64_t time_ns);
    /* A chunk is about to be written. What is held back past it is lost if the collector dies. */
    void (*flush)(void *self, uint64_t time_ns, bool final);
};

struct observing {
    const struct observer *observer;
    void *self;
};

/* A zeroed list is empty. */
struct observers {
    VECTOR(struct observing) list;
};

#define OBSERVERS_CALL(observers, function, ...)                                                   \
    do {                                                                                           \
        VECTOR_FOR_EACH (observing, &(observers)->list)                                            \
            if (observing->observer->function)                                                     \
                observing->observer->function(observing->self, __VA_ARGS__);                       \
    } while (0)

static inline void observers_deinit(struct observers *observers) {
    VECTOR_FOR_EACH (observing, &observers->list)
        observing->observer->destroy(observing->self);
    vector_deinit(&observers->list);
}
