#include "server/exchange.h"

#include "view/json.h"

#include <string.h>

void exchange_deinit(struct exchange *exchange) {
    free(exchange->target);
    free(exchange->cookie);
    vector_deinit(&exchange->parameters);
    buffer_deinit(&exchange->body);
    buffer_deinit(&exchange->answer);
    free(exchange->location);
    free(exchange->set_cookie);
}

bool exchange_refuse(struct exchange *exchange, enum http_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = memory_format_list(format, arguments);
    va_end(arguments);
    exchange->status = status;
    exchange->answer.size = 0;
    json_open(&exchange->answer, NULL, '{');
    json_put_cut_text(&exchange->answer, "error", message, strlen(message));
    json_close(&exchange->answer, '}');
    return false;
}

bool exchange_check(struct exchange *exchange, struct error *error) {
    if (!error)
        return true;
    exchange_refuse(exchange, error->kind == ERROR_USAGE ? HTTP_BAD_REQUEST : HTTP_UNPROCESSABLE,
                    "%s", error->message);
    error_destroy(error);
    return false;
}
