/* Gives an OpenCL plan one buffer twice, and then one that is too short, and prints the errors. */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

int main(void) {
    enum { SIDE = 16, BYTES = 4 * SIDE * SIDE };
    cl_platform_id platform;
    cl_device_id device;
    require(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem src = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    cl_mem outputs[] = {src, clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES - 4, NULL, NULL)};

    kerf_request request = {
        .space = "gaussian", .size = {SIDE, SIDE}, .cl_device = device, .cl_context = context};
    kerf_plan *plan;
    kerf_error err;
    require_ok(kerf_plan_create(NULL, &request, &plan, &err));
    for (int i = 0; i < 2; i++) {
        require(kerf_plan_run(plan, (void *[]){src, outputs[i]}, 2, queue, &err) == KERF_BAD_INPUT);
        puts(err.message);
    }
    kerf_plan_destroy(plan);
    return 0;
}
