/* A message is one byte (the verb; or in a reply, 1 for success) and then text. */
#include "collect/control.h"

#include "base/file.h"
#include "store/journal_parts.h"
#include "store/result_directory.h"

#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ANSWER_WAIT_MS = 10000,
    ANSWER_STEP_MS = 50
};

struct address {
    struct sockaddr_un name;
    socklen_t size;
    uid_t owner;
};

static struct address address_of(const char *directory, uint32_t part) {
    AUTO_FREE char *manifest = memory_format("%s/" RESULT_MANIFEST_NAME, directory);
    struct stat status = {0};
    stat(manifest, &status);
    struct address address = {{AF_UNIX}, .owner = status.st_uid};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                          "sonde/%jx/%jx/%jx/%x", (uintmax_t)status.st_dev,
                          (uintmax_t)status.st_ino, (uintmax_t)status.st_mtim.tv_nsec, part);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

/* With a size that covers only the family, the kernel chooses a name. */
static int open_bound(const struct sockaddr_un *name, socklen_t size) {
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor >= 0 &&
        (setsockopt(descriptor, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) ||
         bind(descriptor, (const struct sockaddr *)name, size)))
        file_close(&descriptor);
    return descriptor;
}

int control_listen(const char *directory, uint32_t part) {
    struct address address = address_of(directory, part);
    return open_bound(&address.name, address.size);
}

/* The first byte goes to `verb`. There is no room for descriptors, so the kernel drops any. */
static bool receive(int descriptor, struct control_request *message, bool *from_this_user) {
    *message = (struct control_request){0};
    uint8_t first = UINT8_MAX;
    struct iovec parts[] = {{&first, 1}, {message->label, sizeof message->label - 1}};
    _Alignas(struct cmsghdr) char extra[CMSG_SPACE(sizeof(struct ucred))];
    struct msghdr header = {&message->sender, sizeof message->sender, parts, COUNT_OF(parts), extra,
                            sizeof extra};
    if (recvmsg(descriptor, &header, MSG_CMSG_CLOEXEC) < 0)
        return false;
    struct cmsghdr *credentials = CMSG_FIRSTHDR(&header);
    struct ucred sender = {.uid = (uid_t)-1};
    if (credentials && credentials->cmsg_type == SCM_CREDENTIALS)
        memcpy(&sender, CMSG_DATA(credentials), sizeof sender);
    *from_this_user = sender.uid == getuid();
    message->verb = first;
    message->sender_size = header.msg_namelen;
    return true;
}

bool control_receive(int listener, struct control_request *request) {
    bool from_this_user;
    /* Bounded, so that no one can keep the collector from its rings. */
    for (int refused = 0; refused < 16 && receive(listener, request, &from_this_user); refused++) {
        if (from_this_user && request->verb < CONTROL_VERB_COUNT)
            return true;
        control_reply(listener, request, false, "only the result's owner may control it");
    }
    return false;
}

void control_reply(int listener, const struct control_request *request, bool succeeded,
                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = memory_format_list(format, arguments);
    va_end(arguments);
    AUTO_FREE char *message = memory_format("%c%s", succeeded ? 1 : 2, text);
    sendto(listener, message, strlen(message), MSG_NOSIGNAL,
           (const struct sockaddr *)&request->sender, request->sender_size);
}

static struct error *explain_silence(const char *directory) {
    if (journal_parts_being_written(directory))
        return error_failure("%s is being collected on another host or in another container; send "
                             "the command from there",
                             directory);
    return error_failure("the collection of %s has ended, so it takes no commands; see it with "
                         "`sonde report -r %s`",
                         directory, directory);
}

static bool reach(int descriptor, const struct address *address) {
    return connect(descriptor, (const struct sockaddr *)&address->name, address->size) == 0;
}

/* False if the collector ended without answering. */
static bool await_answer(int descriptor, const struct address *address) {
    for (int waited_ms = 0; waited_ms < ANSWER_WAIT_MS; waited_ms += ANSWER_STEP_MS) {
        bool listens = reach(descriptor, address);
        if (poll(&(struct pollfd){descriptor, POLLIN}, 1, listens ? ANSWER_STEP_MS : 0) > 0)
            break;
        if (!listens)
            return false;
    }
    return true;
}

/* Leaves `*answer` NULL if the part has no collector here. */
static struct error *send_to_part(const char *directory, uint32_t part, enum control_verb verb,
                                  const char *label, char **answer) {
    struct address address = address_of(directory, part);
    CLEANUP(file_close) int descriptor = open_bound(&address.name, sizeof address.name.sun_family);
    if (descriptor < 0)
        return error_failure("cannot open a socket: %s", strerror(errno));
    if (!reach(descriptor, &address))
        return NULL;
    CLEANUP(buffer_deinit) struct buffer message = {0};
    buffer_format(&message, "%c%s", (char)verb, label ? label : "");
    struct control_request reply;
    bool from_this_user = false;
    send(descriptor, message.bytes, message.size, MSG_NOSIGNAL);
    if (!await_answer(descriptor, &address))
        return NULL;
    if (!receive(descriptor, &reply, &from_this_user))
        return error_failure("the collector of %s does not answer; if it is stopped (Ctrl-Z), "
                             "resume it with `fg`, and it takes the command then",
                             directory);
    if (!from_this_user) {
        const struct passwd *owner = getpwuid(address.owner);
        return error_failure("only the owner of %s may control its collection; send the command as "
                             "%s",
                             directory, owner ? owner->pw_name : "that user");
    }
    if (reply.verb != 1)
        return error_failure("%s", reply.label);
    *answer = memory_copy_string(reply.label);
    return NULL;
}

struct error *control_send(const char *directory, enum control_verb verb, const char *label,
                           char **answer) {
    if (label && strlen(label) >= CONTROL_TEXT_LIMIT)
        return error_usage("the label is too long; keep it under %d bytes", CONTROL_TEXT_LIMIT);
    CLEANUP(journal_parts_deinit) struct journal_parts parts;
    journal_parts_list(&parts, directory);
    if (!parts.list.count)
        vector_push(&parts.list, (struct journal_part){0});
    AUTO_FREE char *first = NULL;
    struct error *error = NULL;
    size_t reached = 0;
    VECTOR_FOR_EACH (part, &parts.list) {
        AUTO_FREE char *reply = NULL;
        struct error *refusal = send_to_part(directory, part->number, verb, label, &reply);
        if (error)
            error_destroy(refusal);
        else
            error = refusal;
        if (reply && !reached++)
            first = memory_copy_string(reply);
    }
    TRY(error);
    if (!reached)
        return explain_silence(directory);
    *answer = parts.list.count == 1
                  ? memory_copy_string(first)
                  : memory_format(
                        "%s (%zu of %zu ranks reached%s)", first, reached, parts.list.count,
                        reached < parts.list.count ? "; the others have ended or are on other hosts"
                                                   : "");
    return NULL;
}
