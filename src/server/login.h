/* Who the visitor is, and the routes that change it. Safe to call from any thread. */
#pragma once

#include "server/exchange.h"
#include "server/sessions.h"

#include <jansson.h>
#include <pthread.h>

/* What the visitor must give next. */
enum login_step {
    LOGIN_TOKEN,
    LOGIN_PASSPHRASE,
    LOGIN_NEW_PASSPHRASE,
    LOGIN_DONE,
};

/* Set the first three, and zero the rest. */
struct login {
    const char *url;
    const char *cookie_name;
    const char *passphrase_path; /* NULL if tokens alone admit */
    struct sessions sessions;
    pthread_mutex_t lock; /* of the sessions */
};

/* Makes the first token, and returns the address that holds it. The caller frees it. */
NEVER_NULL char *login_invite(struct login *login);

enum login_step login_step(struct login *login, const struct exchange *exchange);

/* These return false if they have refused the exchange. */
bool login_enter(struct login *login, struct exchange *exchange, const json_t *body);
bool login_set_passphrase(struct login *login, struct exchange *exchange, const json_t *body);

/* With `may_return`, a visitor who has no passphrase to return with gets a new token. */
void login_leave(struct login *login, struct exchange *exchange, bool may_return);
