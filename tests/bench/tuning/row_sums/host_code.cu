#include <iostream>
#include <vector>

#include "partial_sum.cuh"

__global__ void row_sums(float *sums, const float *rows, int width) {
    __shared__ float parts[BLOCK / 32];
    float sum = partial_sum(rows + (size_t)blockIdx.x * width, width);
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    parts[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < BLOCK / 32; warp++)
            sum += parts[warp];
        sums[blockIdx.x] = sum;
    }
}

int main() {
    std::vector<float> row(1000, 1);
    float *on_device;
    cudaMalloc(&on_device, (row.size() + 1) * sizeof(float));
    cudaMemcpy(on_device + 1, row.data(), row.size() * sizeof(float), cudaMemcpyDefault);
    row_sums<<<1, BLOCK>>>(on_device, on_device + 1, (int)row.size());
    cudaMemcpy(row.data(), on_device, sizeof(float), cudaMemcpyDefault);
    std::cout << row[0] << '\n';
}
