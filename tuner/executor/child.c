#include "tuner/executor/child.h"

#include "base/clock.h"
#include "tuner/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 20 };

/* Above the descriptors that a worker is given, so that placing one cannot overwrite another. */
static int move_up(int descriptor) {
    int moved = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, WORKER_STORE + 1);
    if (descriptor >= 0)
        close(descriptor);
    return moved;
}

bool child_init(child *c, kerf_error *err) {
    *c = (child){.store = move_up(memfd_create("kerf", MFD_CLOEXEC))};
    void *shared = c->store >= 0 && ftruncate(c->store, WATCH_BYTES) == 0
                       ? mmap(NULL, WATCH_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, c->store, 0)
                       : MAP_FAILED;
    c->watch = shared == MAP_FAILED ? NULL : shared;
    return c->watch || fail(err, KERF_IO_ERROR, "cannot set up memory for a worker: %m");
}

void child_free(child *c) {
    child_kill(c);
    if (c->watch)
        munmap(c->watch, WATCH_BYTES);
    if (c->store > 0)
        close(c->store);
    text_free(&c->message.bytes);
    *c = (child){0};
}

static int spawn(child *c, int socket) {
    const char *log = getenv("KERF_WORKER_LOG");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, WORKER_SOCKET);
    posix_spawn_file_actions_adddup2(&files, c->store, WORKER_STORE);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log && *log ? log : "/dev/null",
                                     O_WRONLY | O_CREAT | O_APPEND, 0666);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    /* A terminal or a scheduler signals every process; only the controller decides when to stop. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    char *argv[] = {"kerf", WORKER_ARGUMENT, NULL};
    int status = posix_spawn(&c->pid, "/proc/self/exe", &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return status;
}

bool child_start(child *c, kerf_error *err) {
    int ends[2];
    if (c->pid)
        return true;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(err, KERF_IO_ERROR, "cannot start a worker: %m");
    ends[1] = move_up(ends[1]);
    int status = spawn(c, ends[1]);
    close(ends[1]);
    c->socket = ends[0];
    if (status == 0)
        return true;
    close(c->socket);
    c->pid = 0;
    return fail(err, KERF_IO_ERROR, "cannot start a worker: %s", strerror(status));
}

/* Returns its wait status. One stuck inside a driver is left behind after a while. */
static int reap(child *c, double grace_s) {
    int status = 0;
    bool killed = false;
    for (double start = clock_now();
         waitpid(c->pid, &status, WNOHANG) == 0 && clock_now() < start + 20; usleep(500))
        if (!killed && clock_now() >= start + grace_s)
            killed = kill(-c->pid, SIGKILL) == 0;
    close(c->socket);
    c->pid = 0;
    return status;
}

void child_kill(child *c) {
    if (c->pid)
        reap(c, 0);
}

static call_result explain_death(child *c, kerf_error *err) {
    int status = reap(c, 2);
    int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (cause == SIGKILL || cause == SIGTERM) {
        error_set(err, KERF_IO_ERROR,
                  "the worker was killed from outside, perhaps for lack of memory");
        return CALL_KILLED;
    }
    if (cause)
        error_set(err, KERF_DEVICE_LOST, "the worker crashed: %s", strsignal(cause));
    else
        error_set(err, KERF_DEVICE_LOST, "the worker ended with status %d", WEXITSTATUS(status));
    return CALL_DIED;
}

call_result child_call(child *c, double seconds, patience wait, kerf_error *err) {
    if (!child_start(c, err))
        return CALL_KILLED;
    double sent_at = clock_now();
    c->watch->deadline = sent_at + seconds;
    c->watch->config_index = 0;
    if (!message_send(c->socket, &c->message))
        return explain_death(c, err);
    while (poll(&(struct pollfd){.fd = c->socket, .events = POLLIN}, 1, LOOK_EVERY_MS) <= 0) {
        bool late = clock_now() > c->watch->deadline;
        if (!late && !(wait.has_run_out && wait.has_run_out(wait.context)))
            continue;
        error_set(err, KERF_DEVICE_LOST, "stopped after %.3g s", clock_now() - sent_at);
        child_kill(c);
        return late ? CALL_TIMED_OUT : CALL_ABANDONED;
    }
    request_kind kind;
    return message_receive(c->socket, &c->message, &kind) ? CALL_ANSWERED : explain_death(c, err);
}
