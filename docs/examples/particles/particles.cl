/* Particles on a line, under gravity, that bounce off a floor. The settings arrive in a struct
 * whose fields need padding. */
#include "../portable.clh"

typedef struct {
    unsigned char bounces;
    float gravity, floor;
    short steps;
    long count;
} world;

__kernel void advance(__global float *heights, __global float *speeds, world w) {
    for (int item = 0; item < ITEMS; item++) {
        long i = (get_group_id(0) * ITEMS + item) * get_local_size(0) + get_local_id(0);
        if (i >= w.count)
            return;
        float height = heights[i], speed = speeds[i];
        for (int step = 0; step < w.steps; step++) {
            speed -= w.gravity;
            height += speed;
            if (w.bounces && height < w.floor)
                height = 2 * w.floor - height, speed = -speed;
        }
        heights[i] = height;
        speeds[i] = speed;
    }
}
