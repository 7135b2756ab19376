/* Turns on a GPU, so that two kerf processes do not time over each other. The lock is a file in
 * /tmp, named after the device; where that cannot be opened, there is no lock. */
#pragma once

#include "tuner/executor/child.h"

typedef struct device_lock {
    int queue, turn, context; /* descriptors, or -1 */
    bool contended;           /* another process has made us wait */
} device_lock;

#define NO_DEVICE_LOCK ((device_lock){.queue = -1, .turn = -1, .context = -1})

device_lock device_lock_open(const device_info *device);
void device_lock_close(device_lock *lock);
/* False if it was cancelled first. */
bool device_lock_take(device_lock *lock, cancel_check cancel);
void device_lock_release(device_lock *lock);

/* Some devices allow one context at a time. A process that was refused one asks for it until it has
 * got it, and the one that has it gives way. */
bool device_lock_ask_for_context(device_lock *lock, cancel_check cancel);
void device_lock_stop_asking(device_lock *lock);
bool device_lock_is_context_wanted(device_lock *lock);
