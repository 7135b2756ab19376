#include "tuner/executor/child.h"

#include "base/clock.h"
#include "tuner/executor/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 20, NO_STATUS = -1 };
/* A longer gap between two looks means that this process was not running either. */
static const double LONGEST_GAP_S = 0.5, LONGEST_START_S = 60, LONGEST_END_S = 20;

/* Above the descriptors that a worker is given, so that placing one cannot overwrite another, and
 * so that none becomes the standard output of a host that has closed its own. */
static int move_up(int descriptor) {
    if (descriptor < 0 || descriptor > WORKER_STORE)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, WORKER_STORE + 1), cause = errno;
    close(descriptor);
    errno = cause;
    return moved;
}

/* Passing the limit would raise SIGXFSZ in the host. */
static bool check_file_size(size_t bytes, kerf_error *err) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur ||
           fail_shortage(err, "cannot share memory with a worker", EFBIG);
}

static bool open_store(child *c, kerf_error *err) {
    if (c->store)
        return true;
    if (!check_file_size(WATCH_BYTES, err))
        return false;
    int store = move_up(memfd_create("kerf", MFD_CLOEXEC));
    if (store >= 0 && ftruncate(store, WATCH_BYTES) == 0) {
        c->store = store;
        return true;
    }
    fail_shortage(err, "cannot share memory with a worker", errno);
    if (store >= 0)
        close(store);
    return false;
}

bool child_write_store(child *c, size_t offset, const void *data, size_t bytes, kerf_error *err) {
    if (!open_store(c, err) || !check_file_size(offset + bytes, err))
        return false;
    for (size_t done = 0; done < bytes;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(c->store, (const char *)data + done, bytes - done, (off_t)(offset + done)));
        if (written <= 0)
            return fail_shortage(err, "cannot hand data to a worker", errno);
        done += (size_t)written;
    }
    return true;
}

/* Read, and not mapped, so that nothing a worker does to the file can fault the host. */
static watch read_watch(child *c) {
    watch seen = {0};
    if (pread(c->store, &seen, sizeof seen, 0) != sizeof seen)
        seen = (watch){0};
    bool is_phase = seen.phase >= PHASE_HOST && seen.phase <= PHASE_RUNNING;
    c->phase = is_phase ? (worker_phase)seen.phase : PHASE_RUNNING;
    c->config_index = (size_t)seen.config_index;
    if (c->pid)
        surroundings_measure(c->pid, &c->held);
    return seen;
}

/* Without reaping it. A host that ignores SIGCHLD has no child left to ask about. */
static bool has_ended(const child *c) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)c->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static bool wait_for_end(const child *c, double seconds, cancel_check cancel) {
    for (double end = clock_now() + seconds; !has_ended(c); usleep(500))
        if (clock_now() > end || cancel_is_due(cancel))
            return false;
    return true;
}

/* Returns its wait status, or NO_STATUS. One stuck inside a driver is left behind after a while. */
static int reap(child *c) {
    int status = NO_STATUS;
    kill(-c->pid, SIGKILL); /* the group: a compiler may have started a linker */
    if (!wait_for_end(c, LONGEST_END_S, (cancel_check){0}) ||
        waitpid(c->pid, &status, WNOHANG) <= 0)
        status = NO_STATUS;
    close(c->socket);
    c->pid = 0;
    return status;
}

void child_kill(child *c) {
    if (c->pid)
        reap(c);
}

bool child_let_end(child *c, cancel_check cancel) {
    bool ended =
        !c->pid || (shutdown(c->socket, SHUT_WR) == 0 && wait_for_end(c, LONGEST_END_S, cancel));
    child_kill(c);
    return ended;
}

void child_free(child *c) {
    child_kill(c);
    if (c->store)
        close(c->store);
    text_free(&c->message.bytes);
    *c = (child){0};
}

static call_result explain_death(child *c, kerf_error *err) {
    wait_for_end(c, 2, (cancel_check){0});
    int status = reap(c);
    watch last = read_watch(c);
    if (status != NO_STATUS && !last.fatal_signal) {
        last.fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        last.has_exited = WIFEXITED(status);
        last.exit_status = WEXITSTATUS(status);
    }
    if (last.shortage > 0) {
        fail_shortage(err, "the worker ran short", last.shortage);
        return CALL_HINDERED;
    }
    if (surroundings_are_short(err))
        return CALL_HINDERED;
    int number = last.fatal_signal;
    if (number == SIGKILL || number == SIGTERM || number == SIGXCPU ||
        !(number || last.has_exited)) {
        error_set(err, KERF_IO_ERROR,
                  "the worker was killed from outside, perhaps for lack of memory");
        return CALL_HINDERED;
    }
    const char *description = sigdescr_np(number);
    if (number)
        error_set(err, KERF_DEVICE_LOST, "the worker crashed: %s",
                  description ? description : "Unknown signal");
    else
        error_set(err, KERF_DEVICE_LOST, "the worker ended with status %d", last.exit_status);
    /* LLVM's signal handlers keep an abort from the worker's own, which looks for a shortage. */
    bool ran_short = surroundings_explain_size(c->held, err) ||
                     (c->phase != PHASE_RUNNING && surroundings_explain(err));
    return ran_short ? CALL_HINDERED : CALL_DIED;
}

call_result child_reject_reply(child *c, kerf_error *err) {
    child_kill(c);
    error_set(err, KERF_DEVICE_LOST, "the worker's reply was damaged");
    return CALL_DIED;
}

static bool is_stopped(const child *c) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)c->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

typedef struct step_timer {
    uint64_t step;
    double waited, looked_at;
} step_timer;

