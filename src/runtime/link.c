#include "runtime/link.h"

#include "wire/time_namespace.h"

#include <sys/mman.h>
#include <sys/stat.h>

struct link link_to_collector;

static uint64_t next_number(const char **text) {
    uint64_t value = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        value = value * 10 + (uint64_t)(**text - '0');
    *text += **text != 0;
    return value;
}

/* In another pid namespace, this process's ids would mean others to the collector. */
static bool is_wanted(const struct channel *channel) {
    struct stat namespace = {0};
    system_call(SYS_newfstatat, 0, "/proc/self/ns/pid", &namespace);
    return channel->state != CHANNEL_CLOSED && namespace.st_ino == channel->pid_namespace &&
           (!channel->only_pid || channel->only_pid == system_call(SYS_getpid));
}

bool link_open(char *const *environment) {
    const char *name = preload_find(environment, PRELOAD_CHANNEL_VARIABLE);
    if (!name)
        return false;
    uint64_t id = next_number(&name), token = next_number(&name);
    long address = system_call(SYS_shmat, id);
    if (address < 0)
        return false;
    struct channel *channel = system_pointer((uintptr_t)address);
    if (channel->token != token || channel->version != CHANNEL_VERSION || !is_wanted(channel)) {
        system_call(SYS_shmdt, channel);
        return false;
    }
    system_call(SYS_madvise, channel, channel_size(channel->stack_word_count), MADV_DONTDUMP);
    link_to_collector = (struct link){channel, channel_events(channel), channel_stacks(channel),
                                      time_namespace_offset_ns()};
    return true;
}

bool link_takes_annotations(void) {
    return link_to_collector.channel && link_to_collector.channel->state != CHANNEL_CLOSED;
}

bool link_is_open(void) {
    return link_takes_annotations() && link_to_collector.channel->ticks;
}

void link_check_after_fork(void) {
    if (link_to_collector.channel && !is_wanted(link_to_collector.channel))
        link_to_collector.channel = NULL;
    link_to_collector.namespace_offset_ns = time_namespace_offset_ns();
}

uint64_t link_read_clock_ns(clockid_t clock) {
    struct timespec now = {0};
    system_call(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t link_now_ns(void) {
    return link_read_clock_ns(CLOCK_MONOTONIC) - (uint64_t)link_to_collector.namespace_offset_ns;
}

void *link_take(const struct pool *pool, enum wire_kind kind, size_t size) {
    size_t units = (size + pool->unit_size - 1) / pool->unit_size;
    struct wire_header filled = {link_now_ns(), (uint32_t)system_call(SYS_getpid),
                                 (uint32_t)system_call(SYS_gettid), (uint16_t)kind,
                                 (uint16_t)units};
    struct wire_header *header = pool_take(pool, units);
    if (header)
        *header = filled;
    else if (kind != WIRE_TICK)
        link_to_collector.channel->lost_events++;
    return header;
}
