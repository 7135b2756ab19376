#include "tuner/compile/surroundings.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 8, MOST_PROCESSES = 4 };

typedef struct needs {
    size_t file_bytes, memory_bytes;
    int descriptors, processes;
} needs;

/* The least that a small kernel takes, and more than an ordinary one does. */
static const needs LEAST = {1 << 20, 64 << 20, 6, 1};
static const needs AMPLE = {8 << 20, 512 << 20, MOST_DESCRIPTORS, MOST_PROCESSES};

static const struct {
    const char *words;
    kerf_status code;
} SIGNS[] = {{"No space left on device", KERF_IO_ERROR},
             {"Disk quota exceeded", KERF_IO_ERROR},
             {"File too large", KERF_IO_ERROR},
             {"File size limit exceeded", KERF_IO_ERROR},
             {"Read-only file system", KERF_IO_ERROR},
             {"Too many open files", KERF_IO_ERROR},
             {"Resource temporarily unavailable", KERF_IO_ERROR},
             {"Cannot fork", KERF_IO_ERROR},
             {"error while loading shared libraries", KERF_IO_ERROR},
             {"Cannot allocate memory", KERF_NO_MEMORY},
             {"out of memory", KERF_NO_MEMORY},
             {"memory exhausted", KERF_NO_MEMORY},
             {"Memory allocation failure", KERF_NO_MEMORY},
             {"std::bad_alloc'", KERF_NO_MEMORY},
             {"due to signal 9", KERF_NO_MEMORY},
             {"Killed signal", KERF_NO_MEMORY}};

/* A log also repeats the user's own words: lines of code, and the text of assertions. */
static bool is_quoted(const char *line, const char *at) {
    size_t length = (size_t)(at - line), quotes = 0;
    for (size_t i = 0; i < length; i++)
        quotes += line[i] == '"';
    return quotes % 2 || memchr(line, '#', length) || memmem(line, length, "assert", 6);
}

bool surroundings_in_log(const char *log, kerf_error *err) {
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++) {
        const char *at = strcasestr(log, SIGNS[i].words), *line = at;
        while (line && line > log && line[-1] != '\n')
            line--;
        if (!at || is_quoted(line, at))
            continue;
        error_set(err, SIGNS[i].code, "the compiler could not do its work: %.*s",
                  (int)strcspn(line, "\n"), line);
        return true;
    }
    return false;
}

