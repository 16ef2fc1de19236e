/* `sonde serve`. The listener takes connections, http.c reads their requests, site.c checks where
 * they come from, and routes.c answers them, asking login.c who the visitor is. */
#pragma once

#include "base/error.h"
#include "server/runs_choices.h"

/* Zero is the default of every field. */
struct server_options {
    const char *data_directory;
    const char *open_result;
    const char *certificate_path, *key_path;
    const char *base_url;
    uint32_t port;
    bool allow_remote_access;
    bool enable_profiling;
    bool reset_passphrase;
    bool opens_browser;
    run_knob_at *knob_at; /* needed with enable_profiling */
};

/* Serves until the page's Exit, or a signal. */
MUST_USE struct error *server_run(const struct server_options *options);
