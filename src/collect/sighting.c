#include "collect/sighting.h"

#include "track/proc_files.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    PAGE = 4096,
    FIRST_COPY_PAGES = 4,
    LARGEST_COPY_PAGES = 256,
    CALL_WORD_LIMIT = 9 /* the number, six arguments, and the two registers */
};

static enum wait_kind kind_of_call(int64_t number) {
    static const struct {
        int number;
        enum wait_kind kind;
    } calls[] = {
        {SYS_futex, WAIT_FUTEX},
        {SYS_read, WAIT_INPUT},
        {SYS_readv, WAIT_INPUT},
        {SYS_pread64, WAIT_INPUT},
        {SYS_preadv, WAIT_INPUT},
        {SYS_recvfrom, WAIT_INPUT},
        {SYS_recvmsg, WAIT_INPUT},
        {SYS_recvmmsg, WAIT_INPUT},
        {SYS_accept, WAIT_INPUT},
        {SYS_accept4, WAIT_INPUT},
        {SYS_write, WAIT_OUTPUT},
        {SYS_writev, WAIT_OUTPUT},
        {SYS_pwrite64, WAIT_OUTPUT},
        {SYS_pwritev, WAIT_OUTPUT},
        {SYS_sendto, WAIT_OUTPUT},
        {SYS_sendmsg, WAIT_OUTPUT},
        {SYS_sendmmsg, WAIT_OUTPUT},
        {SYS_connect, WAIT_OUTPUT},
        {SYS_fsync, WAIT_OUTPUT},
        {SYS_fdatasync, WAIT_OUTPUT},
        {SYS_ppoll, WAIT_POLL},
        {SYS_pselect6, WAIT_POLL},
        {SYS_epoll_pwait, WAIT_POLL},
        {SYS_nanosleep, WAIT_SLEEP},
        {SYS_clock_nanosleep, WAIT_SLEEP},
        {SYS_wait4, WAIT_CHILD},
        {SYS_waitid, WAIT_CHILD},
        {SYS_rt_sigsuspend, WAIT_SIGNAL},
        {SYS_rt_sigtimedwait, WAIT_SIGNAL},
#ifdef SYS_poll /* Newer architectures have only their successors. */
        {SYS_poll, WAIT_POLL},
        {SYS_select, WAIT_POLL},
        {SYS_epoll_wait, WAIT_POLL},
        {SYS_pause, WAIT_SIGNAL},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return calls[i].kind;
    return WAIT_KIND_COUNT;
}

/* Page by page, since the copy has to stop where the stack ends. */
static struct span copy_stack(uint32_t tid, uint64_t address, size_t pages,
                              struct buffer *scratch) {
    struct iovec remote[LARGEST_COPY_PAGES];
    for (size_t i = 0; i < pages; i++) {
        size_t size = PAGE - address % PAGE;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the program */
        remote[i] = (struct iovec){(void *)(uintptr_t)address, size};
        address += size;
    }
    scratch->size = 0;
    struct iovec local = {buffer_reserve(scratch, pages * PAGE), pages * PAGE};
    ssize_t size = process_vm_readv((pid_t)tid, &local, 1, remote, pages, 0);
    return (struct span){local.iov_base, size > 0 ? (size_t)size : 0};
}

static enum unwind_end unwind_blocked(struct attribution *attribution, const struct thread *thread,
                                      const struct snapshot *start, struct buffer *scratch) {
    uint64_t address = start->registers.values[start->abi->stack_pointer];
    for (size_t pages = FIRST_COPY_PAGES;; pages *= 8) {
        struct snapshot snapshot = *start;
        struct span copy = copy_stack(thread->tid, address, pages, scratch);
        snapshot.memory.copies[0] = (struct stack_copy){address, copy};
        enum unwind_end end = attribution_unwind(attribution, thread, &snapshot);
        if (end != UNWIND_OUT_OF_COPY || copy.size <= (pages - 1) * PAGE ||
            pages * 8 > LARGEST_COPY_PAGES)
            return end;
    }
}

/* The text is "running", or a system call and the registers, or -1 and the registers. */
static size_t parse_call(const char *text, uint64_t words[CALL_WORD_LIMIT]) {
    size_t count = 0;
    for (char *end; count < CALL_WORD_LIMIT; text = end, count++) {
        words[count] = strtoull(text, &end, 0);
        if (end == text)
            break;
    }
    return count;
}

enum sighting_outcome sighting_make(struct attribution *attribution, const struct thread *thread,
                                    struct buffer *scratch, struct sighting *sighting) {
    uint32_t pid = thread->process->pid;
    if (!proc_read_thread(pid, thread->tid, "syscall", scratch))
        return errno == EPERM || errno == EACCES ? SIGHTING_DENIED : SIGHTING_MISSED;
    uint64_t words[CALL_WORD_LIMIT];
    size_t count = parse_call(buffer_text(scratch), words);
    if (count < 3 || !words[count - 1])
        return SIGHTING_MISSED;
    uint64_t stack_pointer = words[count - 2], counter = words[count - 1];
    bool is_native = (stack_pointer | counter) > UINT32_MAX;
    *sighting =
        (struct sighting){is_native ? kind_of_call((int64_t)words[0]) : WAIT_KIND_COUNT, words[1]};
    const struct abi *abi = is_native ? &abi_native : &abi_compat;
    struct snapshot snapshot = {abi};
    snapshot.registers.values[abi->stack_pointer] = stack_pointer;
    snapshot.registers.values[abi->program_counter] = counter;
    snapshot.registers.known =
        REGISTER_BIT(abi->stack_pointer) | REGISTER_BIT(abi->program_counter);
    sighting->is_whole = unwind_blocked(attribution, thread, &snapshot, scratch) == UNWIND_COMPLETE;
    return SIGHTING_MADE;
}
