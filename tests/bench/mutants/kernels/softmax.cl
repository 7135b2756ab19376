/* Of each row, by one block. */
#include "common.clh"

KERNEL(64, 1) softmax(GLOBAL float *y, GLOBAL const float *x, int columns) {
    SHARED float parts[64];
    int me = THREAD_X, start = GROUP_X * columns;
    float most = LOWEST, sum = 0;
    for (int i = me; i < columns; i += 64) most = fmax(most, x[start + i]);
    parts[me] = most;
    BARRIER(); /* maxima written */
    for (int t = 0; t < 64; t++) most = fmax(most, parts[t]);
    BARRIER(); /* maxima read */
    for (int j = me; j < columns; j += 64) sum += exp(x[start + j] - most);
    parts[me] = sum;
    BARRIER(); /* sums written */
    for (int gap = 32; gap > 0; gap /= 2) {
        if (me < gap) parts[me] += parts[me + gap];
        BARRIER(); /* halved */
    }
    for (int k = me; k < columns; k += 64) y[start + k] = exp(x[start + k] - most) / parts[0];
}
