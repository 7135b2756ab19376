// One use of CUDA for each name given. It knows nothing of kerf.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

constexpr int COUNT = 100000;

struct Field {
    const float *values;
    int count;
    float *out;
};

namespace sim {
__constant__ float taps[3];

template <typename T, int STEP> __global__ void smooth(Field f, const T *const *bias) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < f.count - 2)
        f.out[i] = taps[0] * f.values[i] + taps[2] * f.values[i + 2] + bias[1][i % 7] + STEP;
}
} // namespace sim

__global__ void scale(float *x, size_t n, int rounds) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    for (int r = 0; r < rounds && i < n; r++)
        x[i] = 0.5f * x[i] + (float)(i % 1000);
}

__global__ void fetch(float *x, cudaTextureObject_t texture) {
    x[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x) + 1;
}

static float *fresh(size_t count) {
    std::vector<float> host(COUNT);
    for (int i = 0; i < COUNT; i++)
        host[i] = (float)(i % 13) + 1;
    float *device;
    cudaMalloc(&device, count * sizeof(float));
    cudaMemset(device, 1, count * sizeof(float));
    cudaMemcpy(device, host.data(), COUNT * sizeof(float), cudaMemcpyHostToDevice);
    return device;
}

static void print_one(const float *device) {
    float number;
    cudaMemcpy(&number, device + 5, sizeof number, cudaMemcpyDeviceToHost);
    printf("%g %d\n", number, cudaGetLastError());
}

static void pool() {
    float *memory = fresh(3 * COUNT), *bias[] = {nullptr, fresh(COUNT) + 3}, **table;
    const float taps[] = {0.25f, 0.5f, 0.25f};
    cudaMemcpyToSymbol(sim::taps, taps, sizeof taps);
    cudaMalloc(&table, sizeof bias);
    cudaMemcpy(table, bias, sizeof bias, cudaMemcpyHostToDevice);
    const int threads = 32;
    sim::smooth<float, 2><<<(COUNT + threads - 1) / threads, threads>>>(
        Field{memory + 16, COUNT - 16, memory + 2 * COUNT}, table);
    print_one(memory + 2 * COUNT);
}

static void launch_scale(float *x, size_t n, int rounds, cudaStream_t stream = nullptr) {
    scale<<<(n + 255) / 256, 256, 0, stream>>>(x, n, rounds);
}

static void thread() {
    float *x = fresh(COUNT);
    std::thread([x] {
        launch_scale(x, COUNT, 1, cudaStreamPerThread);
        cudaStreamSynchronize(cudaStreamPerThread);
    }).join();
    print_one(x);
}

static void graph() {
    float *x = fresh(COUNT);
    cudaStream_t stream;
    cudaGraph_t recorded;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    launch_scale(x, COUNT, 1, stream);
    cudaStreamEndCapture(stream, &recorded);
    cudaGraphInstantiate(&ready, recorded, 0);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(ready, stream);
    print_one(x);
}

static void texture() {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {fresh(COUNT), cudaCreateChannelDesc<float>(), COUNT * sizeof(float)};
    cudaTextureDesc how = {};
    cudaTextureObject_t object;
    cudaCreateTextureObject(&object, &resource, &how, nullptr);
    float *x = fresh(COUNT);
    fetch<<<1, 64>>>(x, object);
    print_one(x);
}

static void large() {
    const size_t count = 1000000000;
    float *x = fresh(count);
    launch_scale(x, count, 1);
    print_one(x);
}

// Prints the microseconds that a launch takes, with kernels of three lengths.
static void many() {
    const size_t count = 1 << 22;
    float *x = fresh(count);
    for (size_t n : {size_t(256), count / 2, count}) {
        const int launches = 40000;
        launch_scale(x, n, 1);
        cudaDeviceSynchronize();
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++)
            launch_scale(x, n, 1);
        cudaDeviceSynchronize();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        printf("%.3f\n", time.count() / launches);
    }
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*play)();
    } scenes[] = {{"pool", pool},       {"thread", thread}, {"graph", graph},
                  {"texture", texture}, {"large", large},   {"many", many}};
    for (int i = 1; i < argc; i++)
        for (auto scene : scenes)
            if (std::string(argv[i]) == scene.name)
                scene.play();
}
