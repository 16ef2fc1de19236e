/* Keeps the runtime in the environment of each program that this one starts, even if it empties
 * that environment; and takes it out for a program that could not load it. These run in the child
 * of a vfork too, so they write only to their own stack. */
#include "runtime/link.h"
#include "runtime/start.h"

#include <alloca.h>
#include <errno.h>
#include <stdarg.h>
#include <unistd.h>

/* A larger environment is passed on as it is, rather than risk the caller's stack. */
#define ROOM_LIMIT ((size_t)32 << 10)

struct request {
    const char *program;
    bool searches;
    char *const *arguments, *const *environment;
    /* For posix_spawn. */
    bool spawns;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static enum preload_verdict judge(const struct request *request) {
    bool wraps = link_takes_annotations() && *link_to_collector.channel->preload.wrappers;
    if (!(link_is_open() || wraps) || !request->program)
        return PRELOAD_FOREIGN;
    const char *search_path = preload_find(environ, "PATH");
    int saved_errno = errno;
    enum preload_verdict verdict =
        preload_judge(&link_to_collector.channel->preload, request->program,
                      !request->searches ? NULL
                      : search_path      ? search_path
                                         : "/bin:/usr/bin");
    errno = saved_errno;
    return verdict;
}

static int run(struct request request) {
    static const struct preload_settings none;
    const struct channel *channel = link_to_collector.channel;
    const struct preload_settings *settings = channel ? &channel->preload : &none;
    size_t room = preload_room(settings, request.environment);
    if (room <= ROOM_LIMIT)
        request.environment =
            preload_environment(settings, judge(&request), request.environment, alloca(room));
    const struct next_functions *next = start_next_functions();
    if (request.spawns)
        return (request.searches ? next->posix_spawnp : next->posix_spawn)(
            request.pid, request.program, request.actions, request.attributes, request.arguments,
            request.environment);
    return (request.searches ? next->execvpe : next->execve)(request.program, request.arguments,
                                                             request.environment);
}

static int run_listed(struct request request, const char *first, va_list *rest,
                      bool has_environment) {
    va_list counting;
    va_copy(counting, *rest);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    const char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, const char *);
    request.arguments = (char *const *)arguments;
    request.environment = has_environment ? va_arg(*rest, char *const *) : environ;
    return run(request);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#define DEFINE_LISTED(name, searches, has_environment)                                             \
    int name(const char *program, const char *first, ...) {                                        \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result =                                                                               \
            run_listed((struct request){program, searches}, first, &rest, has_environment);        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
DEFINE_LISTED(execl, false, false)
DEFINE_LISTED(execle, false, true)
DEFINE_LISTED(execlp, true, false)

int execv(const char *program, char *const arguments[]) {
    return run((struct request){program, false, arguments, environ});
}

int execve(const char *program, char *const arguments[], char *const environment[]) {
    return run((struct request){program, false, arguments, environment});
}

int execvp(const char *program, char *const arguments[]) {
    return run((struct request){program, true, arguments, environ});
}

int execvpe(const char *program, char *const arguments[], char *const environment[]) {
    return run((struct request){program, true, arguments, environment});
}

#define DEFINE_SPAWN(name, searches)                                                               \
    int name(pid_t *pid, const char *program, const posix_spawn_file_actions_t *actions,           \
             const posix_spawnattr_t *attributes, char *const arguments[],                         \
             char *const environment[]) {                                                          \
        return run((struct request){program, searches, arguments, environment, true, pid, actions, \
                                    attributes});                                                  \
    }
DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
