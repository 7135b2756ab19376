/* Blurs a point of light twice: in an application's own CUDA buffers and stream, and then from host
 * memory to host memory through the tuned stream pipeline.
 *     nvcc plan_cuda.cu $(pkg-config --cflags --libs kerf) -o plan_cuda */
#include <kerf.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr int WIDTH = 640, HEIGHT = 480, PIXELS = WIDTH * HEIGHT, CENTRE = PIXELS / 2 + WIDTH / 2;

static kerf_error err;

static void check(kerf_status status) {
    if (status != KERF_OK) {
        fprintf(stderr, "kerf: %s\n", err.message);
        exit(1);
    }
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

/* An application keeps its plan, and runs it for every frame. */
static kerf_plan *make_plan(kerf_objective objective) {
    kerf_setting settings[] = {{"RADIUS", 4, nullptr}, {"sigma", 1.5, nullptr}};
    kerf_request request = {};
    request.space = "gaussian";
    request.size[0] = WIDTH;
    request.size[1] = HEIGHT;
    request.settings = settings;
    request.setting_count = 2;
    request.device = "cuda:0";
    request.objective = objective;
    kerf_plan *plan;
    check(kerf_plan_create(nullptr, &request, &plan, &err));
    puts(kerf_answer_reason(kerf_plan_answer(plan)));
    return plan;
}

static float blur_on_device() {
    float *src, *dst, centre = 1;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&src, PIXELS * sizeof(float)));
    check(cudaMalloc(&dst, PIXELS * sizeof(float)));
    check(cudaMemsetAsync(src, 0, PIXELS * sizeof(float), stream));
    check(cudaMemcpyAsync(src + CENTRE, &centre, sizeof centre, cudaMemcpyHostToDevice, stream));

    kerf_plan *plan = make_plan(KERF_KERNEL_TIME);
    void *buffers[] = {src, dst};
    check(kerf_plan_run(plan, buffers, 2, stream, &err));

    check(cudaMemcpyAsync(&centre, dst + CENTRE, sizeof centre, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    kerf_plan_destroy(plan);
    check(cudaFree(src));
    check(cudaFree(dst));
    check(cudaStreamDestroy(stream));
    return centre;
}

static float blur_from_host() {
    kerf_plan *plan = make_plan(KERF_END_TO_END);
    void *pinned[2];
    check(kerf_plan_host_buffer(plan, 0, &pinned[0], &err));
    check(kerf_plan_host_buffer(plan, 1, &pinned[1], &err));
    memset(pinned[0], 0, kerf_plan_buffer_bytes(plan, 0));
    static_cast<float *>(pinned[0])[CENTRE] = 1;
    check(kerf_plan_run_host(plan, pinned, 2, &err));
    float centre = static_cast<float *>(pinned[1])[CENTRE];
    kerf_plan_destroy(plan);
    return centre;
}

int main() {
    printf("centre %.5f\n", blur_on_device());
    printf("centre %.5f\n", blur_from_host());
}
