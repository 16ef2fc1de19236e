/* The exported functions. Each is there under both of its names, because Fortran's bindings and the
 * program's own wrappers call PMPI_Send rather than MPI_Send. */
#include "runtime/mpi/handlers.h"

#include <stdarg.h>

/* On Linux, integers are passed to a variadic function just as to any other. */
#define ENTRY(symbol, function, arity, is_profiling)                                               \
    __attribute__((visibility("default"))) int symbol(word, word, word, word, word, word, ...);    \
    int symbol(word a, word b, word c, word d, word e, word f, ...) {                              \
        struct call call;                                                                          \
        word *arguments = call.arguments;                                                          \
        arguments[0] = a, arguments[1] = b, arguments[2] = c;                                      \
        arguments[3] = d, arguments[4] = e, arguments[5] = f;                                      \
        va_list rest;                                                                              \
        va_start(rest, f);                                                                         \
        for (int i = CALL_REGISTER_ARGUMENTS; i < (arity); i++)                                    \
            arguments[i] = va_arg(rest, word);                                                     \
        va_end(rest);                                                                              \
        return call_enter(&call, &(function), is_profiling, PROBE_CALLER);                         \
    }

#define ENTRIES(name, kind, handler, arity, form, detail)                                          \
    _Static_assert((arity) <= CALL_ARGUMENT_LIMIT, "the arguments fit");                           \
    static const struct function function_##name = {                                               \
        handle_##handler, "PMPI_" #name, FUNCTION_##name, arity, form, detail};                    \
    ENTRY(MPI_##name, function_##name, arity, false)                                               \
    ENTRY(PMPI_##name, function_##name, arity, true)

MPI_FUNCTIONS(ENTRIES)
