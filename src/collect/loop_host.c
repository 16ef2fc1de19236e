#include "collect/loop_host.h"

#include "collect/runtime_host.h"

#include <errno.h>
#include <string.h>
#include <sys/shm.h>

struct error *loop_host_init(struct loop_host *host, const struct instrument_request *request) {
    *host = (struct loop_host){0};
    TRY(instrument_plan_init(&host->plan, request));
    size_t size = exchange_init(&host->exchange, &host->plan, runtime_is_cramped());
    void *segment = runtime_create_segment(size, &host->segment);
    if (!segment)
        return error_failure("there is no System V shared memory for the loops' counters (%s); "
                             "check `ipcs -l` and `ulimit -v`",
                             strerror(errno));
    exchange_fill(&host->exchange, segment);
    return NULL;
}

void loop_host_deinit(struct loop_host *host) {
    if (host->exchange.segment)
        shmdt(host->exchange.segment);
    instrument_plan_deinit(&host->plan);
}
