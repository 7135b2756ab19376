#include "tuner/capture/program.h"

#include "base/clock.h"
#include "base/file.h"
#include "tuner/executor/spawn.h"
#include "tuner/tune_api/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

static bool find_library(char path[PATH_MAX], kerf_error *err) {
    char worker[PATH_MAX];
    if (!worker_find(worker, err))
        return false;
    if (!realpath(worker, path))
        return fail(err, KERF_IO_ERROR, "cannot find %s: %m", worker);
    char *name = strrchr(path, '/') + 1;
    snprintf(name, PATH_MAX - (size_t)(name - path), CAPTURE_LIBRARY);
    return file_exists(path) || fail(err, KERF_IO_ERROR, "%s is missing", path);
}

static bool make_folder(const char *parent, char out[PATH_MAX], kerf_error *err) {
    char inside[PATH_MAX], absolute[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/.", parent);
    if (!file_make_parents(inside, 0700, err))
        return false;
    if (realpath(parent, absolute))
        snprintf(inside, sizeof inside, "%.4000s/.capture-XXXXXX", absolute);
    if (!mkdtemp(inside))
        return fail(err, KERF_IO_ERROR, "cannot write in %s: %m", parent);
    memcpy(out, inside, PATH_MAX);
    return true;
}

static bool open_session(const kerf_capture_options *options, program_run *run, kerf_error *err) {
    run->descriptor = memfd_create("kerf-capture", MFD_CLOEXEC);
    session *s = run->descriptor >= 0 && ftruncate(run->descriptor, sizeof *s) == 0
                     ? mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED, run->descriptor, 0)
                     : MAP_FAILED;
    if (s == MAP_FAILED)
        return fail_shortage(err, "cannot share memory with the program", errno);
    run->session = s;
    if (getrandom(&s->token, sizeof s->token, 0) < 0)
        return fail_shortage(err, "cannot get random bytes", errno);
    s->bytes = PROTOCOL_BYTES;
    s->wanted_launch = options->launch;
    for (; s->wanted_count < options->kernel_count; s->wanted_count++)
        snprintf(s->wanted[s->wanted_count], NAME_BYTES, "%s", options->kernels[s->wanted_count]);
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&s->lock, &shared);
    pthread_mutexattr_destroy(&shared);
    if (make_folder(options->folder, run->folder, err))
        return memcpy(s->folder, run->folder, sizeof s->folder);
    /* That must not keep the program from running. */
    s->is_closed = errno == ENOSPC || errno == EDQUOT;
    snprintf(s->problem, sizeof s->problem,
             "the disk is full; free some space, or write to another");
    return s->is_closed;
}

/* LD_PRELOAD cannot hold a space or a colon, so such a path goes through a descriptor. */
static const char *loadable_path(arena *memory, const char *library, int *opened) {
    if (!strpbrk(library, " :") || (*opened = open(library, O_RDONLY | O_CLOEXEC)) < 0)
        return library;
    return arena_printf(memory, "/proc/%d/fd/%d", getpid(), *opened);
}

static bool is_replaced(const char *variable, char *const *own, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(variable, own[i], strcspn(own[i], "=") + 1) == 0)
            return true;
    return false;
}

static char **make_environment(arena *memory, const program_run *run, const char *library) {
    const char *preloaded = getenv("LD_PRELOAD"), *profiler = getenv("CUDA_INJECTION64_PATH");
    if (profiler && *profiler)
        snprintf(run->session->problem, PROBLEM_BYTES,
                 "a profiler is attached to it already, through CUDA_INJECTION64_PATH");
    char *own[] = {arena_printf(memory, SESSION_VARIABLE "=%llx:/proc/%d/fd/%d",
                                (unsigned long long)run->session->token, getpid(), run->descriptor),
                   arena_printf(memory, "LD_PRELOAD=%s %s", preloaded ? preloaded : "", library),
                   arena_printf(memory, "CUDA_INJECTION64_PATH=%s",
                                profiler && *profiler ? profiler : library),
                   "CUPY_CACHE_IN_MEMORY=1"}; /* so that CuPy compiles, and shows its sources */
    size_t inherited = 0, count = COUNT_OF(own);
    while (environ && environ[inherited])
        inherited++;
    char **all = arena_array(memory, inherited + count + 1, sizeof *all);
    if (!all || !own[0] || !own[1] || !own[2])
        return NULL;
    memcpy(all, own, sizeof own);
    for (size_t i = 0; i < inherited; i++)
        if (!is_replaced(environ[i], own, COUNT_OF(own)))
            all[count++] = environ[i];
    return all;
}

static bool start(const char *const *command, char **environment, pid_t *pid, kerf_error *err) {
    posix_spawnattr_t attributes;
    sigset_t usual; /* which hosts tend to ignore for their own sake */
    sigemptyset(&usual);
    sigaddset(&usual, SIGPIPE);
    sigaddset(&usual, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &usual);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    errno = posix_spawnp(pid, *command, NULL, &attributes, (char *const *)command, environment);
    bool ok = errno == 0 || fail_input(err, "cannot run %s: %m", *command);
    posix_spawnattr_destroy(&attributes);
    return ok;
}

/* Ctrl-C has reached the program too, so it gets a moment to end in its own way. */
static void wait_for_end(pid_t pid, const kerf_listener *listener, int *status) {
    const double grace_s = 2;
    double end_at = INFINITY;
    bool was_asked = false;
    while (TEMP_FAILURE_RETRY(waitpid(pid, status, WNOHANG)) == 0) {
        if (!was_asked && (was_asked = listener_is_cancelled(listener)))
            end_at = clock_now() + grace_s;
        if (clock_now() > end_at) {
            kill(pid, SIGTERM);
            end_at = INFINITY;
        }
        usleep(2000);
    }
}

bool program_run_to_end(const kerf_capture_options *options, program_run *out, kerf_error *err) {
    char library[PATH_MAX];
    *out = (program_run){.descriptor = -1};
    if (!find_library(library, err) || !open_session(options, out, err))
        return false;
    arena memory = {0};
    pid_t pid;
    int opened = -1;
    const char *path = loadable_path(&memory, library, &opened);
    char **environment = path ? make_environment(&memory, out, path) : NULL;
    bool ok = (environment || fail_memory(err)) && start(options->command, environment, &pid, err);
    if (ok)
        wait_for_end(pid, &options->listener, &out->wait_status);
    out->session->is_closed = true; /* to any child that it has left running */
    if (opened >= 0)
        close(opened);
    arena_free(&memory);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void program_run_close(program_run *run) {
    if (*run->folder)
        nftw(run->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    if (run->session)
        munmap(run->session, sizeof *run->session);
    if (run->descriptor >= 0)
        close(run->descriptor);
}
