/* The CUDA driver. */
#include "tuner/backend/cuda_driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct cuda_table cu;
static kerf_error start_error;

typedef struct cuda_state {
    int device;
    bool retained, can_hold;
    void *start_event, *stop_event;
    atomic_uint *gate; /* pinned: a held stream waits until it reaches `ticket` */
    void *gate_on_device;
    unsigned ticket;
} cuda_state;

/* The launch or load did not happen, and the context is as it was. */
static bool is_refusal(int status) {
    static const int refusals[] = {
        KCUDA_ERROR_INVALID_VALUE,           KCUDA_ERROR_INVALID_IMAGE,
        KCUDA_ERROR_NO_BINARY_FOR_GPU,       KCUDA_ERROR_INVALID_PTX,
        KCUDA_ERROR_JIT_COMPILER_NOT_FOUND,  KCUDA_ERROR_UNSUPPORTED_PTX_VERSION,
        KCUDA_ERROR_INVALID_HANDLE,          KCUDA_ERROR_NOT_FOUND,
        KCUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, KCUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
        KCUDA_ERROR_NOT_SUPPORTED,           KCUDA_ERROR_INVALID_CLUSTER_SIZE};
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (status == refusals[i])
            return true;
    return status >= KCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
           status <= KCUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
}

bool cuda_check(int status, const char *action, kerf_error *err) {
    if (status == 0)
        return true;
    const char *meaning = NULL;
    cu.cuGetErrorString(status, &meaning);
    if (status == KCUDA_ERROR_LAUNCH_TIMEOUT)
        meaning = WATCHDOG_MESSAGE;
    kerf_status code = is_refusal(status) ? KERF_LAUNCH_FAILED : KERF_DEVICE_LOST;
    return fail(err, status == KCUDA_ERROR_OUT_OF_MEMORY ? KERF_NO_MEMORY : code,
                "%s: %s (CUDA error %d)", action, meaning ? meaning : "failed", status);
}

bool cuda_fail_old_driver(const char *feature, kerf_error *err) {
    return fail(err, KERF_LAUNCH_FAILED, "the NVIDIA driver is too old for %s; update it", feature);
}

static void start_driver(void) {
#define REQUIRED(name, parameters) {#name, offsetof(struct cuda_table, name), false},
#define OPTIONAL(name, parameters) {#name, offsetof(struct cuda_table, name), true},
    static const driver_symbol symbols[] = {CUDA_FUNCTIONS(REQUIRED)
                                                CUDA_OPTIONAL_FUNCTIONS(OPTIONAL)};
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        error_set(&start_error, KERF_NO_DEVICE, "no NVIDIA driver is installed (%s)", dlerror());
    else if (!driver_bind(library, symbols, COUNT_OF(symbols), &cu, &start_error))
        error_prefix(&start_error, "the NVIDIA driver");
    else if (!cuda_check(cu.cuInit(0), "the NVIDIA driver did not start", &start_error))
        start_error.code = KERF_NO_DEVICE;
}

bool cuda_need_driver(kerf_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_driver);
    return start_error.code == KERF_OK || fail(err, KERF_NO_DEVICE, "%s", start_error.message);
}

static int attribute(int device, int which) {
    int number = 0;
    cu.cuDeviceGetAttribute(&number, which, device);
    return number;
}

static void name_driver(device_info *info) {
    char release[32] = "";
    FILE *file = fopen("/sys/module/nvidia/version", "re");
    if (file && fscanf(file, "%31s", release) != 1)
        *release = '\0';
    if (file)
        fclose(file);
    cu.cuDriverGetVersion(&info->driver_version);
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d%s%s", info->driver_version / 1000,
             info->driver_version % 1000 / 10, *release ? ", driver " : "", release);
}

