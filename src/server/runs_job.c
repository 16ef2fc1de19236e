/* The first process is reaped only when the job has ended. Until then its id, which is also the
 * session's, cannot pass to a stranger, so no signal can go astray. */
#include "server/runs_job.h"

#include "base/clock.h"
#include "base/file.h"
#include "server/runs_spawn.h"
#include "track/proc_files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/* From SIGTERM to SIGKILL. */
#define GRACE_NS (4 * NS_PER_S)

enum {
    WATCH_STEP_MS = 50,
    READS_PER_STEP = 64,
    TERMINAL_ROWS = 50,
    TERMINAL_COLUMNS = 110
};

struct job {
    pid_t pid;
    int terminal;
    struct run_place place;
    struct stat sonde;
    pthread_t watcher;
    uint64_t started_ns;

    pthread_mutex_t lock; /* over the rest */
    struct run_output output;
    uint64_t stopped_ns, ended_ns;
    bool was_sent_sigterm;
    int exit_status;
};

/* Into a pipe, the C library holds output back until the program ends; on a terminal it comes line
 * by line. Gives the end to read, then the end to write. */
static bool open_terminal(int ends[2]) {
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] >= 0 && unlockpt(ends[0]) == 0)
        ends[1] = ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios settings;
    if (ends[1] < 0 || tcgetattr(ends[1], &settings) != 0) {
        file_close(&ends[0]);
        file_close(&ends[1]);
        return pipe2(ends, O_CLOEXEC) == 0;
    }
    cfmakeraw(&settings);
    tcsetattr(ends[1], TCSANOW, &settings);
    ioctl(ends[1], TIOCSWINSZ, &(struct winsize){TERMINAL_ROWS, TERMINAL_COLUMNS});
    return true;
}

static bool is_sonde(const struct job *job, uint32_t pid) {
    AUTO_FREE char *link = memory_format("/proc/%u/exe", pid);
    struct stat file;
    return stat(link, &file) == 0 && file.st_dev == job->sonde.st_dev &&
           file.st_ino == job->sonde.st_ino;
}

/* Returns whether any process is left. SIGKILL spares Sonde, which may be finalizing. */
static bool signal_session(const struct job *job, int number) {
    CLEANUP(vector_deinit) u32_vector pids = {0};
    proc_list("/proc", &pids);
    bool any = false;
    VECTOR_FOR_EACH (pid, &pids) {
        struct proc_status status;
        if (getsid((pid_t)*pid) != job->pid || !proc_read_status(*pid, &status))
            continue;
        any |= status.state != 'Z';
        if (number != SIGKILL || !is_sonde(job, *pid))
            kill((pid_t)*pid, number);
    }
    return any;
}

static void terminate(struct job *job) {
    if (!job->was_sent_sigterm && signal_session(job, SIGTERM))
        signal_session(job, SIGCONT);
    job->was_sent_sigterm = true;
}

/* Returns false once nobody can write any more. */
static bool take_output(struct job *job) {
    uint8_t bytes[16384];
    for (int i = 0; i < READS_PER_STEP; i++) {
        ssize_t size = read(job->terminal, bytes, sizeof bytes);
        if (size <= 0)
            return size < 0 && (errno == EAGAIN || errno == EINTR);
        run_output_append(&job->output, (struct span){bytes, (size_t)size});
    }
    return true;
}

