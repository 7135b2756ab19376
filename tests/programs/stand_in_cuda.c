/* Stands in for libcuda.so.1, to give the errors and modes of other machines. Kernels run nothing,
 * and the host's memory is the device's. tests/stand_ins.py adds the functions that only succeed.
 */
#include "tuner/backend/cuda_api.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define DECLARE(name, parameters) int name parameters; // NOLINT(bugprone-macro-parentheses)
CUDA_FUNCTIONS(DECLARE)

static int quirk(const char *name, int otherwise) {
    const char *typed = getenv(name);
    return typed ? (int)strtol(typed, NULL, 10) : otherwise;
}

int cuDriverGetVersion(int *version) {
    *version = quirk("QUIRK_DRIVER", 13000);
    return 0;
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int room, int device) {
    snprintf(name, (size_t)room, "Stand-in %d", device);
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device) {
    memset(uuid, device + quirk("QUIRK_UUID", 0), 16);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    (void)device;
    *bytes = 1 << 26;
    return 0;
}

int cuDeviceGetAttribute(int *number, int which, int device) {
    (void)device;
    int exclusive = getenv("QUIRK_ONE_CONTEXT") ? KCU_COMPUTEMODE_EXCLUSIVE_PROCESS : 0;
    const int answers[][2] = {{KCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
                              {KCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
                              {KCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 2},
                              {KCU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
                              {KCU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
                              {KCU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
                              {KCU_DEVICE_ATTRIBUTE_COMPUTE_MODE, exclusive},
                              {KCU_DEVICE_ATTRIBUTE_MPS_ENABLED, quirk("QUIRK_MPS", 0)}};
    *number = 49152;
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        *number = answers[i][0] == which ? answers[i][1] : *number;
    return 0;
}

/* QUIRK_ONE_CONTEXT names a file, which the process that has the context keeps locked. */
int cuDevicePrimaryCtxRetain(void **context, int device) {
    static int own;
    const char *path = getenv("QUIRK_ONE_CONTEXT");
    own = device;
    *context = &own;
    return path && flock(open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600), LOCK_EX | LOCK_NB) != 0
               ? KCUDA_ERROR_DEVICE_UNAVAILABLE
               : 0;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    (void)module;
    *function = strdup(name);
    return 0;
}

/* The kernel named QUIRK_KERNEL gives QUIRK_STATUS. */
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   void *stream, void **args, void **extra) {
    (void)grid_x, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y, (void)block_z;
    (void)shared, (void)stream, (void)args, (void)extra;
    const char *name = getenv("QUIRK_KERNEL");
    return name && strcmp(name, function) == 0 ? quirk("QUIRK_STATUS", 0) : 0;
}

int cuMemAlloc_v2(void **memory, size_t bytes) {
    return (*memory = calloc(bytes, 1)) ? 0 : KCUDA_ERROR_OUT_OF_MEMORY;
}

int cuMemAllocHost_v2(void **memory, size_t bytes) {
    return cuMemAlloc_v2(memory, bytes);
}

int cuMemFree_v2(void *memory) {
    free(memory);
    return 0;
}
