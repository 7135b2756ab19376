#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

#include "partial_sum.cuh"

__global__ void row_sums(float *sums, const float *rows, int width) {
    __shared__ float parts[32];
    cg::thread_block block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    float sum = partial_sum(rows + (size_t)blockIdx.x * width, width);
    parts[warp.meta_group_rank()] = cg::reduce(warp, sum, cg::plus<float>());
    block.sync();
    sum = warp.thread_rank() < BLOCK / 32 ? parts[warp.thread_rank()] : 0;
    sum = cg::reduce(warp, sum, cg::plus<float>());
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
