/* One thread's share of a row, in runs of ITEMS neighbours. */
__device__ float partial_sum(const float *row, int width) {
    float sum = 0;
#pragma unroll UNROLL
    for (int first = threadIdx.x * ITEMS; first < width; first += BLOCK * ITEMS)
        for (int i = 0; i < ITEMS; i++)
            sum += first + i < width ? row[first + i] : 0;
    return sum;
}
