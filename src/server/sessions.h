/* The secrets that admit a visitor, and the allowance of guesses. The caller gives the time, and
 * holds a lock. Secrets are compared in constant time. Zeroed, it admits nobody. */
#pragma once

#include "base/clock.h"
#include "base/macros.h"

enum {
    SECRET_DIGITS = 32,
    SESSION_LIMIT = 32, /* one more ends that which has rested longest */
    GUESS_BURST = 5,
};
#define SESSION_IDLE_NS (NS_PER_S * 24 * 60 * 60)
#define GUESS_INTERVAL_NS (10 * NS_PER_S)

struct secret {
    char digits[SECRET_DIGITS + 1]; /* empty for none */
};

struct session {
    struct secret secret;
    uint64_t used_ns;
    bool must_set_passphrase;
};

struct sessions {
    struct session all[SESSION_LIMIT];
    struct secret token;
    uint64_t guesses_repaid_ns; /* when the whole burst is allowed again */
};

struct session *sessions_open(struct sessions *sessions, uint64_t now_ns);
/* NULL if there is none. Accepts a NULL cookie. To end a session, zero it. */
struct session *sessions_find(struct sessions *sessions, const char *cookie, uint64_t now_ns);

/* Returns false if the last token is still unused. */
bool sessions_renew_token(struct sessions *sessions);
bool sessions_spend_token(struct sessions *sessions, const char *token);

/* Takes one guess from the allowance and returns 0, or returns how long to wait. A refusal costs
 * nothing, so the wait never grows. */
uint64_t sessions_take_guess(struct sessions *sessions, uint64_t now_ns);
/* For a guess that was right. */
void sessions_return_guess(struct sessions *sessions);
