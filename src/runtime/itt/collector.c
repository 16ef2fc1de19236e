/* The library that INTEL_LIBITTNOTIFY64 and INTEL_JIT_PROFILER64 name. It turns ITT's calls into
 * the runtime's annotations. It is apart from the runtime, which is preloaded, because the JIT
 * interface exports names that a program may well have too. */
#include "runtime/annotate.h"
#include "runtime/itt/registry.h"

#include <string.h>

static void emit(enum stream_kind kind, const char *lasting_name, uint64_t operand) {
    sonde_runtime_annotate(kind, lasting_name, true, operand, 0);
}

static const char *text_of(const struct itt_string *string) {
    return string ? string->text : NULL;
}

/* Never 0. By name, since each client may have its own object for one domain. */
static uint64_t key_of(const struct itt_domain *domain, const struct itt_id *id) {
    uint64_t key = 0;
    for (const char *letter = domain && domain->name ? domain->name : ""; *letter; letter++)
        key = key * 31 + (uint8_t)*letter;
    for (size_t i = 0; id && i < 3; i++)
        key = (key ^ key >> 29 ^ id->parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return key | UINT64_C(1) << 63;
}

static void pause_all(void) {
    emit(STREAM_PAUSE, NULL, 0);
}

static void resume_all(void) {
    emit(STREAM_RESUME, NULL, 0);
}

static void pause_scoped(int scope) {
    if (scope & ITT_SCOPE_HOST)
        pause_all();
}

static void resume_scoped(int scope) {
    if (scope & ITT_SCOPE_HOST)
        resume_all();
}

static void detach(void) {
    emit(STREAM_DETACH, NULL, 0);
}

/* Programs write to the result unchecked, so it is never NULL. */
static struct itt_domain *domain_create(const char *name) {
    static struct itt_domain nameless = {1};
    struct handle *handle = registry_find(HANDLE_DOMAIN, name, SIZE_MAX);
    return handle ? &handle->domain : &nameless;
}

static struct itt_string *string_create(const char *text) {
    struct handle *handle = registry_find(HANDLE_STRING, text, SIZE_MAX);
    return handle ? &handle->string : NULL;
}

/* A client frees the strings that it made itself when it is unloaded, so only ours are lasting. */
static void emit_string(enum stream_kind kind, const struct itt_string *name, uint64_t operand) {
    const char *text = text_of(name);
    bool ours = name && name->spare_pointer == name;
    sonde_runtime_annotate(kind, text, ours, operand, 0);
}

static void task_begin(const struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                       const struct itt_string *name) {
    (void)domain, (void)id, (void)parent;
    emit_string(STREAM_BEGIN, name, 0);
}

/* Named by a function's address, which the profile shows better than a name would. */
static void task_begin_function(const struct itt_domain *domain) {
    sonde_runtime_annotate(STREAM_BEGIN, domain ? domain->name : NULL, false, 0, 0);
}

static void task_end(void) {
    emit(STREAM_END, NULL, 0);
}

static void task_begin_overlapped(const struct itt_domain *domain, struct itt_id id,
                                  struct itt_id parent, const struct itt_string *name) {
    (void)parent;
    emit_string(STREAM_BEGIN_KEYED, name, key_of(domain, &id));
}

static void task_end_overlapped(const struct itt_domain *domain, struct itt_id id) {
    emit(STREAM_END_KEYED, NULL, key_of(domain, &id));
}

static size_t given_length(int length) {
    return length > 0 ? (size_t)length : SIZE_MAX;
}

static int event_create(const char *name, int length) {
    const struct handle *handle = registry_find(HANDLE_EVENT, name, given_length(length));
    return handle ? handle->number : 0;
}

static const char *event_name(int event) {
    const struct handle *handle = registry_numbered(event);
    return handle ? handle->name : NULL;
}

static int event_start(int event) {
    emit(STREAM_BEGIN_KEYED, event_name(event), (uint64_t)(uint32_t)event + 1);
    return 0;
}

static int event_end(int event) {
    emit(STREAM_END_KEYED, NULL, (uint64_t)(uint32_t)event + 1);
    return 0;
}

/* LLVM's OpenMP runtime makes a frame of every parallel region. Those are not the program's events,
 * and would upset their numbers. */
static void emit_frame(enum stream_kind kind, const struct itt_domain *domain,
                       const struct itt_id *id) {
    if (!domain || !domain->name || !strstr(domain->name, "$omp$"))
        emit(kind, NULL, key_of(domain, id));
}

static void frame_begin(const struct itt_domain *domain, const struct itt_id *id) {
    emit_frame(STREAM_FRAME_BEGIN, domain, id);
}

static void frame_end(const struct itt_domain *domain, const struct itt_id *id) {
    emit_frame(STREAM_FRAME_END, domain, id);
}

static void old_frame_begin(const struct itt_domain *domain) {
    frame_begin(domain, NULL);
}

static void old_frame_end(const struct itt_domain *domain) {
    frame_end(domain, NULL);
}

static void marker(const struct itt_domain *domain, struct itt_id id,
                   const struct itt_string *name) {
    (void)domain, (void)id;
    emit_string(STREAM_MARK, name, 0);
}

static int mark_create(const char *name) {
    return event_create(name, 0);
}

static int mark(int type) {
    emit(STREAM_MARK, event_name(type), 0);
    return 0;
}

static void thread_set_name(const char *name) {
    sonde_runtime_annotate(STREAM_THREAD_NAME, name, false, 0, 0);
}

static int old_thread_set_name(const char *name, int length) {
    thread_set_name(event_name(event_create(name, length)));
    return 0;
}

static struct itt_counter *counter_create_typed(const char *name, const void *domain, int type) {
    (void)domain;
    struct handle *handle = registry_find(HANDLE_COUNTER, name, SIZE_MAX);
    if (handle)
        handle->counter.type = type;
    return handle ? &handle->counter : NULL;
}

static struct itt_counter *counter_create(const char *name, const void *domain) {
    return counter_create_typed(name, domain, ITT_U64);
}

static struct itt_counter *counter_create_in(const void *domain, const char *name, int type) {
    return counter_create_typed(name, domain, type);
}

static void emit_number(enum stream_kind kind, const char *name, double number) {
    union {
        double number;
        uint64_t bits;
    } value = {number};
    sonde_runtime_annotate(kind, name, false, value.bits, 0);
}

static double read_typed(int type, const void *value) {
    switch (type) {
    case ITT_S64:
        return (double)*(const int64_t *)value;
    case ITT_U32:
        return *(const uint32_t *)value;
    case ITT_S32:
        return *(const int32_t *)value;
    case ITT_U16:
        return *(const uint16_t *)value;
    case ITT_S16:
        return *(const int16_t *)value;
    case ITT_FLOAT:
        return *(const float *)value;
    case ITT_DOUBLE:
        return *(const double *)value;
    default:
        return (double)*(const uint64_t *)value;
    }
}

static void counter_set(const struct itt_counter *counter, const void *value) {
    if (counter && value)
        emit_number(STREAM_COUNTER_SET, counter->name, read_typed(counter->type, value));
}

/* Defines the four ways to step a counter: by its handle or its name, and by one or by an amount.
 */
#define DEFINE_STEPS(step, sign)                                                                   \
    static void counter_##step##_by(const struct itt_counter *counter, uint64_t amount) {          \
        emit_number(STREAM_COUNTER_ADD, counter ? counter->name : NULL, (sign) * (double)amount);  \
    }                                                                                              \
    static void counter_##step(const struct itt_counter *counter) {                                \
        counter_##step##_by(counter, 1);                                                           \
    }                                                                                              \
    static void named_##step##_by(const void *domain, const struct itt_string *name,               \
                                  uint64_t amount) {                                               \
        (void)domain;                                                                              \
        emit_number(STREAM_COUNTER_ADD, text_of(name), (sign) * (double)amount);                   \
    }                                                                                              \
    static void named_##step(const void *domain, const struct itt_string *name) {                  \
        named_##step##_by(domain, name, 1);                                                        \
    }
