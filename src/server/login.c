#include "server/login.h"

#include "base/notice.h"
#include "server/passphrase.h"

/* With no Path, a browser keeps the cookie to the API's folder, wherever a proxy has put that. */
#define COOKIE_ATTRIBUTES "; HttpOnly; Secure; SameSite=Strict"

static uint64_t now_ns(void) {
    return clock_read_ns(CLOCK_BOOTTIME);
}

static bool has_passphrase(const struct login *login) {
    return login->passphrase_path && passphrase_exists(login->passphrase_path);
}

static char *token_url(const struct login *login) {
    return memory_format("%s?one-time-token=%s", login->url, login->sessions.token.digits);
}

char *login_invite(struct login *login) {
    sessions_renew_token(&login->sessions);
    return token_url(login);
}

/* Only the owner sees the terminal, so a token there is a way in that nobody else can block. */
static void invite_again(struct login *login, const char *reason) {
    pthread_mutex_lock(&login->lock);
    AUTO_FREE char *url = sessions_renew_token(&login->sessions) ? token_url(login) : NULL;
    pthread_mutex_unlock(&login->lock);
    if (url)
        notice("%s; this address admits you once: %s", reason, url);
}

static struct session *find_session(struct login *login, const struct exchange *exchange) {
    return sessions_find(&login->sessions, exchange->cookie, now_ns());
}

enum login_step login_step(struct login *login, const struct exchange *exchange) {
    pthread_mutex_lock(&login->lock);
    const struct session *session = find_session(login, exchange);
    bool must_set_passphrase = session && session->must_set_passphrase;
    pthread_mutex_unlock(&login->lock);
    if (session)
        return must_set_passphrase ? LOGIN_NEW_PASSPHRASE : LOGIN_DONE;
    return has_passphrase(login) ? LOGIN_PASSPHRASE : LOGIN_TOKEN;
}

static void close_session(struct login *login, const struct exchange *exchange) {
    pthread_mutex_lock(&login->lock);
    struct session *session = find_session(login, exchange);
    if (session)
        *session = (struct session){0};
    pthread_mutex_unlock(&login->lock);
}

static bool open_session(struct login *login, struct exchange *exchange, bool must_set_passphrase) {
    close_session(login, exchange);
    pthread_mutex_lock(&login->lock);
    struct session *session = sessions_open(&login->sessions, now_ns());
    session->must_set_passphrase = must_set_passphrase;
    free(exchange->cookie);
    exchange->cookie = memory_copy_string(session->secret.digits);
    pthread_mutex_unlock(&login->lock);
    exchange->set_cookie =
        memory_format("%s=%s" COOKIE_ATTRIBUTES, login->cookie_name, exchange->cookie);
    return true;
}

/* 128 random bits cannot be guessed, so tokens need no allowance. */
static bool enter_by_token(struct login *login, struct exchange *exchange, const char *token) {
    pthread_mutex_lock(&login->lock);
    bool is_right = sessions_spend_token(&login->sessions, token);
    pthread_mutex_unlock(&login->lock);
    if (is_right)
        return open_session(login, exchange, login->passphrase_path && !has_passphrase(login));
    return exchange_refuse(exchange, HTTP_FORBIDDEN, "the token is wrong or has been used; %s",
                           has_passphrase(login)
                               ? "log in with your passphrase"
                               : "open the address that the server printed last, or restart it");
}

static bool enter_by_passphrase(struct login *login, struct exchange *exchange,
                                const char *passphrase) {
    if (!has_passphrase(login))
        return exchange_refuse(exchange, HTTP_FORBIDDEN,
                               "this server has no passphrase; open the address that it printed");
    pthread_mutex_lock(&login->lock);
    uint64_t wait_ns = sessions_take_guess(&login->sessions, now_ns());
    pthread_mutex_unlock(&login->lock);
    if (wait_ns) {
        invite_again(login, "too many wrong passphrases were tried");
        return exchange_refuse(exchange, HTTP_TOO_MANY,
                               "too many wrong passphrases were tried; wait %u s, or open the "
                               "address that the server printed last",
                               (unsigned)((wait_ns + NS_PER_S - 1) / NS_PER_S));
    }
    if (!passphrase_matches(login->passphrase_path, passphrase))
        return exchange_refuse(exchange, HTTP_FORBIDDEN,
                               "the passphrase is wrong; try again, or restart the server with "
                               "--reset-passphrase");
    pthread_mutex_lock(&login->lock);
    sessions_return_guess(&login->sessions);
    pthread_mutex_unlock(&login->lock);
    return open_session(login, exchange, false);
}

bool login_enter(struct login *login, struct exchange *exchange, const json_t *body) {
    const char *token = json_string_value(json_object_get(body, "token"));
    const char *passphrase = json_string_value(json_object_get(body, "passphrase"));
    if (token)
        return enter_by_token(login, exchange, token);
    if (passphrase)
        return enter_by_passphrase(login, exchange, passphrase);
    return exchange_refuse(exchange, HTTP_BAD_REQUEST,
                           "the login is empty; give 'token' or 'passphrase', as text");
}

bool login_set_passphrase(struct login *login, struct exchange *exchange, const json_t *body) {
    if (login_step(login, exchange) != LOGIN_NEW_PASSPHRASE)
        return exchange_refuse(exchange, HTTP_FORBIDDEN,
                               "only the first visit sets the passphrase; restart the server with "
                               "--reset-passphrase");
    const char *passphrase = json_string_value(json_object_get(body, "passphrase"));
    struct error *error = passphrase_set(login->passphrase_path, passphrase ? passphrase : "");
    return exchange_check(exchange, error) && open_session(login, exchange, false);
}

void login_leave(struct login *login, struct exchange *exchange, bool may_return) {
    close_session(login, exchange);
    exchange->set_cookie = memory_format("%s=; Max-Age=0" COOKIE_ATTRIBUTES, login->cookie_name);
    if (may_return && !has_passphrase(login))
        invite_again(login, "you have logged out");
}
