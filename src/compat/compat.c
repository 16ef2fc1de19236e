/* CMakeLists.txt makes a link for each row of this table. */
#include "compat/compat.h"

#include "base/file.h"
#include "compat/advisor.h"
#include "compat/mpi_tools.h"
#include "compat/vtune.h"
#include "wire/hand_over.h"

#include <string.h>

static const struct compat_command commands[] = {
    {"advisor", "Intel Advisor", advisor_run},
    {"advixe-cl", "Intel Advisor", advisor_run},
    {"advisor-gui", "Intel Advisor", advisor_gui_run},
    {"advixe-gui", "Intel Advisor", advisor_gui_run},
    {"vtune", "Intel VTune Profiler", vtune_run},
    {"amplxe-cl", "Intel VTune Profiler", vtune_run},
    {"vtune-gui", "Intel VTune Profiler", vtune_gui_run},
    {"amplxe-gui", "Intel VTune Profiler", vtune_gui_run},
    {"vtune-backend", "Intel VTune Profiler", vtune_backend_run},
    {"intelprofiler", "Gaudi's wrapper of VTune", intelprofiler_run},
    {"aps", "Intel Application Performance Snapshot", aps_run},
    {"aps-report", "Intel Application Performance Snapshot", aps_report_run},
    {"traceanalyzer", "Intel Trace Analyzer", trace_analyzer_run},
    {HAND_OVER_LIBRARY, "Intel Trace Collector", trace_collector_run}, /* it gets no link */
    {NULL},
};

const struct compat_command *compat_find(const char *path) {
    for (const struct compat_command *command = commands; command->name; command++)
        if (strcmp(command->name, file_base_name(path)) == 0)
            return command;
    return NULL;
}

char *compat_introduction(const struct compat_command *command) {
    return memory_format("this %s is Sonde " SONDE_VERSION
                         ", which stands in for %s and is not affiliated with Intel",
                         command->name, command->stands_for);
}
