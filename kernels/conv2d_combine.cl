/* conv2d: adds up the parts that another kernel left unfinished, with bias and leaky ReLU. It names no
 * parameter, so every configuration shares one binary. */
#include "conv2d_elements.clh"

#define LANES 256
#define IN_FLIGHT 8

KERNEL(LANES, 1)
conv2d_combine(GLOBAL element *RESTRICT output, const GLOBAL float *RESTRICT partial,
               const GLOBAL element *RESTRICT bias, u32 plane, u32 filters, u32 count, float slope,
               int parts) {
    u32 i = (u32)GROUP_X * LANES + THREAD_X;
    if (i >= count)
        return;
    float sum = load_element(bias + i / plane % filters);
    UNROLLED_BY(1) for (int first = 0; first < parts; first += IN_FLIGHT) {
        float terms[IN_FLIGHT];
        UNROLLED for (int j = 0; j < IN_FLIGHT; j++)
            terms[j] = first + j < parts ? partial[(i64)(first + j) * count + i] : 0.0f;
        UNROLLED for (int j = 0; j < IN_FLIGHT; j++)
            sum += terms[j];
    }
    store_element(output + i, leaky(sum, slope));
}
