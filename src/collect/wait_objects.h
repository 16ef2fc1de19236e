/* The things that a run's threads wait for. One reaches the journal only when it is waited for. */
#pragma once

#include "collect/annotations.h"
#include "wire/waits.h"

/* Past these, the place of making is not kept, and objects of one kind and first use are merged. */
#define WAIT_OBJECT_LIMIT 1000000
#define WAIT_OBJECT_STORED_LIMIT 100000

struct wait_object {
    enum wait_kind kind;
    uint64_t address;
    uint32_t origin; /* in the stack table */
    bool saw_making;
    uint32_t ids[2]; /* in the journal; the second is as a place where workers idle */
    /* For the observer of waits, in a lock: */
    LIST_HEAD(, waiter) waiters, unexplained;
};

/* Set `annotations`, and zero the rest. */
struct wait_objects {
    struct annotations *annotations;
    struct map indexes;
    VECTOR(struct wait_object *) objects;
    size_t stored_count;
};

void wait_objects_deinit(struct wait_objects *objects);

bool wait_kind_is_lock(enum wait_kind kind);
/* Whether CPU time within such a wait is spinning. Other calls work, or else sleep at once. */
bool wait_kind_spins(enum wait_kind kind);

void wait_objects_make(struct wait_objects *objects, uint32_t process, enum wait_kind kind,
                       uint64_t address, uint32_t stack);
/* Makes it if it is new, with `stack` as its first use. It stays valid. */
struct wait_object *wait_objects_use(struct wait_objects *objects, uint32_t process,
                                     enum wait_kind kind, uint64_t address, uint32_t stack);
/* NULL if no lock is known there. */
struct wait_object *wait_objects_find_lock(const struct wait_objects *objects, uint32_t process,
                                           uint64_t address);

/* Its id in the journal. */
uint32_t wait_objects_store(struct wait_objects *objects, struct wait_object *object,
                            const struct annotated_thread *thread);
