#include <cstddef>

namespace sim {

// One time step of heat diffusion, with fixed edges. Each thread takes ROWS rows.
template <typename T, int BLOCK_X, int BLOCK_Y, int ROWS>
__global__ void step(T *next, const T *now, int width, int height, T alpha) {
    const int x = blockIdx.x * BLOCK_X + threadIdx.x;
    const int top = (blockIdx.y * BLOCK_Y + threadIdx.y) * ROWS;
#pragma unroll
    for (int y = top; y < top + ROWS; y++) {
        if (x >= width || y >= height)
            return;
        const T *at = now + std::size_t(y) * width + x;
        const bool edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
        next[at - now] = edge ? *at : *at + alpha * (at[-1] + at[1] + at[-width] + at[width] - 4 * *at);
    }
}

} // namespace sim
