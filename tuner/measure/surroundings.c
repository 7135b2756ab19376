#include "tuner/measure/surroundings.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* About what a driver takes to compile one small kernel. */
enum { NEEDED_DESCRIPTORS = 6, NEEDED_MEMORY = 64 << 20, NEEDED_DISK = 1 << 20 };

static bool has_descriptors(kerf_error *why) {
    int held[NEEDED_DESCRIPTORS], count = 0;
    while (count < NEEDED_DESCRIPTORS && (held[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    bool enough =
        count == NEEDED_DESCRIPTORS || fail(why, KERF_IO_ERROR, "out of file descriptors (%m)");
    while (count > 0)
        close(held[--count]);
    return enough;
}

static bool has_memory(kerf_error *why) {
    void *block =
        mmap(NULL, NEEDED_MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return fail(why, KERF_NO_MEMORY, "out of memory on the host (%m)");
    munmap(block, NEEDED_MEMORY);
    return true;
}

static void *do_nothing(void *unused) {
    return unused;
}

static bool has_processes(kerf_error *why) {
    pthread_t thread;
    int status = pthread_create(&thread, NULL, do_nothing, NULL);
    if (status != 0)
        return fail(why, KERF_IO_ERROR, "at the limit on processes and threads (%s)",
                    strerror(status));
    pthread_join(thread, NULL);
    return true;
}

/* A folder that is missing or read-only is no shortage: it is not in use. */
static bool has_room_in(const char *folder, kerf_error *why) {
    if (!folder || !*folder)
        return true;
    int file = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    int status = file < 0 ? errno : posix_fallocate(file, 0, NEEDED_DISK);
    if (file >= 0)
        close(file);
    return (status != ENOSPC && status != EDQUOT) ||
           fail(why, KERF_IO_ERROR, "no room on the disk under %s (%s)", folder, strerror(status));
}

static bool has_disk(kerf_error *why) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < NEEDED_DISK)
        return fail(why, KERF_IO_ERROR, "files are limited to %llu bytes",
                    (unsigned long long)limit.rlim_cur);
    char user_cache[PATH_MAX] = "";
    const char *pocl = getenv("POCL_CACHE_DIR"), *temporary = getenv("TMPDIR");
    if (!pocl)
        file_xdg_path("XDG_CACHE_HOME", ".cache", "", user_cache);
    return has_room_in(pocl ? pocl : user_cache, why) &&
           has_room_in(temporary ? temporary : "/tmp", why);
}

bool surroundings_are_short(kerf_error *why) {
    return !(has_descriptors(why) && has_memory(why) && has_processes(why) && has_disk(why));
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
