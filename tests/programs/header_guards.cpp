// Throws through the scope guards of both headers.
#include <sonde/auditor.h>

#include <stdexcept>

static void fail(sonde_auditor &auditor) {
    const sonde::audited_algorithm audited(auditor, "algorithm");
    SONDE_TASK("thrower");
    throw std::runtime_error("bad event");
}

int main() {
    const sonde_auditor_options options = sonde_auditor_defaults();
    sonde_auditor auditor;
    sonde_auditor_init(&auditor, &options);
    sonde_auditor_event(&auditor);
    try {
        fail(auditor);
    } catch (const std::runtime_error &) {
        sonde_mark("caught");
    }
}
