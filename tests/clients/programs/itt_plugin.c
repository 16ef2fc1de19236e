/* A library with a private copy of ITT's static library. */
#include <ittnotify.h>

void run_plugin(const char *name) {
    __itt_domain *domain = __itt_domain_create("plugin");
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
    __itt_task_end(domain);
}
