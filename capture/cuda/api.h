/* The little of CUPTI and the CUDA driver that capture needs. Both are opened at run time. */
#pragma once

#include "capture/take.h"

typedef struct launch_attribute {
    int id;
    _Alignas(8) uint32_t value[16];
} launch_attribute;

/* CUlaunchConfig */
typedef struct launch_config {
    uint32_t grid[3], block[3], shared_bytes;
    void *stream;
    const launch_attribute *attributes;
    uint32_t attribute_count;
} launch_config;

typedef struct cuda_launch {
    void *function; /* a CUfunction, or from the runtime a CUkernel */
    const char *name;
    launch_config config;
    void **arguments, **extra;
    bool is_cooperative;
} cuda_launch;

// clang-format off
#define CUDA_FUNCTIONS(X) \
    X(cuCtxGetDevice, (int *)) \
    X(cuDeviceGetName, (char *, int, int)) \
    X(cuKernelGetFunction, (void **, void *)) \
    X(cuFuncGetModule, (void **, void *)) \
    X(cuFuncLoad, (void *)) \
    X(cuFuncGetParamInfo, (void *, size_t, size_t *, size_t *)) \
    X(cuModuleGetGlobal_v2, (uint64_t *, size_t *, void *, const char *)) \
    X(cuMemGetAddressRange_v2, (uint64_t *, size_t *, uint64_t)) \
    X(cuMemcpyDtoHAsync_v2, (void *, uint64_t, size_t, void *)) \
    X(cuStreamQuery, (void *)) \
    X(cuStreamSynchronize, (void *)) \
    X(cuStreamIsCapturing, (void *, int *)) \
    X(cuThreadExchangeStreamCaptureMode, (int *)) \
    X(cuEventCreate, (void **, unsigned)) \
    X(cuEventRecord, (void *, void *)) \
    X(cuEventQuery, (void *)) \
    X(cuEventElapsedTime, (float *, void *, void *)) \
    X(cuEventDestroy_v2, (void *))
// clang-format on

#define CUDA_POINTER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
extern struct cuda_functions { CUDA_FUNCTIONS(CUDA_POINTER) } driver;
enum { CUDA_NOT_READY = 600 };

/* ---- launches.c ---- */

/* Called around the driver's function, on the program's thread. */
void launch_begins(const cuda_launch *launch);
void launch_ends(int status);
void note_graph_capture(void);
/* A handle may now mean another kernel. */
void forget_functions(void);

/* ---- times.c ---- */

/* NULL on failure. */
void *time_start(void *stream);
/* With no `orders`, the time is dropped. */
void time_stop(void *start, void *stream, const launch_orders *orders);
/* Adds the times of the launches that have ended. */
void times_collect(void);

/* ---- modules.c ---- */

void module_keep(const char *code, size_t bytes);
/* Writes the take's "binary", and adds the variables of the function's module as regions. */
bool module_add_to_take(take *t, const char *kernel_name, void *function);

/* ---- snapshot.c ---- */

extern const device_memory CUDA_MEMORY;
/* `function` is a CUfunction. */
bool snapshot_launch(take *t, const cuda_launch *launch, void *function);
bool snapshot_wait(take *t);
