/* Whichever CUDA context is current before a libkerf call, or none, is current after it, and the
 * caller's memory outlives the plan. */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <cuda.h>
#include <vector>

constexpr int SIDE = 256, PIXELS = SIDE * SIDE;
constexpr size_t BYTES = PIXELS * sizeof(float);

static kerf_error err;

static CUcontext current() {
    CUcontext context;
    require(cuCtxGetCurrent(&context) == CUDA_SUCCESS);
    return context;
}

static kerf_plan *make_plan() {
    CUcontext before = current();
    kerf_request request = {"gaussian", {SIDE, SIDE}};
    request.device = "cuda:0";
    kerf_plan *plan;
    require_ok(kerf_plan_create(nullptr, &request, &plan, &err));
    require(current() == before);
    return plan;
}

static void require_flat(const std::vector<float> &frame) {
    for (float pixel : frame)
        require(pixel > 0.999f && pixel < 1.001f);
}

static void run_from_host(kerf_plan *plan) {
    CUcontext before = current();
    std::vector<float> src(PIXELS, 1), dst(PIXELS);
    void *buffers[] = {src.data(), dst.data()};
    require_ok(kerf_plan_run_host(plan, buffers, 2, &err));
    require(current() == before);
    kerf_plan_destroy(plan);
    require(current() == before);
    require_flat(dst);
}

static void run_on_own_memory() {
    CUcontext before = current();
    std::vector<float> frame(PIXELS, 1);
    CUdeviceptr src, dst;
    CUstream stream;
    require(!cuMemAlloc(&src, BYTES) && !cuMemAlloc(&dst, BYTES) && !cuStreamCreate(&stream, 0));
    require(!cuMemcpyHtoD(src, frame.data(), BYTES) && !cuMemsetD8(dst, 0, BYTES));
    kerf_plan *plan = make_plan();
    void *buffers[] = {(void *)src, (void *)dst}, *overlapping[] = {(void *)src, (void *)(src + 16)};
    require(kerf_plan_run(plan, overlapping, 2, stream, &err) == KERF_BAD_INPUT);
    require_ok(kerf_plan_run(plan, buffers, 2, stream, &err));
    require(current() == before && !cuStreamSynchronize(stream));
    kerf_plan_destroy(plan);
    require(current() == before && !cuMemcpyDtoH(frame.data(), dst, BYTES));
    require_flat(frame);
}

static bool primary_is_active(CUdevice device) {
    unsigned flags;
    int active;
    require(!cuDevicePrimaryCtxGetState(device, &flags, &active));
    return active;
}

int main() {
    CUdevice device;
    CUcontext own, primary;
    require(!cuInit(0) && !cuDeviceGet(&device, 0));
    run_from_host(make_plan());
    require(!current() && !primary_is_active(device));

#if CUDA_VERSION >= 13000
    require(!cuCtxCreate(&own, nullptr, 0, device));
#else
    require(!cuCtxCreate(&own, 0, device));
#endif
    run_on_own_memory();
    require(!primary_is_active(device));

    kerf_plan *made_in_own = make_plan();
    require(!cuDevicePrimaryCtxRetain(&primary, device) && !cuCtxSetCurrent(primary));
    run_from_host(made_in_own);
    run_on_own_memory();
    require(primary_is_active(device));
}