DEFINE_STEPS(up, 1)
DEFINE_STEPS(down, -1)

/* A function here may take only the first of the arguments that it is passed. */
#define ENTRY(name, function)                                                                      \
    { "__itt_" name, (itt_function *)(function) }
static const struct {
    const char *name;
    itt_function *function;
} provided[] = {
    ENTRY("pause", pause_all),
    ENTRY("resume", resume_all),
    ENTRY("pause_scoped", pause_scoped),
    ENTRY("resume_scoped", resume_scoped),
    ENTRY("detach", detach),
    ENTRY("domain_create", domain_create),
    ENTRY("string_handle_create", string_create),
    ENTRY("task_begin", task_begin),
    ENTRY("task_begin_fn", task_begin_function),
    ENTRY("task_end", task_end),
    ENTRY("task_begin_overlapped", task_begin_overlapped),
    ENTRY("task_end_overlapped", task_end_overlapped),
    ENTRY("event_create", event_create),
    ENTRY("event_start", event_start),
    ENTRY("event_end", event_end),
    ENTRY("frame_begin_v3", frame_begin),
    ENTRY("frame_end_v3", frame_end),
    ENTRY("frame_create", domain_create),
    ENTRY("frame_begin", old_frame_begin),
    ENTRY("frame_end", old_frame_end),
    ENTRY("marker", marker),
    ENTRY("mark_create", mark_create),
    ENTRY("mark", mark),
    ENTRY("mark_global", mark),
    ENTRY("thread_set_name", thread_set_name),
    ENTRY("thr_name_set", old_thread_set_name),
    ENTRY("counter_create", counter_create),
    ENTRY("counter_create_typed", counter_create_typed),
    ENTRY("counter_create_v3", counter_create_in),
    ENTRY("counter_set_value", counter_set),
    ENTRY("counter_set_value_v3", counter_set),
    ENTRY("counter_inc", counter_up),
    ENTRY("counter_inc_delta", counter_up_by),
    ENTRY("counter_dec", counter_down),
    ENTRY("counter_dec_delta", counter_down_by),
    ENTRY("counter_inc_v3", named_up),
    ENTRY("counter_inc_delta_v3", named_up_by),
    ENTRY("counter_dec_v3", named_down),
    ENTRY("counter_dec_delta_v3", named_down_by),
};

void __itt_api_init(struct itt_client *client, int groups) {
    (void)groups;
    for (struct itt_entry_point *entry = client->entry_points; entry->name; entry++) {
        itt_function *function = entry->when_absent;
        for (size_t i = 0; i < sizeof provided / sizeof *provided; i++)
            if (strcmp(provided[i].name, entry->name) == 0)
                function = provided[i].function;
        *entry->pointer = function;
    }
}

unsigned Initialize(void) {
    return 1;
}

unsigned NotifyEvent(int event, const void *data) {
    const struct itt_method *method = data;
    if (method && (event == ITT_METHOD_LOADED || event == ITT_METHOD_LOADED_2 ||
                   event == ITT_METHOD_LOADED_3))
        sonde_runtime_annotate(STREAM_CODE, method->name, false, (uintptr_t)method->address,
                               method->size);
    return 1;
}
