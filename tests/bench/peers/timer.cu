/* Times what is queued on the default stream between timer_start() and timer_stop(), with a cold
 * L2. It shares no code with kerf's timer, so that each checks the other. */
#include <cuda_runtime.h>

#define TRY(call)                                                                                  \
    if (cudaError_t status = (call))                                                               \
    return status

static const long long MOST_HELD_CYCLES = 2000000000;

struct gate {
    int open, gave_up;
};

static volatile gate *host_gate;
static uint4 *filler;
static size_t filler_count;
static cudaEvent_t start, stop;

/* Reading leaves clean lines, so the timed work pays for no one else's writes. */
static __global__ void evict(uint4 *zeros, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count && zeros[i].x + zeros[i].y + zeros[i].z + zeros[i].w != 0)
        zeros[i].x = 0;
}

/* Keeps the host's delays out of the time. */
static __global__ void hold(volatile gate *gate) {
    long long deadline = clock64() + MOST_HELD_CYCLES;
    while (!gate->open && clock64() < deadline)
        ;
    if (!gate->open)
        gate->gave_up = 1;
}

extern "C" int timer_set_up(void) {
    int l2_bytes;
    TRY(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    filler_count = 2 * (size_t)l2_bytes / sizeof *filler;
    TRY(cudaMalloc(&filler, filler_count * sizeof *filler));
    TRY(cudaMemset(filler, 0, filler_count * sizeof *filler));
    TRY(cudaMallocHost((void **)&host_gate, sizeof(gate)));
    TRY(cudaEventCreate(&start));
    return cudaEventCreate(&stop);
}

extern "C" int timer_start(void) {
    host_gate->open = host_gate->gave_up = 0;
    hold<<<1, 1>>>(host_gate);
    evict<<<(unsigned)((filler_count + 255) / 256), 256>>>(filler, filler_count);
    TRY(cudaGetLastError());
    return cudaEventRecord(start);
}

/* cudaErrorTimeout if the work waited for the device, which was held. */
extern "C" int timer_stop(float *milliseconds) {
    TRY(cudaEventRecord(stop));
    host_gate->open = 1;
    TRY(cudaEventSynchronize(stop));
    return host_gate->gave_up ? cudaErrorTimeout : cudaEventElapsedTime(milliseconds, start, stop);
}