static bool is_over(struct job *job) {
    siginfo_t child = {0};
    bool first_has_ended =
        waitid(P_PID, (id_t)job->pid, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid;
    if (child.si_pid)
        job->exit_status = child.si_status + (child.si_code == CLD_EXITED ? 0 : 128);
    if (!job->stopped_ns)
        return first_has_ended;
    if (first_has_ended)
        terminate(job);
    bool is_overdue = clock_now_ns() - job->stopped_ns > GRACE_NS;
    if (!first_has_ended && !is_overdue)
        return false;
    return !signal_session(job, is_overdue ? SIGKILL : 0) && first_has_ended;
}

static void *watch(void *context) {
    struct job *job = context;
    struct pollfd source = {job->terminal, POLLIN};
    for (bool ended = false; !ended;) {
        poll(&source, 1, WATCH_STEP_MS);
        pthread_mutex_lock(&job->lock);
        ended = is_over(job);
        if (!take_output(job))
            source.fd = -1;
        if (ended) {
            waitpid(job->pid, NULL, 0);
            rmdir(job->place.directory);
            job->ended_ns = clock_now_ns();
        }
        pthread_mutex_unlock(&job->lock);
    }
    file_close(&job->terminal);
    return NULL;
}

static struct error *launch(struct job *job, struct run_plan *plan, const char *sonde) {
    AUTO_FREE char *inside = memory_format("%s/.", plan->working_directory);
    if (access(inside, X_OK) != 0)
        return error_failure("cannot run in %s: %s; choose another working directory",
                             plan->working_directory, strerror(errno));
    int ends[2] = {-1, -1};
    if (stat(sonde, &job->sonde) != 0 || !open_terminal(ends))
        return error_failure("cannot start %s: %s; restart the server", sonde, strerror(errno));
    job->terminal = ends[0];
    fcntl(job->terminal, F_SETFL, O_NONBLOCK);
    CLEANUP(vector_deinit) string_vector command = {0};
    CLEANUP(vector_deinit) string_vector environment = {0};
    AUTO_FREE char *template = run_place_template(&job->place);
    run_plan_command(plan, sonde, template, &command);
    run_plan_environment(plan, &environment);
    struct spawn spawn = {command.items, environment.items, plan->working_directory, ends[1]};
    int failure = spawn_start(&spawn, &job->pid);
    file_close(&ends[1]);
    if (!failure && (failure = pthread_create(&job->watcher, NULL, watch, job))) {
        kill(-job->pid, SIGKILL);
        waitpid(job->pid, NULL, 0);
    }
    if (failure)
        return error_failure("cannot start %s: %s; check `ulimit -a`", command.items[0],
                             strerror(failure));
    return NULL;
}

static void release(struct job *job) {
    file_close(&job->terminal);
    run_output_deinit(&job->output);
    free(job->place.directory);
    free(job);
}

struct error *job_start(struct run_plan *plan, const char *sonde, const struct run_place *place,
                        struct job **job) {
    struct job *made = memory_allocate(1, sizeof *made);
    *made = (struct job){.terminal = -1,
                         .place = {memory_copy_string(place->directory), place->is_wrapped},
                         .started_ns = clock_now_ns(),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    struct error *error = launch(made, plan, sonde);
    if (error) {
        rmdir(place->directory);
        release(made);
        return error;
    }
    *job = made;
    return NULL;
}

void job_destroy(struct job *job) {
    pthread_join(job->watcher, NULL);
    release(job);
}

void job_stop(struct job *job) {
    pthread_mutex_lock(&job->lock);
    bool is_first = !job->ended_ns && !job->stopped_ns;
    if (is_first)
        job->stopped_ns = clock_now_ns();
    pthread_mutex_unlock(&job->lock);
    if (!is_first)
        return;
    /* A collector that takes the command ends its program itself, but knows of no wrapper. */
    AUTO_FREE char *answer = NULL;
    error_destroy(run_place_control(&job->place, CONTROL_STOP, &answer));
    pthread_mutex_lock(&job->lock);
    if (!job->ended_ns && (!answer || job->place.is_wrapped))
        terminate(job);
    pthread_mutex_unlock(&job->lock);
}

struct job_status job_status(struct job *job) {
    pthread_mutex_lock(&job->lock);
    struct job_status status = {job->stopped_ns != 0, job->ended_ns != 0, job->exit_status,
                                (job->ended_ns ? job->ended_ns : clock_now_ns()) - job->started_ns};
    pthread_mutex_unlock(&job->lock);
    return status;
}

json_t *job_read_output(struct job *job, uint64_t offset) {
    pthread_mutex_lock(&job->lock);
    json_t *output = run_output_read(&job->output, offset, job->ended_ns != 0);
    pthread_mutex_unlock(&job->lock);
    return output;
}

char *job_last_notice(struct job *job) {
    pthread_mutex_lock(&job->lock);
    char *notice = run_output_last_notice(&job->output);
    pthread_mutex_unlock(&job->lock);
    return notice;
}
