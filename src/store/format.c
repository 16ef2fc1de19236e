#include "store/format.h"

const char *marker_name(enum marker marker) {
    static const char *const names[MARKER_LIMIT] = {
        [MARKER_INCOMPLETE] = "[incomplete]",
        [MARKER_UNKNOWN] = "[unknown]",
        [MARKER_KERNEL] = "[kernel]",
        [MARKER_UNATTRIBUTED] = "[unattributed]",
        [MARKER_DAMAGED] = "[damaged]",
        [MARKER_THREAD_EXIT] = "[thread exit]",
        [MARKER_CALL_HOOKS] = "[call counting]",
    };
    return names[marker > 0 && marker < MARKER_LIMIT ? marker : MARKER_UNKNOWN];
}
