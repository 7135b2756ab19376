/* The OpenCL loader's functions, and what the files of the OpenCL back end share. */
#pragma once

#include "tuner/backend/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clCreateContext) X(clRetainContext) X(clReleaseContext) X(clCreateCommandQueue) \
    X(clReleaseCommandQueue) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) \
    X(clBuildProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseProgram) \
    X(clRetainProgram) \
    X(clCreateKernel) X(clReleaseKernel) X(clGetKernelInfo) X(clGetKernelArgInfo) \
    X(clGetKernelWorkGroupInfo) X(clSetKernelArg) X(clCreateBuffer) X(clCreateSubBuffer) \
    X(clReleaseMemObject) X(clEnqueueNDRangeKernel) X(clEnqueueFillBuffer) X(clEnqueueCopyBuffer) \
    X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueMapBuffer) \
    X(clEnqueueUnmapMemObject) X(clFlush) X(clFinish) X(clWaitForEvents) \
    X(clGetEventProfilingInfo) \
    X(clReleaseEvent) X(clGetMemObjectInfo) X(clCreateImage) X(clCreateSampler) \
    X(clReleaseSampler) X(clEnqueueCopyBufferToImage) X(clEnqueueCopyImageToBuffer) \
    X(clRetainCommandQueue) X(clEnqueueWriteBufferRect) X(clEnqueueReadBufferRect)
// clang-format on

#define OPENCL_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
extern struct opencl_table { OPENCL_FUNCTIONS(OPENCL_POINTER) } cl;

/* Turns a status into an error: KERF_NO_MEMORY, or else KERF_LAUNCH_FAILED. */
bool opencl_check(cl_int status, const char *action, kerf_error *err);

/* The buffer that `memory` is or is part of, and where in it it starts. */
cl_mem opencl_whole_buffer(cl_mem memory, size_t *start);
/* Where the next command's event goes, if it is being timed. */
cl_event *opencl_next_event(gpu_context *ctx);

bool opencl_create_image(gpu_context *ctx, const image_format *format, device_image *out,
                         kerf_error *err);
void opencl_release_image(const image_format *format, device_image image);
bool opencl_copy_image(gpu_context *ctx, void *queue, const image_format *format,
                       device_image image, void *memory, bool to_image, kerf_error *err);
bool opencl_create_sampler(gpu_context *ctx, sampling how, void **sampler, kerf_error *err);
void opencl_release_sampler(void *sampler);

bool opencl_list(device_info *out, size_t *count, kerf_error *err);
bool opencl_describe(void *handle, device_info *out, kerf_error *err);
