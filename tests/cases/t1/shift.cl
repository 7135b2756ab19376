/* OFFSET 0.05 is within the threshold, and 0.5 is not. */
__kernel void shift(__global const float *a, __global const float *noise, float by,
                    __global float *result) {
    int i = get_global_id(0);
    result[i] = 2 * a[i] + by + OFFSET + (noise[i] < 0 || noise[i] > 20);
}
