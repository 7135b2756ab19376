/* A small simulation with an index array. It knows nothing of kerf.
 * It is run from the folder above its own, which is called src. */
#include "opencl_host.h"

enum { CELLS = 5000, STEPS = 6 };

int main(void) {
    static float field[CELLS];
    static int upwind[CELLS];
    for (int i = 0; i < CELLS; i++) {
        field[i] = (float)(i % 17);
        upwind[i] = (i * 7 + 3) % CELLS;
    }
    start_opencl();
    cl_program program = build_file("src/advect.cl", "-I src/include -DDAMPING=0.5f");
    cl_kernel step = clCreateKernel(program, "advect", NULL);
    cl_mem fields[] = {buffer_of(field, sizeof field), buffer_of(field, sizeof field)};
    cl_mem from = buffer_of(upwind, sizeof upwind);
    int n = CELLS;
    size_t local = 16;
    size_t global = (CELLS + local - 1) / local * local;
    for (int i = 0; i < STEPS; i++) {
        float dt = 0.1F * (float)(i + 1);
        SET_ARGUMENT(step, 0, fields[1 - i % 2]);
        SET_ARGUMENT(step, 1, fields[i % 2]);
        SET_ARGUMENT(step, 2, from);
        SET_ARGUMENT(step, 3, dt);
        SET_ARGUMENT(step, 4, n);
        require(clEnqueueNDRangeKernel(queue, step, 1, NULL, &global, &local, 0, NULL, NULL));
    }
    require(clEnqueueReadBuffer(queue, fields[0], CL_TRUE, 0, sizeof field, field, 0, NULL, NULL));
    printf("%.4f %.4f\n", field[1], field[CELLS - 1]);
    return 0;
}
