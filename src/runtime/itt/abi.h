/* What Sonde relies on of the binary interface between Intel's static ITT library and a collector.
 * A process may hold several copies of that library, of different ages. Their structures have only
 * ever grown at the end, so the newest's fields are left out. */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct itt_domain {
    volatile int enabled; /* the program tests it before each call, and may change it */
    const char *name;
    void *wide_name;
    int spare;
    void *spare_pointer;
    struct itt_domain *next;
};

struct itt_string {
    const char *text;
    void *wide_text;
    int spare;
    void *spare_pointer; /* Sonde points it at the string itself, to know its own */
    struct itt_string *next;
};

/* A handle is opaque to the program, but its library makes one of these if it has no collector yet.
 */
struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type; /* enum itt_type */
};

enum itt_type {
    ITT_UNTYPED,
    ITT_U64,
    ITT_S64,
    ITT_U32,
    ITT_S32,
    ITT_U16,
    ITT_S16,
    ITT_FLOAT,
    ITT_DOUBLE
};

struct itt_id {
    uint64_t parts[3];
};

typedef void itt_function(void);

/* A list of these ends with a NULL name. */
struct itt_entry_point {
    const char *name;
    itt_function **pointer; /* through which the program calls */
    itt_function *first_call, *when_absent;
    int group;
};

/* One for each copy of the library. */
struct itt_client {
    unsigned char magic[8];
    unsigned long version[3];
    long state[3];
    pthread_mutex_t mutex;
    void *library, *error_handler, *library_path;
    struct itt_entry_point *entry_points;
};

#define ITT_SCOPE_HOST 1

/* The JIT interface has a library of its own. Every version of its record of a method starts so. */
struct itt_method {
    unsigned id;
    const char *name;
    void *address;
    unsigned size;
};

enum itt_jit_event {
    ITT_METHOD_LOADED = 13,
    ITT_METHOD_LOADED_2 = 21,
    ITT_METHOD_LOADED_3 = 22
};

void __itt_api_init(struct itt_client *client, int groups);
unsigned Initialize(void);
unsigned NotifyEvent(int event, const void *data);
