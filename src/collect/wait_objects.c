#include "collect/wait_objects.h"

#include <inttypes.h>

enum identity {
    BY_ADDRESS,
    BY_DESCRIPTOR, /* and the waiter's stack, since a number soon stands for another file */
    BY_KIND,
};

static const struct {
    const char *name;
    enum object_role role;
    enum identity identity;
} kinds[WAIT_KIND_COUNT] = {
    [WAIT_MUTEX] = {"Mutex", ROLE_LOCK},
    [WAIT_READ_LOCK] = {"Read-Write Lock", ROLE_LOCK},
    [WAIT_WRITE_LOCK] = {"Read-Write Lock", ROLE_LOCK},
    [WAIT_SPIN_LOCK] = {"Spin Lock", ROLE_LOCK},
    [WAIT_ONCE] = {"Once", ROLE_LOCK},
    [WAIT_CONDITION] = {"Condition Variable", ROLE_SIGNAL},
    [WAIT_SEMAPHORE] = {"Semaphore", ROLE_SIGNAL},
    [WAIT_BARRIER] = {"Barrier", ROLE_BARRIER},
    [WAIT_FUTEX] = {"Futex", ROLE_OTHER},
    [WAIT_INPUT] = {"Input", ROLE_IO, BY_DESCRIPTOR},
    [WAIT_OUTPUT] = {"Output", ROLE_IO, BY_DESCRIPTOR},
    [WAIT_POLL] = {"Poll", ROLE_IO, BY_KIND},
    [WAIT_SLEEP] = {"Sleep", ROLE_SLEEP, BY_KIND},
    [WAIT_JOIN] = {"Thread Join", ROLE_SIGNAL, BY_KIND},
    [WAIT_CHILD] = {"Child Process", ROLE_SIGNAL, BY_KIND},
    [WAIT_SIGNAL] = {"Signal", ROLE_SLEEP, BY_KIND},
    [WAIT_OPENMP_CRITICAL] = {"OpenMP Critical", ROLE_LOCK},
    [WAIT_OPENMP_LOCK] = {"OpenMP Lock", ROLE_LOCK},
    [WAIT_OPENMP_ORDERED] = {"OpenMP Ordered", ROLE_LOCK},
    [WAIT_OPENMP_ATOMIC] = {"OpenMP Atomic", ROLE_LOCK},
    [WAIT_OPENMP_BARRIER] = {"OpenMP Barrier", ROLE_BARRIER, BY_KIND},
    [WAIT_OPENMP_TASKS] = {"OpenMP Task Wait", ROLE_SIGNAL, BY_KIND},
    [WAIT_OPENMP_IDLE] = {"OpenMP Idle", ROLE_IDLE, BY_KIND},
};

void wait_objects_deinit(struct wait_objects *objects) {
    VECTOR_FOR_EACH (object, &objects->objects)
        free(*object);
    vector_deinit(&objects->objects);
    map_deinit(&objects->indexes);
}

bool wait_kind_is_lock(enum wait_kind kind) {
    return kinds[kind].role == ROLE_LOCK;
}

bool wait_kind_spins(enum wait_kind kind) {
    return wait_kind_is_lock(kind) || kind >= WAIT_FIRST_OPENMP;
}

/* A release does not tell its lock's kind, so all locks have one. */
static uint64_t key_of(uint32_t process, enum wait_kind kind, uint64_t address, uint32_t stack) {
    uint64_t rest = map_pair(process << 8 | (wait_kind_is_lock(kind) ? WAIT_MUTEX : kind), stack);
    return address ^ (rest + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

static struct wait_object *find(const struct wait_objects *objects, uint64_t key) {
    uint32_t index = map_get(&objects->indexes, key);
    return index ? objects->objects.items[index - 1] : NULL;
}

static struct wait_object *add(struct wait_objects *objects, uint64_t key,
                               struct wait_object object) {
    struct wait_object *added = memory_allocate(1, sizeof *added);
    *added = object;
    vector_push(&objects->objects, added);
    map_set(&objects->indexes, key, (uint32_t)objects->objects.count);
    return added;
}

void wait_objects_make(struct wait_objects *objects, uint32_t process, enum wait_kind kind,
                       uint64_t address, uint32_t stack) {
    uint64_t key = key_of(process, kind, address, 0);
    struct wait_object *known = find(objects, key);
    if (known && (known->origin != stack || known->kind != kind || !known->saw_making))
        *known = (struct wait_object){kind,
                                      address,
                                      stack,
                                      true,
                                      .waiters = known->waiters,
                                      .unexplained = known->unexplained};
    else if (!known && objects->objects.count < WAIT_OBJECT_LIMIT)
        add(objects, key, (struct wait_object){kind, address, stack, true});
}

struct wait_object *wait_objects_use(struct wait_objects *objects, uint32_t process,
                                     enum wait_kind kind, uint64_t address, uint32_t stack) {
    enum identity identity = kinds[kind].identity;
    address = identity == BY_KIND ? 0 : address;
    uint64_t key = key_of(process, kind, address, identity == BY_DESCRIPTOR ? stack : 0);
    struct wait_object *object = find(objects, key);
    if ((!object || !(object->ids[0] | object->ids[1])) && identity == BY_ADDRESS &&
        objects->stored_count >= WAIT_OBJECT_STORED_LIMIT) {
        address = 0;
        key = key_of(process, kind, 0, stack);
        object = find(objects, key);
    }
    return object ? object
                  : add(objects, key,
                        (struct wait_object){kind, address, identity == BY_KIND ? 0 : stack});
}

struct wait_object *wait_objects_find_lock(const struct wait_objects *objects, uint32_t process,
                                           uint64_t address) {
    return find(objects, key_of(process, WAIT_MUTEX, address, 0));
}

static char *name_descriptor(uint64_t descriptor) {
    static const char *const standard[] = {"Standard input", "Standard output", "Standard error"};
    return descriptor < COUNT_OF(standard) ? memory_copy_string(standard[descriptor])
                                           : memory_format("Descriptor %" PRIu64, descriptor);
}

uint32_t wait_objects_store(struct wait_objects *objects, struct wait_object *object,
                            const struct annotated_thread *thread) {
    /* A thread other than the first that waits to be notified, outside any task, has no work. */
    bool idles = (object->kind == WAIT_CONDITION || object->kind == WAIT_POLL) &&
                 thread->task_id.tid != thread->task_id.pid && !thread->open.count;
    if (object->ids[idles])
        return object->ids[idles];
    struct tracker *tracker = objects->annotations->tracker;
    const struct thread *live = tracker_find_task(tracker, thread->task_id);
    bool has_address = kinds[object->kind].identity == BY_ADDRESS && object->address;
    AUTO_FREE char *label =
        kinds[object->kind].identity == BY_DESCRIPTOR ? name_descriptor(object->address) : NULL;
    struct frame_list origin = stack_table_get(&objects->annotations->stacks, object->origin);
    objects->stored_count++;
    return object->ids[idles] = recorder_add_object(
               tracker->recorder,
               (struct journal_object){.role = idles ? ROLE_IDLE : kinds[object->kind].role,
                                       .kind = kinds[object->kind].name,
                                       .label = label,
                                       .thread = thread->id,
                                       .address = has_address ? object->address : 0,
                                       .variable = live && has_address
                                                       ? address_space_find_variable(
                                                             &live->process->space, object->address)
                                                       : 0,
                                       .saw_making = object->saw_making,
                                       .frames = origin.frames,
                                       .frame_count = origin.count});
}
