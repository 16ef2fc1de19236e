#include "server/sessions.h"

#include <sodium.h>
#include <string.h>

static struct secret secret_create(void) {
    uint8_t bytes[SECRET_DIGITS / 2];
    randombytes_buf(bytes, sizeof(bytes));
    struct secret secret;
    sodium_bin2hex(secret.digits, sizeof(secret.digits), bytes, sizeof(bytes));
    return secret;
}

static bool secret_matches(const struct secret *secret, const char *text) {
    return text && strlen(text) == SECRET_DIGITS &&
           sodium_memcmp(secret->digits, text, SECRET_DIGITS) == 0;
}

struct session *sessions_open(struct sessions *sessions, uint64_t now_ns) {
    struct session *oldest = sessions->all;
    for (size_t i = 1; i < SESSION_LIMIT; i++)
        if (sessions->all[i].used_ns < oldest->used_ns)
            oldest = &sessions->all[i];
    *oldest = (struct session){secret_create(), now_ns};
    return oldest;
}

struct session *sessions_find(struct sessions *sessions, const char *cookie, uint64_t now_ns) {
    for (size_t i = 0; i < SESSION_LIMIT; i++) {
        struct session *session = &sessions->all[i];
        if (secret_matches(&session->secret, cookie) &&
            now_ns < session->used_ns + SESSION_IDLE_NS) {
            session->used_ns = now_ns;
            return session;
        }
    }
    return NULL;
}

bool sessions_renew_token(struct sessions *sessions) {
    if (*sessions->token.digits)
        return false;
    sessions->token = secret_create();
    return true;
}

bool sessions_spend_token(struct sessions *sessions, const char *token) {
    if (!secret_matches(&sessions->token, token))
        return false;
    sessions->token = (struct secret){0};
    return true;
}

uint64_t sessions_take_guess(struct sessions *sessions, uint64_t now_ns) {
    uint64_t repaid_ns = MAX(sessions->guesses_repaid_ns, now_ns) + GUESS_INTERVAL_NS;
    uint64_t latest_ns = now_ns + GUESS_BURST * GUESS_INTERVAL_NS;
    if (repaid_ns > latest_ns)
        return repaid_ns - latest_ns;
    sessions->guesses_repaid_ns = repaid_ns;
    return 0;
}

void sessions_return_guess(struct sessions *sessions) {
    sessions->guesses_repaid_ns -= GUESS_INTERVAL_NS;
}
