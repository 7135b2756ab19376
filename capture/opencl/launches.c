/* Launches: all are counted, some are timed, and a few are taken. */
#include "capture/opencl/api.h"

#include <stdlib.h>

typedef struct launch_call {
    cl_command_queue queue;
    cl_kernel kernel;
    bool is_task;
    cl_uint axis_count;
    const size_t *offset, *global, *local;
    cl_uint wait_count;
    const cl_event *wait_list;
} launch_call;

static cl_int pass_on(const launch_call *c, cl_event *event) {
    if (c->is_task)
        return real.clEnqueueTask(c->queue, c->kernel, c->wait_count, c->wait_list, event);
    return real.clEnqueueNDRangeKernel(c->queue, c->kernel, c->axis_count, c->offset, c->global,
                                       c->local, c->wait_count, c->wait_list, event);
}

/* ---- Times ---- */

static void add_time(cl_event event, const launch_orders *orders) {
    cl_ulong start, end;
    if (!real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                      NULL) &&
        !real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) &&
        end >= start)
        session_add_time(orders->shape, 1e-6 * (double)(end - start), orders->sample_weight);
}

static void CL_CALLBACK on_completion(cl_event event, cl_int status, void *orders) {
    if (status == CL_COMPLETE)
        add_time(event, orders);
    real.clReleaseEvent(event);
    free(orders);
}

static void time_later(cl_event event, const launch_orders *orders) {
    launch_orders *kept = malloc(sizeof *kept);
    if (!kept)
        return;
    *kept = *orders;
    real.clRetainEvent(event);
    if (real.clSetEventCallback(event, CL_COMPLETE, on_completion, kept) != CL_SUCCESS)
        on_completion(event, CL_INVALID_EVENT, kept);
}

/* ---- Taking ---- */

static cl_int progress_of(cl_event event) {
    cl_int progress = CL_INVALID_EVENT;
    real.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress, &progress, NULL);
    return progress;
}

static bool has_ended(void *event) {
    return progress_of(event) <= CL_COMPLETE;
}

static bool wait_for(take *t, cl_event event) {
    real.clFlush(t->queue);
    return take_wait(t, has_ended, event) &&
           (progress_of(event) == CL_COMPLETE ||
            fail(&t->err, KERF_LAUNCH_FAILED, "it failed on the device: OpenCL error %d",
                 progress_of(event)));
}

/* With no events, it waits for all that is in the queue. */
static bool wait_behind(take *t, cl_uint count, const cl_event *events) {
    cl_event marker;
    cl_int status = real.clEnqueueMarkerWithWaitList(t->queue, count, events, &marker);
    if (status != CL_SUCCESS)
        return fail(&t->err, KERF_LAUNCH_FAILED, "cannot wait for its queue: OpenCL error %d",
                    status);
    bool ok = wait_for(t, marker);
    real.clReleaseEvent(marker);
    return ok;
}

static bool prepare_take(take *t, const launch_call *c, const thread_shape *shape) {
    taken_launch *l = &t->launch;
    cl_device_id device = NULL;
    real.clGetCommandQueueInfo(c->queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    real.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof l->device - 1, l->device, NULL);
    l->shape = *shape;
    l->axis_count = c->axis_count;
    for (cl_uint axis = 0; c->offset && axis < c->axis_count; axis++)
        l->offset[axis] = c->offset[axis];
    return snapshot_arguments(t, c->kernel) && program_save(t, c->kernel, device) &&
           wait_behind(t, 0, NULL) &&
           (c->wait_count == 0 || wait_behind(t, c->wait_count, c->wait_list)) &&
           take_save_before(t);
}

static cl_int launch_and_watch(const launch_call *c, const thread_shape *shape,
                               const launch_orders *orders, cl_event *event) {
    take *t = orders->take ? take_begin(orders, &OPENCL_MEMORY, c->queue) : NULL;
    bool ok = t && prepare_take(t, c, shape);
    cl_event own, *launched = event ? event : &own;
    cl_int status = pass_on(c, launched);
    if (ok && status != CL_SUCCESS)
        ok = fail(&t->err, KERF_LAUNCH_FAILED, "the driver refused it: OpenCL error %d", status);
    ok = ok && wait_for(t, *launched);
    if (ok)
        add_time(*launched, orders);
    else if (status == CL_SUCCESS)
        time_later(*launched, orders);
    if (t)
        take_end(t, ok && take_save_after(t));
    if (status == CL_SUCCESS && !event)
        real.clReleaseEvent(own);
    return status;
}

static cl_int launch(const launch_call *c, cl_event *event) {
    bool is_valid = c->global && c->axis_count >= 1 && c->axis_count <= 3;
    kernel_activity *activity = is_valid ? kernel_activity_of(c->kernel) : NULL;
    if (!activity)
        return pass_on(c, event);
    thread_shape shape;
    for (cl_uint axis = 0; axis < 3; axis++) {
        bool is_given = axis < c->axis_count;
        shape.threads[axis] = is_given ? c->global[axis] : 1;
        shape.block[axis] = c->local && is_given ? c->local[axis] : c->local != NULL;
    }
    const char *obstacle = NULL;
    if (user_events_are_open())
        obstacle = "a user event was not yet set, so waiting for the launch might never end";
    if (!shape.threads[0] || !shape.threads[1] || !shape.threads[2])
        obstacle = "it had no threads";
    launch_orders orders = session_count_launch(activity, &shape, obstacle);
    cl_int status =
        orders.sample_weight ? launch_and_watch(c, &shape, &orders, event) : pass_on(c, event);
    if (status != CL_SUCCESS)
        session_uncount_launch(&orders);
    return status;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    launch_call call = {.queue = command_queue,
                        .kernel = kernel,
                        .axis_count = work_dim,
                        .offset = global_work_offset,
                        .global = global_work_size,
                        .local = local_work_size,
                        .wait_count = num_events_in_wait_list,
                        .wait_list = event_wait_list};
    return OPENCL_ENTER() ? launch(&call, event) : pass_on(&call, event);
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel,
                     cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                     cl_event *event) {
    static const size_t one = 1;
    launch_call call = {.queue = command_queue,
                        .kernel = kernel,
                        .is_task = true,
                        .axis_count = 1,
                        .global = &one,
                        .local = &one,
                        .wait_count = num_events_in_wait_list,
                        .wait_list = event_wait_list};
    return OPENCL_ENTER() ? launch(&call, event) : pass_on(&call, event);
}
