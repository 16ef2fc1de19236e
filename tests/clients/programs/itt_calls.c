/* Each kind of ITT call. The arguments name libraries with static copies of their own. */
#include "truth.h"

#include <dlfcn.h>
#include <ittnotify.h>
#include <pthread.h>
#include <stdint.h>

#define NAME(text) __itt_string_handle_create(text)

static __itt_domain *domain;

static void task(const __itt_domain *where, __itt_string_handle *name) {
    __itt_task_begin(where, __itt_null, __itt_null, name);
    SPIN_FOR(0.03);
    __itt_task_end(where);
}

static void domains(__itt_string_handle *early) {
    task(domain, early);
    __itt_domain *switched = __itt_domain_create("switched");
    switched->flags = 0;
    task(__itt_domain_create("switched"), NAME("switched off"));
    switched->flags = 1;
    task(switched, NAME("switched on"));
    task(domain, NULL);
}

static void *end_elsewhere(void *id) {
    __itt_thread_set_name("finisher");
    SPIN_FOR(0.1);
    __itt_task_end_overlapped(domain, *(__itt_id *)id);
    return NULL;
}

static void overlapped(void) {
    __itt_id first = __itt_id_make(&first, 1), second = __itt_id_make(&first, 2);
    double start = wall_now();
    __itt_task_begin_overlapped(domain, first, __itt_null, NAME("first"));
    __itt_task_begin_overlapped(domain, second, __itt_null, NAME("second"));
    __itt_task_end_overlapped(domain, first);
    truth("first", wall_now() - start);
    pthread_t other;
    pthread_create(&other, NULL, end_elsewhere, &second);
    pthread_join(other, NULL);
}

static void frames(void) {
    for (int frame = 0; frame < 3; frame++) {
        __itt_frame_begin_v3(domain, NULL);
        __itt_frame_begin_v3(domain, NULL);
        task(domain, NAME("framed"));
        __itt_frame_end_v3(domain, NULL);
        __itt_frame_end_v3(domain, NULL);
    }
    __itt_marker(domain, __itt_null, NAME("frames done"), __itt_scope_global);
}

static void counters(__itt_counter queue) {
    __itt_counter_inc_delta(queue, 10);
    __itt_counter_dec(queue);
    __itt_counter_dec_delta(queue, 7);
    __itt_counter_inc(queue);
    __itt_counter energy = __itt_counter_create_typed("energy", "physics", __itt_metadata_double);
    __itt_counter_set_value(energy, &(double){-2.5});
    __itt_counter_set_value(energy, &(double){0.25});
    __itt_counter_destroy(energy);
    __itt_counter_inc_delta_v3(domain, NAME("bytes"), 4096);
}

OUTLINE static void after_detach(void) {
    SPIN_FOR(0.05);
}

int main(int count, char **arguments) {
    domain = __itt_domain_create("main");
    __itt_string_handle *early = NAME("early");
    __itt_counter queue = __itt_counter_create("queue", "main");
    domains(early);
    overlapped();
    frames();
    counters(queue);
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("host"));
    for (int i = 1; i < count; i++) {
        void *library = dlopen(arguments[i], RTLD_NOW);
        if (!library)
            return 1;
        ((void (*)(const char *))dlsym(library, "run_plugin"))(i % 2 ? "odd" : "even");
        dlclose(library);
    }
    __itt_task_end(domain);
    __itt_detach();
    __itt_resume();
    task(domain, NAME("detached"));
    after_detach();
}