static bool describe(int ordinal, device_info *info, kerf_error *err) {
    *info = (device_info){.model = {.backend = BACKEND_CUDA, .has_f64 = true}, .ordinal = ordinal};
    device_model *model = &info->model;
    int device;
    size_t memory;
    unsigned char uuid[16];
    const char *action = "reading a device's properties";
    if (!cuda_check(cu.cuDeviceGet(&device, ordinal), action, err) ||
        !cuda_check(cu.cuDeviceGetName(model->name, sizeof model->name, device), action, err) ||
        !cuda_check(cu.cuDeviceTotalMem_v2(&memory, device), action, err) ||
        !cuda_check(cu.cuDeviceGetUuid_v2(uuid, device), action, err))
        return false;
    snprintf(model->arch, sizeof model->arch, "sm_%d%d",
             attribute(device, KCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             attribute(device, KCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    model->compute_units = attribute(device, KCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    model->warp_size = attribute(device, KCU_DEVICE_ATTRIBUTE_WARP_SIZE);
    model->max_threads = attribute(device, KCU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    model->max_shared = attribute(device, KCU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    for (int axis = 0; axis < 3; axis++) {
        model->max_block[axis] = attribute(device, KCU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
        model->max_grid[axis] = attribute(device, KCU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    }
    info->memory_bytes = info->max_allocation = memory;
    info->cache_bytes = (uint64_t)attribute(device, KCU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    info->shares_host_memory = attribute(device, KCU_DEVICE_ATTRIBUTE_INTEGRATED);
    info->is_behind_mps = attribute(device, KCU_DEVICE_ATTRIBUTE_MPS_ENABLED);
    int mode = attribute(device, KCU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
    info->is_exclusive = mode == KCU_COMPUTEMODE_EXCLUSIVE_PROCESS && !info->is_behind_mps;
    driver_format_uuid(uuid, info->uuid);
    name_driver(info);
    return true;
}

static bool cuda_list(device_info *out, size_t *count, kerf_error *err) {
    int total;
    if (!cuda_need_driver(err) || !cuda_check(cu.cuDeviceGetCount(&total), "counting devices", err))
        return false;
    for (*count = 0; *count < (size_t)total && *count < MAX_DEVICES; ++*count)
        if (!describe((int)*count, &out[*count], err))
            return false;
    return total > 0 || fail(err, KERF_NO_DEVICE, "the NVIDIA driver sees no GPU");
}

static bool cuda_open(gpu_context *ctx, kerf_error *err) {
    int device, current_device = -1;
    if (!cuda_need_driver(err) ||
        !cuda_check(cu.cuDeviceGet(&device, ctx->device.ordinal), "finding it", err))
        return false;
    cuda_state *state = calloc(1, sizeof *state);
    if (!state)
        return fail_memory(err);
    void *current = NULL;
    if (cu.cuCtxGetCurrent(&current) == 0 && current)
        cu.cuCtxGetDevice(&current_device);
    state->device = device;
    state->retained = current_device != device;
    ctx->was_current = !state->retained;
    ctx->handle = current;
    ctx->state = state;
    int status = state->retained ? cu.cuDevicePrimaryCtxRetain(&ctx->handle, device) : 0;
    if (cuda_check(status, "creating a context", err))
        return true;
    free(state);
    /* An MPS server is not ready while it recovers from a client's fault. */
    if (status == KCUDA_ERROR_DEVICE_UNAVAILABLE || status == KCUDA_ERROR_MPS_SERVER_NOT_READY)
        error_set(err, KERF_NO_DEVICE, TAKEN_MESSAGE " (CUDA error %d)", status);
    return false;
}

static bool cuda_enter(gpu_context *ctx) {
    void *current = NULL;
    cu.cuCtxGetCurrent(&current);
    return current != ctx->handle && cu.cuCtxPushCurrent_v2(ctx->handle) == 0;
}

static void cuda_leave(gpu_context *ctx) {
    (void)ctx;
    void *popped;
    cu.cuCtxPopCurrent_v2(&popped);
}

static void cuda_close(gpu_context *ctx) {
    cuda_state *state = ctx->state;
    if (state->gate) {
        cu.cuEventDestroy_v2(state->start_event);
        cu.cuEventDestroy_v2(state->stop_event);
        cu.cuMemFreeHost(state->gate);
    }
    if (state->retained)
        cu.cuDevicePrimaryCtxRelease_v2(state->device);
    free(state);
}

static bool cuda_load(gpu_context *ctx, const binary *code, void **module, kerf_error *err) {
    int status = cu.cuModuleLoadData(module, code->code.data);
    if (status == KCUDA_ERROR_NO_BINARY_FOR_GPU && code->portable.length)
        status = cu.cuModuleLoadData(module, code->portable.data);
    if (status == KCUDA_ERROR_NO_BINARY_FOR_GPU)
        return fail(
            err, KERF_LAUNCH_FAILED,
            "the kernels were compiled for another architecture than %s's, %s; see the space's options",
            ctx->device.model.name, ctx->device.model.arch);
    return cuda_check(status, "loading the kernels", err);
}

static void cuda_unload(void *module) {
    cu.cuModuleUnload(module);
}

static int function_attribute(void *function, int which) {
    int number = -1;
    cu.cuFuncGetAttribute(&number, which, function);
    return number;
}

static bool cuda_find_kernel(gpu_context *ctx, void *module, const char *name,
                             uint64_t shared_bytes, kernel *out, kerf_error *err) {
    void *function;
    if (!cuda_check(cu.cuModuleGetFunction(&function, module, name), name, err))
        return false;
    *out = (kernel){
        .handle = function,
        .max_threads = function_attribute(function, KCU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .registers = function_attribute(function, KCU_FUNC_ATTRIBUTE_NUM_REGS),
        .shared_bytes = function_attribute(function, KCU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        .spill_bytes = function_attribute(function, KCU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
    const int64_t without_opt_in = 48 * 1024, total = out->shared_bytes + (int64_t)shared_bytes;
    return total <= without_opt_in || total > ctx->device.model.max_shared ||
           cuda_check(cu.cuFuncSetAttribute(function,
                                            KCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                            (int)shared_bytes),
                      "raising the shared memory limit", err);
}

static bool cuda_find_symbol(void *module, const char *name, void **memory, size_t *bytes) {
    return cu.cuModuleGetGlobal_v2(memory, bytes, module, name) == 0;
}

static bool cuda_allocate(gpu_context *ctx, size_t bytes, void **memory, kerf_error *err) {
    (void)ctx;
    return cuda_check(cu.cuMemAlloc_v2(memory, bytes), "allocating device memory", err);
}

static void cuda_release(void *memory) {
    cu.cuMemFree_v2(memory);
}

static bool cuda_view(void *memory, size_t offset, size_t bytes, void **out, kerf_error *err) {
    (void)bytes, (void)err;
    *out = (char *)memory + offset;
    return true;
}

static bool cuda_allocate_host(gpu_context *ctx, size_t bytes, host_memory *out, kerf_error *err) {
    (void)ctx;
    return cuda_check(cu.cuMemAllocHost_v2(&out->data, bytes), "allocating pinned memory", err);
}

static void cuda_release_host(gpu_context *ctx, host_memory memory) {
    (void)ctx;
    cu.cuMemFreeHost(memory.data);
}

static bool cuda_create_queue(gpu_context *ctx, void **queue, kerf_error *err) {
    (void)ctx;
    return cuda_check(cu.cuStreamCreate(queue, KCU_STREAM_NON_BLOCKING), "creating a stream", err);
}

static void cuda_destroy_queue(void *queue) {
    cu.cuStreamDestroy_v2(queue);
}

static bool launch_with_attributes(void *queue, void *function, const launch *how,
                                   kerf_error *err) {
    enum { PORTABLE_CLUSTER = 8 };
    if (!cu.cuLaunchKernelEx)
        return cuda_fail_old_driver("clusters and cooperative launches", err);
    cuda_launch_attribute attributes[2], cluster = {.id = KCU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cuda_launch_config config = {
        .shared_bytes = (unsigned)how->shared_bytes, .stream = queue, .attributes = attributes};
    for (int axis = 0; axis < 3; axis++) {
        config.grid[axis] = (unsigned)how->grid[axis];
        config.block[axis] = (unsigned)how->block[axis];
        cluster.value[axis] = (unsigned)how->cluster[axis];
    }
    if (how->cluster[0])
        attributes[config.attribute_count++] = cluster;
    if (how->cooperative)
        attributes[config.attribute_count++] =
            (cuda_launch_attribute){.id = KCU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {1}};
    if (how->cluster[0] * how->cluster[1] * how->cluster[2] > PORTABLE_CLUSTER)
        cu.cuFuncSetAttribute(function, KCU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return cuda_check(cu.cuLaunchKernelEx(&config, function, how->args, NULL), "launching", err);
}

static bool cuda_launch(gpu_context *ctx, void *queue, void *function, const launch *how,
                        kerf_error *err) {
    (void)ctx;
    if (how->cluster[0] || how->cooperative)
        return launch_with_attributes(queue, function, how, err);
    const uint64_t *grid = how->grid, *block = how->block;
    return cuda_check(cu.cuLaunchKernel(function, (unsigned)grid[0], (unsigned)grid[1],
                                        (unsigned)grid[2], (unsigned)block[0], (unsigned)block[1],
                                        (unsigned)block[2], (unsigned)how->shared_bytes, queue,
                                        how->args, NULL),
                      "launching", err);
}

static bool cuda_fill(gpu_context *ctx, void *queue, void *memory, uint32_t pattern,
                      size_t pattern_bytes, size_t bytes, kerf_error *err) {
    (void)ctx;
    return cuda_check(pattern_bytes == 4 ? cu.cuMemsetD32Async(memory, pattern, bytes / 4, queue)
                      : pattern_bytes == 2
                          ? cu.cuMemsetD16Async(memory, (uint16_t)pattern, bytes / 2, queue)
                          : cu.cuMemsetD8Async(memory, (uint8_t)pattern, bytes, queue),
                      "filling", err);
}

static bool cuda_copy(gpu_context *ctx, void *queue, void *to, void *from, size_t bytes,
                      kerf_error *err) {
    (void)ctx;
    return cuda_check(cu.cuMemcpyDtoDAsync_v2(to, from, bytes, queue), "copying", err);
}

static bool cuda_upload(void *queue, void *to, const void *from, size_t bytes, kerf_error *err) {
    return cuda_check(cu.cuMemcpyHtoDAsync_v2(to, from, bytes, queue), "uploading", err);
}

static bool cuda_download(void *queue, void *to, void *from, size_t offset, size_t bytes,
                          kerf_error *err) {
    return cuda_check(cu.cuMemcpyDtoHAsync_v2(to, (char *)from + offset, bytes, queue), "running",
                      err);
}

static bool cuda_move_rows(void *queue, const padded_rows *rows, bool to_device, kerf_error *err) {
    cuda_copy_side host = {
        .type = KCU_MEMORYTYPE_HOST, .host = rows->host, .pitch_bytes = rows->pitch};
    cuda_copy_side device = {.type = KCU_MEMORYTYPE_DEVICE,
                             .device = rows->device,
                             .y = rows->first,
                             .pitch_bytes = rows->pitch};
    cuda_copy_2d copy = {to_device ? host : device, to_device ? device : host, rows->bytes,
                         rows->count};
    return cu.cuMemcpy2DAsync_v2
               ? cuda_check(cu.cuMemcpy2DAsync_v2(&copy, queue), "copying rows", err)
               : cuda_fail_old_driver("rows with a pitch", err);
}

static bool cuda_finish(void *queue, kerf_error *err) {
    return cuda_check(cu.cuStreamSynchronize(queue), "running", err);
}

static bool cuda_drain(gpu_context *ctx, kerf_error *err) {
    (void)ctx;
    return cu.cuCtxSynchronize ? cuda_check(cu.cuCtxSynchronize(), "running", err)
                               : cuda_fail_old_driver("waiting on a context", err);
}

/* A debugger or profiler makes each launch wait for the last, which a held stream never starts. */
static bool launches_block(void) {
    static const char *const signs[] = {"CUDA_LAUNCH_BLOCKING=1", "CUDA_INJECTION", "NV_SANITIZER_",
                                        "NV_NSIGHT_", "NV_COMPUTE_PROFILER_"};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (strncmp(*variable, signs[i], strlen(signs[i])) == 0)
                return true;
    return false;
}

static bool create_timer(cuda_state *state, kerf_error *err) {
    const char *action = "creating a timer";
    void *gate;
    if (!cuda_check(cu.cuEventCreate(&state->start_event, 0), action, err) ||
        !cuda_check(cu.cuEventCreate(&state->stop_event, 0), action, err) ||
        !cuda_check(cu.cuMemAllocHost_v2(&gate, sizeof *state->gate), action, err))
        return false;
    state->gate = gate;
    *state->gate = 0;
    state->can_hold = cu.cuStreamWaitValue32_v2 && !launches_block();
    return cuda_check(cu.cuMemHostGetDevicePointer_v2(&state->gate_on_device, gate, 0), action,
                      err);
}

static bool cuda_start_timer(gpu_context *ctx, void *queue, bool hold, kerf_error *err) {
    cuda_state *state = ctx->state;
    if (!state->gate && !create_timer(state, err))
        return false;
    /* Where the driver cannot hold a stream, times include the host's delay in queueing. */
    if (hold && state->can_hold)
        cu.cuStreamWaitValue32_v2(queue, state->gate_on_device, ++state->ticket,
                                  KCU_STREAM_WAIT_VALUE_GEQ);
    if (cuda_check(cu.cuEventRecord(state->start_event, queue), "timing", err))
        return true;
    *state->gate = state->ticket;
    return false;
}

static bool cuda_stop_timer(gpu_context *ctx, void *queue, double *ms, kerf_error *err) {
    cuda_state *state = ctx->state;
    int recorded = cu.cuEventRecord(state->stop_event, queue);
    *state->gate = state->ticket;
    float elapsed = 0;
    bool ok = cuda_check(recorded, "timing", err) && cuda_finish(queue, err) &&
              cuda_check(cu.cuEventElapsedTime(&elapsed, state->start_event, state->stop_event),
                         "timing", err);
    *ms = elapsed;
    return ok;
}

const backend CUDA_BACKEND = {
    .traits = &BACKEND_TRAITS[BACKEND_CUDA],
    .list = cuda_list,
    .open = cuda_open,
    .close = cuda_close,
    .enter = cuda_enter,
    .leave = cuda_leave,
    .load = cuda_load,
    .unload = cuda_unload,
    .find_kernel = cuda_find_kernel,
    .find_symbol = cuda_find_symbol,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .view = cuda_view,
    .allocate_host = cuda_allocate_host,
    .release_host = cuda_release_host,
    .create_image = cuda_create_image,
    .release_image = cuda_release_image,
    .encode_tensor_map = cuda_encode_tensor_map,
    .create_queue = cuda_create_queue,
    .destroy_queue = cuda_destroy_queue,
    .launch = cuda_launch,
    .fill = cuda_fill,
    .copy = cuda_copy,
    .copy_image = cuda_copy_image,
    .upload = cuda_upload,
    .download = cuda_download,
    .move_rows = cuda_move_rows,
    .finish = cuda_finish,
    .drain = cuda_drain,
    .start_timer = cuda_start_timer,
    .stop_timer = cuda_stop_timer,
};
