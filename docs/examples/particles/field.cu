// The potential of charged particles at each point of a 3-D grid. The particles arrive as a struct
// of device pointers, and are staged in dynamic shared memory, STAGED at a time.
#include <cmath>
#include <cstdint>
#include <cuda_fp16.h>

namespace physics {

struct Particles {
    std::int32_t count;
    const float3 *positions;
    const __half *charges;
    float softening;
};

template <typename Real, int STAGED>
__global__ void potential(Real *field, Particles all, int side) {
    extern __shared__ float4 staged[];
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
              z = blockIdx.z * blockDim.z + threadIdx.z;
    const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    Real sum = 0;
    for (int first = 0; first < all.count; first += STAGED) {
        const int count = min(STAGED, all.count - first);
        __syncthreads();
        for (int i = thread; i < count; i += blockDim.x * blockDim.y * blockDim.z) {
            const float3 at = all.positions[first + i];
            staged[i] = make_float4(at.x * side, at.y * side, at.z * side, all.charges[first + i]);
        }
        __syncthreads();
        for (int i = 0; i < count; i++) {
            const Real dx = staged[i].x - x, dy = staged[i].y - y, dz = staged[i].z - z;
            sum += staged[i].w / std::sqrt(dx * dx + dy * dy + dz * dz + all.softening);
        }
    }
    if (x < side && y < side && z < side)
        field[(z * side + y) * side + x] = sum;
}

// A block for each point, with no struct and no staging.
__global__ void reference(float *field, const float *positions, const __half *charges, int count,
                          float softening) {
    const double side = gridDim.x;
    double sum = 0;
    for (const float *at = positions; at < positions + 3 * count; at += 3) {
        const double distance =
            norm3d(at[0] * side - blockIdx.x, at[1] * side - blockIdx.y, at[2] * side - blockIdx.z);
        sum += float(*charges++) / std::sqrt(distance * distance + softening);
    }
    field[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = sum;
}

} // namespace physics
