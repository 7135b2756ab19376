/* y = A x for a matrix in compressed sparse rows. LANES threads share each row. */
#include "../portable.clh"

__kernel void spmv(__global float *y, __global const int *row_starts, __global const int *columns,
                   __global const float *values, __global const float *x, int rows) {
    __local float sums[BLOCK];
    int thread = get_local_id(0), lane = thread % LANES, row = get_global_id(0) / LANES;
    float own = 0;
    if (row < rows)
        for (int k = row_starts[row] + lane; k < row_starts[row + 1]; k += LANES)
            own += values[k] * x[columns[k]];
    sums[thread] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0 && row < rows) {
        for (int other = 1; other < LANES; other++)
            own += sums[thread + other];
        y[row] = own;
    }
}

__kernel void spmv_reference(__global float *y, __global const int *row_starts,
                             __global const int *columns, __global const float *values,
                             __global const float *x) {
    int row = get_global_id(0);
    y[row] = 0;
    for (int k = row_starts[row]; k < row_starts[row + 1]; k++)
        y[row] += values[k] * x[columns[k]];
}
