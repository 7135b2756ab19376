#include "tuner/worker/subprocess.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char PATTERN[] = "kerf-compile-";

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Closes `descriptor`. */
static void remove_folder(const char *path, int descriptor) {
    DIR *folder = fdopendir(descriptor);
    for (const struct dirent *file; folder && (file = readdir(folder));)
        unlinkat(descriptor, file->d_name, 0);
    rmdir(path);
    if (folder)
        closedir(folder);
    else
        close(descriptor);
}

/* A folder in use is locked, from a moment after it is made. */
static void remove_abandoned(const char *parent) {
    enum { GRACE_SECONDS = 10 };
    char pattern[PATH_MAX];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/%s??????", parent, PATTERN);
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        int descriptor = open_folder(found.gl_pathv[i]);
        if (descriptor < 0)
            continue;
        if (fstat(descriptor, &status) == 0 && status.st_uid == geteuid() &&
            status.st_mtime + GRACE_SECONDS < time(NULL) &&
            flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            remove_folder(found.gl_pathv[i], descriptor);
        else
            close(descriptor);
    }
    globfree(&found);
}

bool scratch_open(scratch_folder *out, kerf_error *err) {
    const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen == '/' ? chosen : "/tmp";
    remove_abandoned(parent);
    snprintf(out->path, sizeof out->path, "%s/%sXXXXXX", parent, PATTERN);
    if (!mkdtemp(out->path))
        return fail(err, KERF_IO_ERROR, "cannot make a folder in %s: %m", parent);
    if ((out->lock = open_folder(out->path)) < 0) {
        error_set(err, KERF_IO_ERROR, "cannot open %s: %m", out->path);
        rmdir(out->path);
        return false;
    }
    flock(out->lock, LOCK_EX);
    return true;
}

void scratch_close(scratch_folder *folder) {
    remove_folder(folder->path, folder->lock);
}

/* In English, since its messages are read. */
static char **make_environment(arena *memory, const char *folder) {
    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **list = arena_array(memory, count + 3, sizeof *list);
    if (!list || (folder && !(list[kept++] = arena_printf(memory, "TMPDIR=%s", folder))))
        return NULL;
    list[kept++] = "LC_ALL=C";
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "TMPDIR=", 7) != 0 && strncmp(environ[i], "LC_ALL=", 7) != 0)
            list[kept++] = environ[i];
    return list;
}

/* Returns an errno. */
static int start(const char *const *argv, const char *folder, int output, pid_t *pid) {
    arena memory = {0};
    char **environment = make_environment(&memory, folder);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int problem = ENOMEM;
    if (environment && posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) == 0 &&
        (!folder || posix_spawn_file_actions_addchdir_np(&actions, folder) == 0))
        problem = posix_spawn(pid, argv[0], &actions, NULL, (char *const *)argv, environment);
    posix_spawn_file_actions_destroy(&actions);
    arena_free(&memory);
    return problem;
}

bool subprocess_run(const char *const *argv, const char *folder, text *log, bool *succeeded,
                    kerf_error *err) {
    enum { MAX_LOG_BYTES = 1 << 20 };
    int ends[2], status = 0;
    pid_t pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(err, KERF_IO_ERROR, "cannot start %s: %m", argv[0]);
    int problem = start(argv, folder, ends[1], &pid);
    close(ends[1]);
    char chunk[4096];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(ends[0], chunk, sizeof chunk))) > 0;)
        if (log->length < MAX_LOG_BYTES)
            text_append(log, chunk, (size_t)got);
    close(ends[0]);
    if (problem)
        return fail(err, problem == ENOMEM ? KERF_NO_MEMORY : KERF_IO_ERROR, "cannot start %s: %s",
                    argv[0], strerror(problem));
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return fail(err, KERF_IO_ERROR, "cannot wait for %s: %m", argv[0]);
    if (WIFSIGNALED(status))
        return fail(err, KERF_IO_ERROR, "%s was ended: %s", argv[0], strsignal(WTERMSIG(status)));
    *succeeded = WEXITSTATUS(status) == 0;
    return true;
}
