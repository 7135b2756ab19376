#include "tuner/executor/device_lock.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Another user's file in /tmp opens only without O_CREAT. flock() needs no write access. */
static int open_shared(const char *name, const char *purpose) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    char path[128];
    snprintf(path, sizeof path, "/tmp/kerf-%s.%s", name, purpose);
    int descriptor = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (descriptor < 0)
        return open(path, flags);
    fchmod(descriptor, 0444); /* whatever the umask */
    return descriptor;
}

device_lock device_lock_open(const device_info *device) {
    if (device->model.is_cpu)
        return NO_DEVICE_LOCK;
    short_text by_place = hash_text(hash_string((uint64_t)device->ordinal, device->model.name));
    const char *name = *device->uuid ? device->uuid : by_place.string;
    return (device_lock){.queue = open_shared(name, "queue"),
                         .turn = open_shared(name, "turn"),
                         .context = open_shared(name, "context")};
}

void device_lock_close(device_lock *lock) {
    const int descriptors[] = {lock->queue, lock->turn, lock->context};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
}

static bool try_to_take(int descriptor) {
    return descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static bool take(device_lock *lock, int descriptor, cancel_check cancel) {
    while (!try_to_take(descriptor)) {
        lock->contended = true;
        if (cancel_is_due(cancel))
            return false;
        usleep(500);
    }
    return true;
}

static void release(int descriptor) {
    if (descriptor >= 0)
        flock(descriptor, LOCK_UN);
}

/* Whoever waits for the turn holds the queue, so the one who just had it cannot take it again. */
bool device_lock_take(device_lock *lock, cancel_check cancel) {
    bool taken = take(lock, lock->queue, cancel) && take(lock, lock->turn, cancel);
    release(lock->queue);
    return taken;
}

void device_lock_release(device_lock *lock) {
    release(lock->turn);
}

bool device_lock_ask_for_context(device_lock *lock, cancel_check cancel) {
    return take(lock, lock->context, cancel);
}

void device_lock_stop_asking(device_lock *lock) {
    release(lock->context);
}

bool device_lock_is_context_wanted(device_lock *lock) {
    bool is_free = try_to_take(lock->context);
    release(lock->context);
    return !is_free;
}
