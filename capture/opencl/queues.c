/* Queues are made to time their commands, which the program must not notice. */
#include "capture/opencl/api.h"

static cl_command_queue note_queue(cl_command_queue queue, bool is_made_to_profile) {
    object_set_kind(queue, is_made_to_profile ? OBJECT_QUEUE_MADE_TO_PROFILE : OBJECT_NONE);
    return queue;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret) {
    bool adds = OPENCL_ENTER() && !(properties & CL_QUEUE_PROFILING_ENABLE);
    properties |= adds ? CL_QUEUE_PROFILING_ENABLE : 0;
    return note_queue(real.clCreateCommandQueue(context, device, properties, errcode_ret), adds);
}

enum { MOST_PROPERTIES = 64 };

/* False if it profiles already, or is no ordinary queue. */
static bool add_profiling(const cl_queue_properties *given, cl_queue_properties *out) {
    cl_queue_properties flags = 0;
    size_t count = 0;
    for (; given && *given; given += 2) {
        if (count + 5 > MOST_PROPERTIES)
            return false;
        if (*given == CL_QUEUE_PROPERTIES) {
            flags = given[1];
        } else {
            out[count++] = given[0];
            out[count++] = given[1];
        }
    }
    out[count++] = CL_QUEUE_PROPERTIES;
    out[count++] = flags | CL_QUEUE_PROFILING_ENABLE;
    out[count] = 0;
    return !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret) {
    cl_queue_properties own[MOST_PROPERTIES];
    bool adds = OPENCL_ENTER() && add_profiling(properties, own);
    return note_queue(real.clCreateCommandQueueWithProperties(context, device,
                                                              adds ? own : properties, errcode_ret),
                      adds);
}

cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret) {
    OPENCL_ENTER();
    cl_int status = real.clGetCommandQueueInfo(command_queue, param_name, param_value_size,
                                               param_value, param_value_size_ret);
    if (status == CL_SUCCESS && param_name == CL_QUEUE_PROPERTIES && param_value &&
        object_kind_of(command_queue) == OBJECT_QUEUE_MADE_TO_PROFILE)
        *(cl_command_queue_properties *)param_value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret) {
    cl_command_queue queue = NULL;
    if (OPENCL_ENTER())
        real.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    if (object_kind_of(queue) == OBJECT_QUEUE_MADE_TO_PROFILE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return real.clGetEventProfilingInfo(event, param_name, param_value_size, param_value,
                                        param_value_size_ret);
}
