#include "tuner/compile/precompiled.h"

#include "base/clock.h"
#include "tuner/compile/cache.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_KEPT = 2 };

static bool is_allowed;
static precompiled kept[MOST_KEPT];
static size_t kept_count;

void precompiled_allow(void) {
    is_allowed = true;
}

/* The database may be on the same disk, and every worker makes its own. */
static bool find_roomy_folder(char folder[PATH_MAX]) {
    const double least_free_bytes = 16e9;
    struct statvfs disk;
    kerf_error ignored;
    return cache_folder(false, folder, &ignored) && statvfs(folder, &disk) == 0 &&
           (double)disk.f_bavail * (double)disk.f_frsize >= least_free_bytes;
}

precompiled *precompiled_find(uint64_t key) {
    char folder[PATH_MAX];
    for (precompiled *own = kept; own < kept + kept_count; own++)
        if (own->key == key)
            return own->has_failed ? NULL : own;
    if (!is_allowed || kept_count == MOST_KEPT || !find_roomy_folder(folder))
        return NULL;
    precompiled *own = &kept[kept_count++];
    own->key = key;
    snprintf(own->path, sizeof own->path, "%s%lx-%d-%zu" CACHE_SCRATCH, folder,
             (unsigned long)(1e9 * clock_now()), getpid(), kept_count);
    return own;
}

void precompiled_settle(precompiled *own, bool was_made) {
    int file = was_made ? open(own->path, O_RDONLY | O_CLOEXEC) : -1;
    unlink(own->path);
    snprintf(own->path, sizeof own->path, "/proc/self/fd/%d", file);
    own->is_made = file >= 0;
    own->has_failed = file < 0;
}