static bool has_descriptors(int wanted, kerf_error *err) {
    int opened[MOST_DESCRIPTORS], count = 0;
    while (count < wanted && (opened[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool ok =
        count == wanted || fail(err, KERF_IO_ERROR, "out of file descriptors (ulimit -n): %m");
    while (count)
        close(opened[--count]);
    return ok;
}

static rlim_t limit_on(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static bool allows_files_of(size_t bytes, kerf_error *err) {
    rlim_t limit = limit_on(RLIMIT_FSIZE);
    return limit >= bytes ||
           fail(err, KERF_IO_ERROR,
                "the limit on file size, %s (ulimit -f), is too low for the compiler",
                bytes_text((double)limit).string);
}

/* `must_write`: otherwise a folder that is not ours to write in is one that no driver uses. */
static bool has_room(const char *folder, size_t bytes, bool must_write, kerf_error *err) {
    if (!folder || !*folder)
        return true;
    int file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    int problem = file < 0 ? errno : posix_fallocate(file, 0, (off_t)bytes);
    if (file >= 0)
        close(file);
    bool is_cause = problem == ENOSPC || problem == EDQUOT ||
                    (must_write && (problem == EROFS || problem == EACCES));
    return !is_cause || fail(err, KERF_IO_ERROR, "the compiler cannot write its files in %s: %s",
                             folder, strerror(problem));
}

static bool has_disk(size_t bytes, bool suspects_driver, kerf_error *err) {
    const char *temporary = getenv("TMPDIR"), *pocl = getenv("POCL_CACHE_DIR");
    char usual[PATH_MAX];
    bool uses_usual = !pocl && file_xdg_path("XDG_CACHE_HOME", ".cache", "", usual);
    return has_room(temporary ? temporary : "/tmp", bytes, false, err) &&
           has_room(pocl, bytes, suspects_driver, err) &&
           has_room(uses_usual ? usual : NULL, bytes, false, err) &&
           has_room(getenv("CUDA_CACHE_PATH"), bytes, false, err);
}

static bool has_memory(size_t bytes, kerf_error *err) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return fail(err, KERF_NO_MEMORY, "out of memory on the host (ulimit -v or -d): %m");
    munmap(memory, bytes);
    return true;
}

static void *wait_for(void *mutex) {
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

/* Threads count against the same limits as processes do. */
static bool has_processes(int wanted, kerf_error *err) {
    pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
    pthread_t threads[MOST_PROCESSES];
    int count = 0;
    pthread_mutex_lock(&held);
    while (count < wanted && pthread_create(&threads[count], NULL, wait_for, &held) == 0)
        count++;
    pthread_mutex_unlock(&held);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return count == wanted ||
           fail(err, KERF_IO_ERROR, "at the limit on processes and threads (ulimit -u)");
}

static bool has_all(const needs *of, kerf_error *err) {
    return has_descriptors(of->descriptors, err) && allows_files_of(of->file_bytes, err) &&
           has_disk(of->file_bytes, of == &AMPLE, err) && has_memory(of->memory_bytes, err) &&
           has_processes(of->processes, err);
}

bool surroundings_are_short(kerf_error *why) {
    return !has_all(&LEAST, why);
}

bool surroundings_take_blame(kerf_error *err) {
    kerf_error why;
    bool may_be_misread = err->code == KERF_COMPILE_FAILED || err->code == KERF_LAUNCH_FAILED;
    if (!may_be_misread || !surroundings_are_short(&why))
        return false;
    error_prefix(err, "%s", why.message);
    err->code = why.code;
    return true;
}

bool surroundings_explain(kerf_error *err) {
    kerf_error cause;
    if (has_all(&AMPLE, &cause))
        return false;
    error_append(&cause, " (%.*s)", (int)strcspn(err->message, "\n"), err->message);
    *err = cause;
    return true;
}

void surroundings_measure(pid_t pid, footprint *held) {
    if (limit_on(RLIMIT_AS) == RLIM_INFINITY && limit_on(RLIMIT_DATA) == RLIM_INFINITY)
        return;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/statm", (int)pid);
    text line = {0};
    kerf_error ignored;
    (void)file_read(path, 256, &line, &ignored);
    enum { ALL_FIELD = 0, DATA_FIELD = 5 };
    size_t bytes[DATA_FIELD + 1];
    char *at = (char *)text_string(&line);
    for (size_t i = 0; i < COUNT_OF(bytes); i++)
        bytes[i] = strtoul(at, &at, 10) * (size_t)sysconf(_SC_PAGESIZE);
    text_free(&line);
    if (bytes[ALL_FIELD])
        *held = (footprint){.address_bytes = bytes[ALL_FIELD], .data_bytes = bytes[DATA_FIELD]};
}

static bool is_near_limit(size_t bytes, int resource, const char *command, kerf_error *err) {
    rlim_t limit = limit_on(resource);
    if (bytes + AMPLE.memory_bytes <= limit)
        return false;
    error_prefix(err, "the limit on memory, %s (%s), may be too low",
                 bytes_text((double)limit).string, command);
    err->code = KERF_NO_MEMORY;
    return true;
}

bool surroundings_explain_size(footprint held, kerf_error *err) {
    return is_near_limit(held.address_bytes, RLIMIT_AS, "ulimit -v", err) ||
           is_near_limit(held.data_bytes, RLIMIT_DATA, "ulimit -d", err);
}
