#include "tuner/executor/spawn.h"

#include "tuner/executor/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 40 };

bool fail_shortage(kerf_error *err, const char *what, int error_number) {
    const char *hint = "";
    if (error_number == EMFILE)
        hint = "; raise the limit on file descriptors (ulimit -n)";
    else if (error_number == EAGAIN)
        hint = "; raise the limit on processes and threads (ulimit -u)";
    else if (error_number == EFBIG)
        hint = "; raise the limit on the size of files (ulimit -f)";
    else if (error_number == ENOMEM)
        hint = "; free some memory, or raise its limit (ulimit -v or -d)";
    char words[128];
    return fail(err, error_number == ENOMEM ? KERF_NO_MEMORY : KERF_IO_ERROR, "%s: %s%s", what,
                strerror_r(error_number, words, sizeof words), hint);
}

/* dladdr() may give a path relative to a working folder that the host has since left. */
static bool find_own_folder(char folder[PATH_MAX], kerf_error *err) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return fail_shortage(err, "cannot read /proc/self/maps to find " WORKER_NAME, errno);
    char line[PATH_MAX + 128];
    const uintptr_t here = (uintptr_t)find_own_folder;
    *folder = '\0';
    while (!*folder && fgets(line, sizeof line, maps)) {
        char *dash, *path = strchr(line, '/');
        uintptr_t start = strtoumax(line, &dash, 16), end = strtoumax(dash + 1, NULL, 16);
        if (path && start <= here && here < end)
            snprintf(folder, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path), path);
    }
    fclose(maps);
    return true;
}

bool worker_find(char path[PATH_MAX], kerf_error *err) {
    const char *named = getenv("KERF_WORKER");
    if (named && *named)
        return realpath(named, path) || fail(err, KERF_IO_ERROR, "KERF_WORKER is %s: %m", named);
    char folder[PATH_MAX];
    if (!find_own_folder(folder, err))
        return false;
    static const char *const places[] = {"", "/kerf"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(path, PATH_MAX, "%s%s/" WORKER_NAME, folder, places[i]);
        if (file_exists(path))
            return true;
    }
    return fail(err, KERF_IO_ERROR,
                "the program " WORKER_NAME " is not in %s or %s/kerf; put it there, or set "
                "KERF_WORKER to its path",
                folder, folder);
}

/* By default OpenMP's idle threads spin for milliseconds, which on a busy machine makes a C
 * reference's time jump tenfold. It reads its settings before main(). The caller frees the list. */
static char **make_environment(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 2, sizeof *copy);
    if (copy && count)
        memcpy(copy, environ, count * sizeof *copy);
    if (copy && !getenv("OMP_WAIT_POLICY") && !getenv("GOMP_SPINCOUNT"))
        copy[count] = "GOMP_SPINCOUNT=3000";
    return copy;
}

static int describe_files(posix_spawn_file_actions_t *files, int socket, int store) {
    const char *log = getenv("KERF_WORKER_LOG");
    log = log && *log ? log : "/dev/null";
    bool failed = posix_spawn_file_actions_adddup2(files, socket, WORKER_SOCKET) ||
                  posix_spawn_file_actions_adddup2(files, store, WORKER_STORE) ||
                  posix_spawn_file_actions_addclosefrom_np(files, WORKER_STORE + 1) ||
                  posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
                  posix_spawn_file_actions_addopen(files, STDOUT_FILENO, log,
                                                   O_WRONLY | O_CREAT | O_APPEND, 0666) ||
                  posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO);
    return failed ? ENOMEM : 0;
}

/* A terminal or a scheduler signals every process; only the controller decides when to stop. */
static void describe_signals(posix_spawnattr_t *attributes) {
    sigset_t blocked, all;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGHUP);
    sigfillset(&all);
    posix_spawnattr_setsigmask(attributes, &blocked);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

bool worker_spawn(const char *path, const char *const *wrapper, int socket, int store, pid_t *pid,
                  kerf_error *err) {
    const char *argv[MOST_ARGUMENTS + 2] = {0};
    size_t argc = 0;
    for (; wrapper && wrapper[argc] && argc < MOST_ARGUMENTS; argc++)
        argv[argc] = wrapper[argc];
    argv[argc] = path;
    char **environment = make_environment();
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    describe_signals(&attributes);
    int status = environment ? describe_files(&files, socket, store) : ENOMEM;
    if (status == 0)
        status = posix_spawn(pid, argv[0], &files, &attributes, (char **)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    free(environment);
    if (status == 0)
        return true;
    char what[PATH_MAX + 16];
    snprintf(what, sizeof what, "cannot start %s", argv[0]);
    return fail_shortage(err, what, status);
}
