/* Tells Sonde about a program's own units of work. For C and C++; there is nothing to link.
 *
 * When the program does not run under `sonde collect`, each call is one predicted branch. Define
 * SONDE_DISABLE to compile the calls out. They may be made from any thread, at any time, and they
 * keep errno. A name is copied, up to 1,024 bytes, so it need not outlive the call. */
#ifndef SONDE_H
#define SONDE_H

#ifdef __cplusplus
extern "C" {
#endif

/* The runtime's entry points. Members are only ever added, at the end. */
struct sonde_hooks {
    unsigned long size;
    void (*pause)(void);
    void (*resume)(void);
    void (*task_begin)(const char *name);
    void (*task_end)(void);
    void (*frame_begin)(void);
    void (*frame_end)(void);
    void (*mark)(const char *name);
    void (*thread_name)(const char *name);
};

#ifdef __GNUC__
#define SONDE_INLINE_ __attribute__((unused)) static __inline__
#define SONDE_FUNCTION_ __attribute__((always_inline)) SONDE_INLINE_
#else
#define SONDE_INLINE_ static inline
#define SONDE_FUNCTION_ SONDE_INLINE_
#endif

#if defined(__linux__) && defined(__GNUC__) && !defined(SONDE_DISABLE)

/* The C library's functions under private names, so that no header or feature macro is needed.
 * dlsym is weak, because before glibc 2.34 it is in a library of its own. */
char *sonde_getenv_(const char *name) __asm__("secure_getenv");
int *sonde_errno_(void) __asm__("__errno_location");
void *sonde_dlsym_(void *library, const char *name) __asm__("dlsym") __attribute__((weak));

/* Weak, so that all the files of a program or library share them. */
/* NOLINTBEGIN(misc-definitions-in-headers) */
__attribute__((weak, visibility("hidden"))) int sonde_is_absent_;
__attribute__((weak, visibility("hidden"))) const struct sonde_hooks *sonde_hooks_;
/* NOLINTEND(misc-definitions-in-headers) */

/* dlopen is looked up, since naming it makes a static link warn. A static program finds none, and
 * is simply not annotated. */
__attribute__((noinline, cold, no_instrument_function)) static const struct sonde_hooks *
sonde_connect_(void) {
    const int lazily = 1, saved_errno = *sonde_errno_();
    const char *path = sonde_getenv_("SONDE_RUNTIME");
    void *(*const open_library)(const char *, int) = __extension__(void *(*)(const char *, int))(
        path && sonde_dlsym_ ? sonde_dlsym_(0, "dlopen") : 0);
    void *library = open_library ? open_library(path, lazily) : 0;
    const struct sonde_hooks *hooks =
        library ? (const struct sonde_hooks *)sonde_dlsym_(library, "sonde_runtime_hooks") : 0;
    __atomic_store_n(&sonde_hooks_, hooks, __ATOMIC_RELAXED);
    __atomic_store_n(&sonde_is_absent_, !hooks, __ATOMIC_RELAXED);
    *sonde_errno_() = saved_errno;
    return hooks;
}

/* Connecting takes the locks of the loader and of malloc, so it cannot be left to a first call that
 * may come from a signal handler. Only calls from earlier constructors still connect. */
__attribute__((constructor, no_instrument_function)) static void sonde_connect_early_(void) {
    if (!__atomic_load_n(&sonde_is_absent_, __ATOMIC_RELAXED) &&
        !__atomic_load_n(&sonde_hooks_, __ATOMIC_RELAXED))
        (void)sonde_connect_();
}

#define SONDE_CALL_(call)                                                                          \
    do {                                                                                           \
        if (__builtin_expect(!__atomic_load_n(&sonde_is_absent_, __ATOMIC_RELAXED), 0)) {          \
            const struct sonde_hooks *hooks = __atomic_load_n(&sonde_hooks_, __ATOMIC_RELAXED);    \
            if (!hooks)                                                                            \
                hooks = sonde_connect_();                                                          \
            if (hooks)                                                                             \
                hooks->call; /* NOLINT(bugprone-macro-parentheses) */                              \
        }                                                                                          \
    } while (0)

#else

#define SONDE_CALL_(call) (void)0

#endif

/* Nothing is recorded from a pause to a resume, in any thread. They do not nest. A resume also ends
 * --start-paused. */
SONDE_FUNCTION_ void sonde_pause(void) {
    SONDE_CALL_(pause());
}

SONDE_FUNCTION_ void sonde_resume(void) {
    SONDE_CALL_(resume());
}

/* A task is a named stretch of one thread's work. Tasks nest, and an end closes the innermost. */
SONDE_FUNCTION_ void sonde_task_begin(const char *name) {
    (void)name;
    SONDE_CALL_(task_begin(name));
}

SONDE_FUNCTION_ void sonde_task_end(void) {
    SONDE_CALL_(task_end());
}

/* A frame is one event or iteration. A process numbers them from 1. Threads that begin no frames of
 * their own work for the latest one. A begin ends the calling thread's previous frame. */
SONDE_FUNCTION_ void sonde_frame_begin(void) {
    SONDE_CALL_(frame_begin());
}

SONDE_FUNCTION_ void sonde_frame_end(void) {
    SONDE_CALL_(frame_end());
}

/* Notes this moment. */
SONDE_FUNCTION_ void sonde_mark(const char *name) {
    (void)name;
    SONDE_CALL_(mark(name));
}

/* Names the calling thread in reports, with up to 63 bytes. */
SONDE_FUNCTION_ void sonde_thread_name(const char *name) {
    (void)name;
    SONDE_CALL_(thread_name(name));
}

#define SONDE_PASTE_(a, b) a##b
#define SONDE_UNIQUE_(line) SONDE_PASTE_(sonde_scoped_task_, line)

#ifdef __cplusplus
}

namespace sonde {

/* A task that lasts as long as this object. */
class scoped_task {
  public:
    explicit scoped_task(const char *name) {
        sonde_task_begin(name);
    }
    ~scoped_task() {
        sonde_task_end();
    }

  private:
    scoped_task(const scoped_task &);
    scoped_task &operator=(const scoped_task &);
};

} // namespace sonde

/* A task that lasts to the end of the enclosing block. */
#define SONDE_TASK(name) const ::sonde::scoped_task SONDE_UNIQUE_(__LINE__)(name)

#elif defined(__GNUC__)

SONDE_FUNCTION_ void sonde_leave_scope_(const int *unused) {
    (void)unused;
    sonde_task_end();
}

#define SONDE_TASK(name)                                                                           \
    __attribute__((cleanup(sonde_leave_scope_), unused)) const int SONDE_UNIQUE_(__LINE__) =       \
        (sonde_task_begin(name), 0)

#endif

#endif
