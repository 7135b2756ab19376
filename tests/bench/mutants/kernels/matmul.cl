/* C = A B, in shared tiles of 16 by 16. */
#include "common.clh"

KERNEL(16, 16) matmul(GLOBAL float *c, GLOBAL const float *a, GLOBAL const float *b, int m, int n,
                      int k) {
    SHARED float of_a[16][16];
    SHARED float of_b[16][16];
    int tx = THREAD_X, ty = THREAD_Y, row = GROUP_Y * 16 + ty, column = GROUP_X * 16 + tx;
    float sum = 0;
    for (int start = 0; start < k; start += 16) {
        of_a[ty][tx] = row < m && start + tx < k ? a[row * k + start + tx] : 0;
        of_b[ty][tx] = column < n && start + ty < k ? b[(start + ty) * n + column] : 0;
        BARRIER(); /* loaded */
        for (int i = 0; i < 16; i++) sum += of_a[ty][i] * of_b[i][tx];
        BARRIER(); /* used */
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
