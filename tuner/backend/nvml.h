/* What NVIDIA's management library knows about a GPU's state. It only reads. */
#pragma once

#include "tuner/backend/backend.h"

typedef struct gpu_health {
    const char *throttled_by; /* "heat", "its power limit", or NULL */
    unsigned processes;       /* that have a compute context on it */
} gpu_health;

/* False where NVML is missing or does not know the device. */
bool nvml_read_health(const device_info *device, gpu_health *out);
