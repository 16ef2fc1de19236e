/* Moves known numbers of bytes in every way, each to a file of its own. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define APART __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__))

static char bytes[1 << 20];
static volatile size_t hundred = 100; /* not constant, so that fortified calls are made */

_Noreturn static void fail(int line) {
    fprintf(stderr, "failed in line %d\n", line);
    _exit(1);
}

static int create(const char *name) {
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0);
    return file;
}

static void put(int file, size_t size) {
    CHECK(write(file, bytes, size) == (ssize_t)size);
}

APART static void use_descriptors(void) {
    int file = create("plain"), copy = create("copy");
    struct iovec parts[] = {{bytes, 10}, {bytes, 20}};
    put(file, 1000);
    CHECK(pwrite(file, bytes, 200, 1000) == 200 && writev(file, parts, 2) == 30);
    CHECK(pwritev(file, parts, 2, 0) == 30 && fsync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
    CHECK(read(file, bytes, hundred) == 100 && pread(file, bytes, hundred, 1150) == 50);
    CHECK(readv(file, parts, 2) == 30 && preadv(file, parts, 2, 0) == 30);
    CHECK(sendfile(copy, file, NULL, 300) == 300);
    CHECK(copy_file_range(file, NULL, copy, NULL, 400, 0) == 400);
    CHECK(dprintf(copy, "%5d", 1) == 5);
    CHECK(close(file) == 0 && close(copy) == 0);
}

APART static void write_text(void) {
    FILE *stream = fopen("text", "w");
    for (int i = 0; i < 5000; i++) {
        fprintf(stream, "%6d", i);
        fputc(' ', stream);
        putc_unlocked('\n', stream);
    }
    CHECK(fclose(stream) == 0);
}

APART static void read_text(void) {
    FILE *stream = fopen("text", "r");
    char *line = NULL, word[8];
    size_t room = 0;
    for (int i = 0; i < 2000; i++)
        CHECK(getline(&line, &room, stream) == 8 && fscanf(stream, "%7s", word) == 1 &&
              getc_unlocked(stream) == ' ' && fgetc(stream) == '\n');
    CHECK(fread(bytes, 1, sizeof bytes, stream) == 8000 && fclose(stream) == 0);
    free(line);
}

APART static void use_other_streams(void) {
    FILE *stream = fopen("wide", "w");
    CHECK(fwprintf(stream, L"%9d", 1) == 9);
    stream = freopen("reopened", "w", stream);
    CHECK(stream && fputs("four", stream) >= 0 && fclose(stream) == 0);
    stream = popen("exec cat >piped", "w"); /* NOLINT(cert-env33-c): it is what is measured */
    CHECK(stream && fwrite(bytes, 1, 77, stream) == 77 && pclose(stream) == 0);
    CHECK(fputs("flushed at exit", fopen("left_open", "w")) >= 0);
}

APART static void change_names(void) {
    int file = create("first"), other = create("second"), twin = dup(file);
    put(file, 1);
    put(twin, 2);
    CHECK(dup2(other, file) == file);
    put(file, 4);
    CHECK(unlink("second") == 0 && rename("first", "renamed") == 0);
    put(dup(other), 8);
    put(twin, 16);
    mkdir("folder", 0700);
    CHECK(chdir("folder") == 0 && syscall(SYS_close, twin) == 0);
    CHECK(create("../folder/odd,\"name") == twin && chdir("..") == 0);
    put(twin, 32);
    int ends[2];
    CHECK(close(twin) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && ends[0] == twin);
    CHECK(send(ends[0], bytes, 64, 0) == 64 && recv(ends[1], bytes, 64, MSG_PEEK) == 64);
    CHECK(read(ends[1], bytes, hundred) == 64);
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    printf("truth terminal %d\n", terminal >= 0 && write(terminal, "a", 1) == 1);
}

APART static void keep_errno(void) {
    CHECK(open("absent", O_RDONLY) < 0 && errno == ENOENT);
    CHECK(write(900, bytes, 1) < 0 && errno == EBADF);
    errno = EDOM;
    put(create("errno"), 1);
    CHECK(errno == EDOM);
}

static void *append(void *file) {
    for (int i = 0; i < 1000; i++)
        put(*(int *)file, 3);
    return NULL;
}

static void *wait_for_ever(void *file) {
    char byte;
    CHECK(read(*(int *)file, &byte, 1) < 0);
    return NULL;
}

APART static void use_threads(void) {
    int file = create("shared"), ends[2];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, append, &file) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    void *result = NULL;
    CHECK(pipe(ends) == 0 && pthread_create(threads, NULL, wait_for_ever, ends) == 0);
    CHECK(pthread_cancel(*threads) == 0 && pthread_join(*threads, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

APART static void use_children(void) {
    int file = create("inherited");
    put(file, 1);
    if (fork() == 0) {
        put(file, 20);
        raise(SIGKILL);
    }
    wait(NULL);
    if (fork() == 0) {
        dup2(file, STDOUT_FILENO);
        execlp("printf", "printf", "%300s", "", NULL);
        _exit(1);
    }
    wait(NULL);
    put(file, 4000);
}

static int handler_file;
static volatile sig_atomic_t handled;

/* Its last call ends the signals, so that they cannot starve a slow machine. */
static void on_alarm(int number) {
    put(handler_file, 1);
    if (++handled == 2000)
        signal(number, SIG_IGN);
}

APART static void use_signals(void) {
    handler_file = create("handler");
    int sink = open("/dev/null", O_WRONLY);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 200000; i++)
        put(sink, 5);
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("truth handled %d\n", (int)handled);
}

APART static void write_much(void) {
    int sink = open("/dev/zero", O_WRONLY);
    for (int i = 0; i < 5000; i++)
        put(sink, sizeof bytes);
    CHECK(syscall(SYS_write, sink, bytes, 123456) == 123456);
}

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

APART static void time_out(void) {
    int ends[2];
    struct timeval limit = {0, 100000};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    double begin_s = now_s();
    CHECK(recv(ends[0], bytes, hundred, 0) < 0 && errno == EAGAIN);
    printf("truth waited %f\n", now_s() - begin_s);
}

int main(void) {
    use_descriptors();
    write_text();
    read_text();
    change_names();
    keep_errno();
    use_threads();
    use_children();
    use_signals();
    write_much();
    time_out();
    use_other_streams();
    return 0;
}
