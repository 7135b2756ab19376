#include "tuner/backend/nvml.h"

#include "tuner/backend/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum { POWER_CAP = 0x4, HARDWARE_SLOWDOWN = 0x8, HEAT = 0x20 | 0x40, POWER_BRAKE = 0x80 };

static struct nvml_table {
    int (*start)(void);
    int (*find)(const char *uuid, void **device);
    int (*clock_events)(void *device, unsigned long long *reasons);
    int (*throttle_reasons)(void *device, unsigned long long *reasons); /* its older name */
    int (*processes)(void *device, unsigned *count, void *list);
    bool ready;
} nvml;

static void start_library(void) {
    static const driver_symbol symbols[] = {
        {"nvmlInit_v2", offsetof(struct nvml_table, start), false},
        {"nvmlDeviceGetHandleByUUID", offsetof(struct nvml_table, find), false},
        {"nvmlDeviceGetCurrentClocksEventReasons", offsetof(struct nvml_table, clock_events), true},
        {"nvmlDeviceGetCurrentClocksThrottleReasons", offsetof(struct nvml_table, throttle_reasons),
         true},
        {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(struct nvml_table, processes), true}};
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    kerf_error ignored;
    nvml.ready = library && driver_bind(library, symbols, COUNT_OF(symbols), &nvml, &ignored) &&
                 nvml.start() == 0;
    if (!nvml.clock_events)
        nvml.clock_events = nvml.throttle_reasons;
}

static void *find_device(const char *hex) {
    static const char *const kinds[] = {"GPU", "MIG"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        char uuid[48];
        void *device;
        snprintf(uuid, sizeof uuid, "%s-%.8s-%.4s-%.4s-%.4s-%.12s", kinds[i], hex, hex + 8,
                 hex + 12, hex + 16, hex + 20);
        if (nvml.find(uuid, &device) == 0)
            return device;
    }
    return NULL;
}

bool nvml_read_health(const device_info *device, gpu_health *out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!*device->uuid)
        return false;
    pthread_once(&once, start_library);
    void *handle = nvml.ready ? find_device(device->uuid) : NULL;
    if (!handle)
        return false;
    unsigned long long reasons = 0;
    *out = (gpu_health){0};
    if (nvml.clock_events && nvml.clock_events(handle, &reasons) == 0)
        out->throttled_by = reasons & HEAT                        ? "heat"
                            : reasons & (POWER_CAP | POWER_BRAKE) ? "its power limit"
                            : reasons & HARDWARE_SLOWDOWN         ? "a hardware slowdown"
                                                                  : NULL;
    if (nvml.processes) /* given no room, it fails and sets the count */
        nvml.processes(handle, &out->processes, NULL);
    return true;
}
