#include "runtime/mpi/call.h"

#include "runtime/mpi/handlers.h"

#include <pthread.h>

enum {
    ERROR_OTHER = 15 /* in MPICH's numbers; no ABI takes it for success */
};

bool call_is_following;
static void *next_functions[MPI_FUNCTION_COUNT][2];

static THREAD_LOCAL struct {
    /* Calls from deeper in the stack than this one are MPI's own. A flag would stay set for good
     * when an error handler throws or jumps. */
    const struct call *outermost;
    struct record *record;
} this_thread;

static void stop_in_child(void) {
    call_is_following = false;
    this_thread.record = NULL;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, stop_in_child);
}

static inline struct record *prepare_record(struct call *call) {
    if (sonde_runtime_is_paused() || (!this_thread.record && !(this_thread.record = record_open())))
        return NULL;
    struct record *record = this_thread.record;
    struct probe_site site = sonde_runtime_lasting_site(call->caller);
    struct mpi_row *row = &record->table.rows[site.slot];
    uint32_t key = mpi_key(call->function->number, 0);
    if (row->key != key || record->sites[site.slot].generation != site.generation) {
        if (!record_bind(record, row, key, site.slot))
            return NULL;
        record->sites[site.slot] =
            (struct site_memory){site.generation, {.function = MPI_FUNCTION_COUNT}};
    }
    call->timing.site = site.slot;
    return record;
}

static void end_polls(struct call *call) {
    if (call->record->table.current.polls_begin_stamp)
        call->timing.begin_stamp =
            record_end_polls(call->record, &call->timing, call->function->form & FORM_POLLS);
}

void call_trace(struct call *call, const struct operation *operation, uint32_t request) {
    const struct communicator *communicator = operation->communicator;
    uint32_t number = communicator ? communicator->number : 0;
    if (!call_is_traced(call) || (!number && operation->kind != EVENT_CALL))
        return;
    end_polls(call);
    struct mpi_event event = {
        operation->bytes,       number,          operation->peer, operation->tag,
        call->function->number, operation->kind, call->has_event};
    record_event(call->record, &call->timing, &event, request);
    call->has_event = true;
}

static inline void finish_record(struct call *call) {
    struct record *record = call->record;
    unsigned function = call->function->number;
    uint32_t size_class = call->bytes ? 64 - (uint32_t)__builtin_clzll(call->bytes) : 0;
    record_add(&record->table.rows[call->timing.site], call->duration, call->bytes);
    record_add_hashed(record, MPI_FIRST_SIZE_ROW, mpi_key(function, size_class), call->duration,
                      call->bytes);
    if (call->found_nothing)
        record_empty_poll(record, &call->timing, function);
    else if (!record_traces)
        end_polls(call);
    else if (!call->has_event)
        call_trace(call, &(struct operation){call->communicator, call->bytes, MPI_NO_RANK}, 0);
}

static inline void follow(struct call *call) {
    call->bytes = call->duration = 0;
    call->communicator = NULL;
    call->has_event = call->found_nothing = false;
    call->record = call->function->handler == handle_control ? NULL : prepare_record(call);
    call->function->handler(call);
    if (call->record)
        finish_record(call);
    else if (call->function->handler != handle_control)
        record_has_gap = true;
    if (call->communicator) {
        registry_lock();
        communicator_drop_locked(call->communicator);
        registry_unlock();
    }
}

__attribute__((cold)) static bool starts_following(const struct call *call) {
    if (call->function->handler != handle_initialize)
        return false;
    if (!library_identify(call->caller)) {
        record_trouble(MPI_UNKNOWN_ABI, 0);
        return false;
    }
    record_traces = sonde_runtime_traces_mpi();
    return true;
}

int call_enter(struct call *call, const struct function *function, bool is_profiling,
               const void *caller) {
    void **next = &next_functions[function->number][is_profiling];
    if (!*next && !(*next = library_find(function->name + !is_profiling, caller))) {
        record_trouble(MPI_MISSING_FUNCTION, function->number);
        return ERROR_OTHER;
    }
    call->function = function;
    call->caller = caller;
    call->next = *next;
    if ((uintptr_t)call < (uintptr_t)this_thread.outermost ||
        (uintptr_t)caller - library.begin_address < library.size) {
        /* The program may free a communicator in a callback, and the handle is then used again. */
        if (function->handler == handle_release && call_is_following)
            handle_forget(call);
        return call_pass_on(call);
    }
    this_thread.outermost = call;
    if (call_is_following || starts_following(call))
        follow(call);
    else
        call->result = call_pass_on(call);
    this_thread.outermost = NULL;
    return call->result;
}
