/* What a binding must ask of CUDA about its caller's arrays, without linking to the driver. */
#include "base/call.h"
#include "tuner/backend/cuda_driver.h"
#include "tuner/backend/devices.h"

static bool find_device(const void *memory, const device_info **out, kerf_error *err) {
    const device_info *list;
    size_t count;
    int ordinal = -1;
    if (!devices_list(BACKEND_CUDA, &list, &count, err))
        return false;
    if (!cu.cuPointerGetAttribute)
        return cuda_fail_old_driver("finding a pointer's device", err);
    cu.cuPointerGetAttribute(&ordinal, KCU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, memory);
    if (ordinal < 0 || (size_t)ordinal >= count)
        return fail_input(err, "%p is not an address on a CUDA device", memory);
    *out = &list[ordinal];
    return true;
}

kerf_status kerf_cuda_find_device(const void *memory, int *ordinal, kerf_error *err) {
    kerf_error own;
    const device_info *device = NULL;
    bool ok = (ordinal || fail_input(&own, "`ordinal` is NULL")) &&
              find_device(memory, &device, &own) && device;
    if (ok)
        *ordinal = device->ordinal;
    return call_status(ok, &own, err);
}

static bool read_memory(void *host, const void *memory, size_t bytes, kerf_error *err) {
    const device_info *device = NULL;
    gpu_context ctx;
    if (!find_device(memory, &device, err) || !context_open(&ctx, device, NULL, err))
        return false;
    const backend *gpu = ctx.backend;
    bool entered = gpu->enter(&ctx);
    bool ok = gpu->drain(&ctx, err) && gpu->download(NULL, host, (void *)memory, 0, bytes, err) &&
              gpu->finish(NULL, err);
    if (entered)
        gpu->leave(&ctx);
    context_close(&ctx);
    return ok;
}

kerf_status kerf_cuda_read(void *host, const void *memory, size_t bytes, kerf_error *err) {
    kerf_error own;
    bool ok =
        (host || fail_input(&own, "`host` is NULL")) && read_memory(host, memory, bytes, &own);
    return call_status(ok, &own, err);
}

void *kerf_cuda_context(void) {
    kerf_error ignored;
    void *current = NULL;
    if (cuda_need_driver(&ignored))
        cu.cuCtxGetCurrent(&current);
    return current;
}

int kerf_cuda_is_capturing(void *stream) {
    kerf_error ignored;
    int status = KCU_STREAM_CAPTURE_STATUS_NONE;
    if (cuda_need_driver(&ignored) && cu.cuStreamIsCapturing)
        cu.cuStreamIsCapturing(stream, &status);
    return status != KCU_STREAM_CAPTURE_STATUS_NONE;
}
