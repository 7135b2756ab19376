/* OpenCL's usual set-up, on the first device. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void require(cl_int status) {
    if (status == CL_SUCCESS)
        return;
    printf("OpenCL error %d\n", status);
    exit(9);
}

static inline void start_opencl(void) {
    cl_platform_id platform;
    require(clGetPlatformIDs(1, &platform, NULL));
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

static inline cl_program build_file(const char *path, const char *options) {
    static char code[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file)
        exit(8);
    size_t length = fread(code, 1, sizeof code, file);
    fclose(file);
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){code}, &length, NULL);
    require(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

static inline cl_mem buffer_of(void *data, size_t bytes) {
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, NULL);
}

#define SET_ARGUMENT(kernel, index, given)                                                         \
    require(clSetKernelArg(kernel, index, sizeof(given), &(given)))