static bool is_overdue(child *c, step_timer *timer) {
    watch seen = read_watch(c);
    double now = clock_now(), gap = now - timer->looked_at;
    bool suspended = gap > LONGEST_GAP_S || is_stopped(c);
    c->was_suspended |= suspended;
    timer->looked_at = now;
    if (seen.step != timer->step)
        *timer = (step_timer){.step = seen.step, .looked_at = now};
    else if (!suspended)
        timer->waited += gap;
    return !(timer->waited <= seen.seconds);
}

/* Waits until the socket is ready. A forked child of the host may hold the worker's end of it open,
 * so the process is watched too. */
static call_result await(child *c, short readiness, step_timer *timer, cancel_check cancel,
                         kerf_error *err) {
    while (poll(&(struct pollfd){.fd = c->socket, .events = readiness}, 1, LOOK_EVERY_MS) <= 0) {
        if (has_ended(c) && poll(&(struct pollfd){.fd = c->socket, .events = POLLIN}, 1, 0) <= 0)
            return explain_death(c, err);
        bool overdue = is_overdue(c, timer);
        if (overdue || cancel_is_due(cancel)) {
            error_set(err, KERF_DEVICE_LOST, "stopped after %.3g s", timer->waited);
            child_kill(c);
            return overdue ? CALL_TIMED_OUT : CALL_ABANDONED;
        }
    }
    c->was_suspended |= clock_now() - timer->looked_at > LONGEST_GAP_S;
    return CALL_ANSWERED;
}

static call_result send_message(child *c, step_timer *timer, cancel_check cancel, kerf_error *err) {
    const text *bytes = &c->message.bytes;
    for (size_t done = 0; done < bytes->length;) {
        call_result result = await(c, POLLOUT, timer, cancel, err);
        if (result != CALL_ANSWERED)
            return result;
        ssize_t sent =
            send(c->socket, bytes->data + done, bytes->length - done, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0 && errno != EAGAIN && errno != EINTR)
            return explain_death(c, err);
        done += sent > 0 ? (size_t)sent : 0;
    }
    return CALL_ANSWERED;
}

static call_result receive(child *c, message *m, request_kind kind, step_timer *timer,
                           cancel_check cancel, kerf_error *err) {
    message_expect(m);
    while (!message_is_whole(m)) {
        call_result result = await(c, POLLIN, timer, cancel, err);
        if (result != CALL_ANSWERED)
            return result;
        size_t before = m->bytes.length;
        if (message_receive_more(c->socket, m))
            continue;
        if (!m->bytes.failed)
            return m->bytes.length == before ? explain_death(c, err) : child_reject_reply(c, err);
        child_kill(c);
        (void)fail_memory(err);
        return CALL_HINDERED;
    }
    read_watch(c);
    return message_kind(m) == kind ? CALL_ANSWERED : child_reject_reply(c, err);
}

static bool start_watch(child *c, double seconds, kerf_error *err) {
    c->was_suspended = false;
    return child_write_store(c, 0, &(watch){.seconds = seconds}, sizeof(watch), err);
}

static bool spawn(child *c, kerf_error *err) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_shortage(err, "cannot start a worker", errno);
    c->socket = move_up(ends[0]);
    int theirs = move_up(ends[1]);
    bool ok = c->socket >= 0 && theirs >= 0
                  ? worker_spawn(c->program->path, c->wrapper, theirs, c->store, &c->pid, err)
                  : fail_shortage(err, "cannot start a worker", EMFILE);
    if (theirs >= 0)
        close(theirs);
    if (!ok && c->socket >= 0)
        close(c->socket);
    c->pid = ok ? c->pid : 0;
    c->held = (footprint){0};
    if (ok && c->program->has_low_priority) /* its threads come later, and inherit it */
        setpriority(PRIO_PROCESS, (id_t)c->pid, PRIO_MAX - 1);
    return ok;
}

call_result child_start(child *c, cancel_check cancel, kerf_error *err) {
    if (c->pid)
        return CALL_ANSWERED;
    if (!start_watch(c, LONGEST_START_S, err) || !spawn(c, err))
        return CALL_HINDERED;
    message hello = {0};
    step_timer timer = {.looked_at = clock_now()};
    call_result result = receive(c, &hello, REQUEST_HELLO, &timer, cancel, err);
    const char *version = message_take_string(&hello);
    if (result == CALL_ANSWERED && strcmp(version, protocol_version().string) != 0) {
        error_set(err, KERF_IO_ERROR,
                  "%s is of kerf %.39s, but this library is %s; install the two together",
                  c->program->path, version, protocol_version().string);
        child_kill(c);
        result = CALL_HINDERED;
    } else if (result == CALL_DIED || result == CALL_TIMED_OUT) {
        error_prefix(err, "%s did not start as kerf's worker", c->program->path);
        err->code = KERF_IO_ERROR;
        result = CALL_HINDERED;
    }
    text_free(&hello.bytes);
    return result;
}

call_result child_call(child *c, double seconds, cancel_check cancel, kerf_error *err) {
    if (!message_seal(&c->message)) {
        (void)fail_memory(err);
        return CALL_HINDERED;
    }
    call_result result = child_start(c, cancel, err);
    if (result != CALL_ANSWERED)
        return result;
    if (!start_watch(c, seconds, err))
        return CALL_HINDERED;
    step_timer timer = {.looked_at = clock_now()};
    request_kind kind = message_kind(&c->message);
    result = send_message(c, &timer, cancel, err);
    return result == CALL_ANSWERED ? receive(c, &c->message, kind, &timer, cancel, err) : result;
}
