/* Which handles are memory or samplers: nothing else tells one from a number among a kernel's
 * arguments. */
#include "capture/handles.h"
#include "capture/opencl/api.h"

#include <stdatomic.h>

static handle_table objects = HANDLE_TABLE;
static char kinds[OBJECT_KIND_COUNT];
static atomic_long open_user_events;

void object_set_kind(const void *handle, object_kind kind) {
    if (handle)
        handles_put(&objects, handle, kind == OBJECT_NONE ? NULL : &kinds[kind]);
}

object_kind object_kind_of(const void *handle) {
    const char *mark = handles_get(&objects, handle);
    return mark ? (object_kind)(mark - kinds) : OBJECT_NONE;
}

static void CL_CALLBACK forget_memory(cl_mem memory, void *unused) {
    (void)unused;
    object_set_kind(memory, OBJECT_NONE);
}

static cl_mem note_memory(cl_mem memory) {
    if (memory && session_get()) {
        object_set_kind(memory, OBJECT_MEMORY);
        real.clSetMemObjectDestructorCallback(memory, forget_memory, NULL);
    }
    return memory;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(real.clCreateBuffer(context, flags, size, host_ptr, errcode_ret));
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(
        real.clCreateBufferWithProperties(context, properties, flags, size, host_ptr, errcode_ret));
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(
        real.clCreateSubBuffer(buffer, flags, buffer_create_type, buffer_create_info, errcode_ret));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(
        real.clCreateImage(context, flags, image_format, image_desc, host_ptr, errcode_ret));
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(real.clCreateImageWithProperties(context, properties, flags, image_format,
                                                        image_desc, host_ptr, errcode_ret));
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(real.clCreateImage2D(context, flags, image_format, image_width, image_height,
                                            image_row_pitch, host_ptr, errcode_ret));
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(real.clCreateImage3D(context, flags, image_format, image_width, image_height,
                                            image_depth, image_row_pitch, image_slice_pitch,
                                            host_ptr, errcode_ret));
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_memory(real.clCreatePipe(context, flags, pipe_packet_size, pipe_max_packets,
                                         properties, errcode_ret));
}

static cl_sampler note_sampler(cl_sampler sampler) {
    object_set_kind(sampler, OBJECT_SAMPLER);
    return sampler;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_sampler(real.clCreateSampler(context, normalized_coords, addressing_mode,
                                             filter_mode, errcode_ret));
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret) {
    OPENCL_ENTER();
    return note_sampler(
        real.clCreateSamplerWithProperties(context, sampler_properties, errcode_ret));
}

cl_int clReleaseSampler(cl_sampler sampler) {
    cl_uint holders = 0;
    if (OPENCL_ENTER())
        real.clGetSamplerInfo(sampler, CL_SAMPLER_REFERENCE_COUNT, sizeof holders, &holders, NULL);
    if (holders == 1)
        object_set_kind(sampler, OBJECT_NONE);
    return real.clReleaseSampler(sampler);
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret) {
    OPENCL_ENTER();
    cl_event event = real.clCreateUserEvent(context, errcode_ret);
    open_user_events += event != NULL;
    return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status) {
    OPENCL_ENTER();
    cl_int status = real.clSetUserEventStatus(event, execution_status);
    open_user_events -= status == CL_SUCCESS;
    return status;
}

bool user_events_are_open(void) {
    return open_user_events > 0;
}
