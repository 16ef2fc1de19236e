#include "collect/observers.h"

#include "collect/accesses.h"
#include "collect/calls.h"
#include "collect/footprint.h"
#include "collect/heap.h"
#include "collect/io.h"
#include "collect/mpi.h"
#include "collect/polls.h"
#include "collect/regions.h"
#include "collect/states.h"
#include "collect/waits.h"

static const struct {
    unsigned sources; /* any of these needs it */
    struct observing (*create)(struct collector *collector);
} makers[] = {
    {SOURCE_OPENMP, regions_create}, /* it ends waits as their thread exits, so it is first */
    {SOURCE_WAITS | SOURCE_OPENMP, waits_create},
    {SOURCE_STATES, states_create},
    {SOURCE_ACCESSES, accesses_create},
    {SOURCE_MPI, mpi_create},
    {SOURCE_CALLS, calls_create},
    {SOURCE_HEAP, heap_create},
    {SOURCE_FOOTPRINT, footprint_create},
    {SOURCE_IO, io_create},
    {SOURCE_POLLS, polls_create},
};

static void tell_of_pause(void *listener, bool paused, uint64_t time_ns) {
    OBSERVERS_CALL((struct observers *)listener, pause, paused, time_ns);
}

void observers_start(struct collector *collector) {
    struct observers *observers = &collector->annotations.observers;
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (collector->options->sources & makers[i].sources)
            vector_push(&observers->list, makers[i].create(collector));
    collector->recorder.on_pause = tell_of_pause;
    collector->recorder.listener = observers;
}
