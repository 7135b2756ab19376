/* Serves requests until the controller is gone. */
#include "base/must.h"
#include "tuner/check/job.h"
#include "tuner/compile/compile.h"
#include "tuner/worker/nvcc.h"
#include "tuner/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* The controller may be killed while a kernel hangs. Its end of the socket then closes, unless a
 * child that it forked holds it open. */
static void *die_with_controller(void *unused) {
    pid_t parent = getppid();
    while (poll(&(struct pollfd){.fd = WORKER_SOCKET}, 1, 500) <= 0 && getppid() == parent)
        continue;
    kill(0, SIGKILL); /* the group: a compiler may have started a linker */
    return unused;
}

static bool send_message(message *m) {
    must_succeed(message_seal(m));
    for (size_t done = 0; done < m->bytes.length;) {
        ssize_t sent = TEMP_FAILURE_RETRY(
            send(WORKER_SOCKET, m->bytes.data + done, m->bytes.length - done, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_message(message *m) {
    message_expect(m);
    while (!message_is_whole(m))
        if (!message_receive_more(WORKER_SOCKET, m)) {
            must_succeed(!m->bytes.failed);
            return false;
        }
    return true;
}

static void serve_job(message *m) {
    job_kind kind;
    text answer = {0};
    kerf_error err = {0};
    message_take(m, &kind, sizeof kind);
    if (kind == JOB_CHECK)
        check_job(message_take_string(m), &answer, &err);
    else
        error_set(&err, KERF_BAD_INPUT, "unknown job");
    message_start(m, REQUEST_JOB, &err, sizeof err);
    message_add_string(m, text_string(&answer));
    must_succeed(!answer.failed);
    text_free(&answer);
}

static bool serve(message *m) {
    request_kind kind = message_kind(m);
    if (kind == REQUEST_DEVICES)
        serve_devices(m);
    else if (kind == REQUEST_JOB)
        serve_job(m);
    else if (kind == REQUEST_COMPILE)
        serve_compile(m);
    else
        return serve_run(kind, m);
    return true;
}

int main(void) {
    if (fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0 ||
        fcntl(WORKER_STORE, F_SETFD, FD_CLOEXEC) != 0 || !watch_open()) {
        fputs(WORKER_NAME " is started by kerf, and is of no use by itself\n", stderr);
        return 2;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* crashes are expected */
    compilers_add_nvcc(&NVCC_COMPILER);
    pthread_t watcher;
    must_succeed(pthread_create(&watcher, NULL, die_with_controller, NULL) == 0);
    message m = {0};
    message_start(&m, REQUEST_HELLO, NULL, 0);
    message_add_string(&m, protocol_version().string);
    for (bool alive = true; send_message(&m) && alive && receive_message(&m);) {
        alive = serve(&m);
        worker_announce(PHASE_HOST, INFINITY);
    }
    _exit(0);
}
