/* Run in the repository's root. Times making a plan whose kernels are cached, and the host's cost
 * of a plan's launch beside cuLaunchKernel() of the same kernel. */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <algorithm>
#include <chrono>
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#define WHOLE_TILES 1
#define BLOCK 64
#include "tests/cases/ragged.cl"

static const kerf_request BUILT_INS[] = {{"gaussian", {1920, 1080}},
                                         {"bilateral", {1920, 1080}},
                                         {"sum_squares", {1 << 20}},
                                         {"broadcast_sub", {3000, 800}},
                                         {"conv2d", {52, 52, 64, 64}}};
static kerf_error err;

template <typename Work> static double microseconds(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
}

static double median(std::vector<double> samples) {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

static kerf_plan *make_plan(kerf_request request) {
    kerf_plan *plan;
    request.device = "cuda:0";
    require_ok(kerf_plan_create(nullptr, &request, &plan, &err));
    return plan;
}

static double time_plan_ms(const kerf_request &request) {
    kerf_plan *plan;
    double spent = microseconds([&] { plan = make_plan(request); });
    kerf_plan_destroy(plan);
    return spent / 1000;
}

/* In another process, so that this one has done nothing before its first plan. */
static void fill_cache() {
    pid_t child = fork();
    if (child == 0) {
        require(cudaFree(nullptr) == cudaSuccess);
        for (const kerf_request &request : BUILT_INS)
            time_plan_ms(request);
        exit(0);
    }
    int status;
    require(waitpid(child, &status, 0) == child && status == 0);
}

static void time_plans() {
    puts("plan ready, with opening the database (target: 10 ms)   first ms   later ms");
    for (const kerf_request &request : BUILT_INS) {
        double first = time_plan_ms(request);
        std::vector<double> later(21);
        for (double &sample : later)
            sample = time_plan_ms(request);
        printf("%-54s %9.2f %10.2f\n", request.space, first, median(later));
    }
}

/* Batches are short enough never to fill the driver's queue. */
template <typename Launch> static double time_launch(Launch launch) {
    constexpr int BATCH = 100;
    require(cudaDeviceSynchronize() == cudaSuccess);
    return microseconds([&] {
               for (int i = 0; i < BATCH; i++)
                   launch();
           }) /
           BATCH;
}

static void time_launches() {
    int n = 1024, zero = 0;
    void *buffers[2];
    cudaStream_t stream;
    cudaFunction_t function;
    require(!cudaMalloc(&buffers[0], n * sizeof(float)) &&
            !cudaMalloc(&buffers[1], n * sizeof(float)));
    require(!cudaStreamCreate(&stream) && !cudaGetFuncBySymbol(&function, (const void *)square));
    kerf_setting pin = {"WHOLE_TILES", WHOLE_TILES, nullptr};
    kerf_plan *plan = make_plan({"tests/cases/ragged.json", {n}, &pin, 1});
    void *arguments[] = {&buffers[1], &buffers[0], &n, &zero};
    std::vector<double> direct, planned;
    for (int round = 0; round < 201; round++) {
        direct.push_back(time_launch([&] {
            require(!cuLaunchKernel(function, n / BLOCK, 1, 1, BLOCK, 1, 1, 0, stream, arguments,
                                    nullptr));
        }));
        planned.push_back(
            time_launch([&] { require_ok(kerf_plan_run(plan, buffers, 2, stream, &err)); }));
    }
    require(cudaDeviceSynchronize() == cudaSuccess);
    kerf_plan_destroy(plan);
    printf(
        "\nhost time of a launch: direct %.2f us, plan %.2f us, difference %.2f us (target: 2)\n",
        median(direct), median(planned), median(planned) - median(direct));
}

int main() {
    fill_cache();
    cudaDeviceProp device;
    require(!cudaFree(nullptr) && !cudaGetDeviceProperties(&device, 0));
    puts(device.name);
    time_plans();
    time_launches();
}
