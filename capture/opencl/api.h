/* The OpenCL functions that the program would have called, and what the hooks know of its objects.
 */
#pragma once

#include "base/text.h"
#include "capture/interpose.h"
#include "capture/take.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

// clang-format off
#define OPENCL_HOOKS(X) \
    X(clCreateCommandQueue) X(clCreateCommandQueueWithProperties) X(clGetCommandQueueInfo) \
    X(clGetEventProfilingInfo) X(clCreateUserEvent) X(clSetUserEventStatus) \
    X(clCreateBuffer) X(clCreateBufferWithProperties) X(clCreateSubBuffer) X(clCreateImage) \
    X(clCreateImageWithProperties) X(clCreateImage2D) X(clCreateImage3D) X(clCreatePipe) \
    X(clCreateSampler) X(clCreateSamplerWithProperties) X(clReleaseSampler) \
    X(clBuildProgram) X(clCompileProgram) X(clLinkProgram) \
    X(clCreateKernel) X(clCreateKernelsInProgram) X(clCloneKernel) X(clReleaseKernel) \
    X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clEnqueueNDRangeKernel) X(clEnqueueTask)
#define OPENCL_FUNCTIONS(X) \
    OPENCL_HOOKS(X) X(clGetDeviceInfo) X(clGetKernelInfo) X(clGetProgramInfo) \
    X(clGetProgramBuildInfo) X(clGetMemObjectInfo) X(clGetImageInfo) X(clGetSamplerInfo) \
    X(clSetMemObjectDestructorCallback) X(clReleaseMemObject) X(clEnqueueReadBuffer) \
    X(clEnqueueCopyBuffer) X(clEnqueueReadImage) X(clEnqueueMarkerWithWaitList) X(clFlush) \
    X(clGetEventInfo) X(clRetainEvent) X(clReleaseEvent) X(clSetEventCallback)
// clang-format on

#define OPENCL_POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
extern struct opencl_functions { OPENCL_FUNCTIONS(OPENCL_POINTER) } real;

/* Every hook starts with this, which fills `real`. False if no capture is under way. */
#define OPENCL_ENTER() opencl_enter(CALLER)
bool opencl_enter(const void *caller);

/* ---- objects.c ---- */

typedef enum object_kind {
    OBJECT_NONE,
    OBJECT_MEMORY,
    OBJECT_SAMPLER,
    OBJECT_QUEUE_MADE_TO_PROFILE,
    OBJECT_KIND_COUNT
} object_kind;

void object_set_kind(const void *handle, object_kind kind);
object_kind object_kind_of(const void *handle);
/* Whether some queue may be waiting for the host to set an event. */
bool user_events_are_open(void);

/* ---- kernels.c ---- */

typedef struct set_argument {
    size_t bytes, room;
    void *value; /* meaningless if `is_null` */
    bool is_null, is_svm;
} set_argument;

typedef struct kernel_state {
    kernel_activity *activity; /* from its first launch on */
    bool is_wanted;            /* only then are its arguments kept */
    cl_uint argument_count;
    set_argument arguments[];
} kernel_state;

/* NULL for a kernel that is unknown. */
kernel_state *kernel_state_of(cl_kernel kernel);
kernel_activity *kernel_activity_of(cl_kernel kernel);

/* ---- programs.c ---- */

/* Writes the take's "program", and its "binary" unless one source is all that is needed. */
bool program_save(take *t, cl_kernel kernel, cl_device_id device);

/* ---- snapshot.c ---- */

extern const device_memory OPENCL_MEMORY;
bool snapshot_arguments(take *t, cl_kernel kernel);
