#include <cub/block/block_reduce.cuh>

#include "partial_sum.cuh"

__global__ void row_sums(float *sums, const float *rows, int width) {
    using Reduce = cub::BlockReduce<float, BLOCK>;
    __shared__ typename Reduce::TempStorage storage;
    float sum = Reduce(storage).Sum(partial_sum(rows + (size_t)blockIdx.x * width, width));
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
