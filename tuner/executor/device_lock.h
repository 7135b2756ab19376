/* Turns on a GPU, so that two kerf processes do not time over each other. The lock is a file in
 * /tmp, named after the device; where that cannot be opened, there is no lock. */
#pragma once

#include "tuner/executor/child.h"

typedef struct device_lock {
    int queue, turn; /* descriptors, or -1 */
    bool contended;  /* another process has made us wait */
} device_lock;

device_lock device_lock_open(const device_info *device);
void device_lock_close(device_lock *lock);
/* False if it was cancelled first. */
bool device_lock_take(device_lock *lock, cancel_check cancel);
void device_lock_release(device_lock *lock);
