/* What a kerf_db keeps for its plans, since it is slow to make again: each device's context and,
 * where plans can share them, the programs loaded in it. Any thread may call these. */
#pragma once

#include "tuner/backend/backend.h"

#include <pthread.h>

typedef struct kept_devices {
    pthread_mutex_t lock;
    struct kept_device *first;
} kept_devices;

/* As context_open(). `kept` may be NULL. */
bool kept_open_context(kept_devices *kept, gpu_context *ctx, const device_info *device,
                       void *callers, kerf_error *err);
/* A module_loader's `load`, for a kept_devices. */
bool kept_load(void *kept, gpu_context *ctx, const binary *code, void **module, kerf_error *err);
/* Plans keep what they use. Returns whether anything was kept. */
bool kept_release(kept_devices *kept);
