/* Blurs a point of light in an application's own OpenCL context, queue and buffers.
 *     cc plan_opencl.c $(pkg-config --cflags --libs kerf) -lOpenCL -o plan_opencl */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kerf.h>

#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480, PIXELS = WIDTH * HEIGHT, CENTRE = PIXELS / 2 + WIDTH / 2 };

static float frame[PIXELS];

static void check(cl_int status) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static kerf_status blur(cl_device_id device, cl_context context, cl_command_queue queue, cl_mem src,
                        cl_mem dst, kerf_error *err) {
    kerf_setting settings[] = {{.name = "RADIUS", .number = 4}, {.name = "sigma", .number = 1.5}};
    kerf_request request = {.space = "gaussian",
                            .size = {WIDTH, HEIGHT},
                            .settings = settings,
                            .setting_count = 2,
                            .cl_device = device,
                            .cl_context = context};
    kerf_plan *plan; /* an application keeps it, and runs it for every frame */
    if (kerf_plan_create(NULL, &request, &plan, err) != KERF_OK)
        return err->code;
    puts(kerf_answer_reason(kerf_plan_answer(plan)));
    kerf_status status = kerf_plan_run(plan, (void *[]){src, dst}, 2, queue, err);
    check(clFinish(queue));
    kerf_plan_destroy(plan);
    return status;
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    frame[CENTRE] = 1;
    cl_mem src = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof frame, frame, &status);
    check(status);
    cl_mem dst = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof frame, NULL, &status);
    check(status);

    kerf_error err;
    if (blur(device, context, queue, src, dst, &err) != KERF_OK) {
        fprintf(stderr, "kerf: %s\n", err.message);
        return 1;
    }
    check(clEnqueueReadBuffer(queue, dst, CL_TRUE, 0, sizeof frame, frame, 0, NULL, NULL));
    printf("centre %.5f\n", frame[CENTRE]);

    clReleaseMemObject(src);
    clReleaseMemObject(dst);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
