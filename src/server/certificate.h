/* The server's certificate and key, checked before any browser meets them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct certificate {
    struct buffer chain, key;  /* PEM */
    struct buffer fingerprint; /* SHA-256, as browsers show it */
};

/* Accepts a zeroed certificate. */
void certificate_deinit(struct certificate *certificate);

/* Both may name the same file. */
MUST_USE struct error *certificate_load(struct certificate *certificate, const char *chain_path,
                                        const char *key_path);
/* Loads the self-signed certificate that `folder` keeps, or makes one if none there is usable. */
MUST_USE struct error *certificate_load_own(struct certificate *certificate, const char *folder,
                                            const char *host);
